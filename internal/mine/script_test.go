package mine_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rowmill/rowmill/internal/asset"
)

func TestArgumentsThatVaryBecomeParameters(t *testing.T) {
	for _, c := range [][2]string{
		{
			`cd /src/# && git add a#.go && git commit -m "fix #"`,
			`cd "$arg_folder" && git add "$arg_path" && git commit -m "$arg_value"`,
		},
		{
			`make build --jobs=# 2>&1 | tee "a b" >/dev/null`,
			`make build --jobs="$arg_jobs" 2>&1 | tee 'a b' >/dev/null`,
		},
		{"sort #.txt >#.out; wc -l *.go #.out", "sort \"$arg_path\" > \"$arg_file\"\nwc -l *.go \"$arg_file\""},
		{`echo '$(date)' "\$x" a\ b | wc`, `echo '$(date)' '$x' 'a b' | wc`},
		{
			"API_TOKEN=hunter2hunter2 deploy --env prod || true",
			`API_TOKEN="$arg_api_token" deploy --env prod || true`,
		},
		{
			"API_TOKEN=hunter2hunter2 up; show hunter2hunter2",
			"API_TOKEN=\"$arg_api_token\" up\nshow \"$arg_api_token\"",
		},
		{"ls /home/ada/tax | wc", `ls "$arg_path" | wc`},
		{"sudo -u web rm #.txt | xargs -n 1 ls a#", `sudo -u web rm "$arg_path" | xargs -n 1 ls "$arg_value"`},
		{"sed -i '' 's/a/b/' #.py && awk '$1' #.py", `sed -i '' 's/a/b/' "$arg_path" && awk '$1' "$arg_path"`},
		{"git switch -c b# && git push", `git switch -c "$arg_value" && git push`},
		{"login --key [REDACTED:token] && ls", `login --key "$arg_key" && ls`},
		{"timeout 60 pytest t#.py | tail -5", `timeout 60 pytest "$arg_path" | tail -5`},
		{"cat #.json | python -m json.tool", `cat "$arg_path" | python -m json.tool`},

		// These have no script: there is no chain, the commands vary, or a parameter would be code.
		{"cd # && ls", ""},
		{"ls | tool#", ""},
		{"ls $1 | wc", ""},
		{`ls "$(cat #)" | wc`, ""},
		{`sudo bash -lc "ls #" | wc`, ""},
		{`python3 -c "f(#)" | wc`, ""},
		{"cat <<E | wc\n#\nE", ""},
		{"/home/ada/tool | wc", ""},
		{"ls | (wc", ""},
		{"sudo tool# | wc", ""},
		{"ls | xargs -0 tool#", ""},
		{"uv run timeout 5 tool# | wc", ""},
		{`find . -exec tool# {} \; | wc`, ""},
		{"docker exec web tool# | wc", ""},
		{"xvfb-run python -c 'f(#)' | wc", ""},
		{strings.Repeat("sudo -n ", 30) + "tool# | wc", ""},
		{"npm run job# && ls", ""},
		{"ls | awk '{print $#}'", ""},
		{"sed -n '#p' a.txt | wc", ""},
		{"echo tool# | sudo bash", ""},
		{"echo 'f(#)' | python3 -", ""},
		{"echo 'select #' | psql app", ""},
		{"bash <<< tool# | wc", ""},
		{"psql -tAc 'select #' | wc", ""},
		{"psql --command='select #' | wc", ""},

		// Nor may it be an option, or a glob, which it would not expand.
		{"ls | head -#", ""},
		{"ls /home/ada/*.py | wc", ""},
	} {
		command, want, got := c[0], c[1], ""

		for _, a := range mined(t, varied("sh", "command", command), asset.Script) {
			if _, err := syntax.NewParser().Parse(strings.NewReader(a.Content), ""); err != nil {
				t.Errorf("%v in\n%s", err, a.Content)
			}

			_, body, _ := strings.Cut(a.Content, "\n\n")
			got = strings.TrimSpace(body)
		}

		if got != want {
			t.Errorf("%s\n got %s\nwant %s", command, got, want)
		}
	}
}

func TestAScriptRunsAndItsArgumentsStayText(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}

	a, folder := only(t, varied("sh", "command", "echo w# | tr a-z A-Z > #.txt && cat #.txt"), asset.Script), t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "script"), []byte(a.Content), 0o600); err != nil {
		t.Fatal(err)
	}

	run := func(arguments ...string) (string, error) {
		command := exec.CommandContext(t.Context(), "bash", append([]string{"script"}, arguments...)...)
		command.Dir = folder
		out, err := command.CombinedOutput()

		return string(out), err
	}

	if out, err := run(`$(echo a);  "b" *`, "my file"); err != nil || out != `$(ECHO A);  "B" *`+"\n" {
		t.Errorf("got %q and %v from\n%s", out, err, a.Content)
	}

	for _, odd := range []string{"-n", ""} {
		if out, err := run(odd, "other"); err == nil {
			t.Errorf("the argument %q was taken, and gave %q", odd, out)
		}
	}

	if out, err := run("a"); err == nil || out != "usage: "+a.Name+" VALUE FILE\n" {
		t.Errorf("too few arguments gave %q and %v", out, err)
	}
}
