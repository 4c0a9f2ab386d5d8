package credit

import (
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/trajectory"
)

func TestScriptTokens(t *testing.T) {
	for script, want := range map[string]string{
		`LS  -l "My Dir" # all`:          "verb ls,arg -l,arg my dir",
		`ls '-l' my\ d"ir"`:              "verb ls,arg -l,arg my dir",
		`cd a && grep "\." $F | wc >n &`: `&,&&,verb cd,arg a,|,verb grep,arg \.,arg $f,verb wc,>,arg n`,
		`if [ -f a ]; then X=1 rm a; fi`: "IfClause,verb [,arg -f,arg a,arg ],x=,arg 1,verb rm,arg a",
		`echo "at $(pwd)"`:               "verb echo,arg at $(),CmdSubst,verb pwd",
		"cat <<E\nHi\nE":                 "verb cat,<<,arg e,arg hi\n",
		`echo "open`:                     `verb echo,arg "open`,
		"a " + strings.Repeat("é", 99):   "verb a,arg " + strings.Repeat("é", 96),
		strings.Repeat("(", 1<<20):       "verb " + strings.Repeat("(", 96),
		"":                               "",
	} {
		near(t, strings.Join(scriptTokens(script), ","), want)
	}
}

func TestWhereCommandsAreFound(t *testing.T) {
	for _, c := range []struct {
		tool, text, want string
		shell            bool
	}{
		{"Bash", `{"command": "ls a", "timeout": 5}`, "verb ls,arg a", true},
		{"bash_command", `{"keystrokes": "ls a\n"}`, "verb ls,arg a", true},
		{"shell", `{"command": ["bash", "-lc", "ls a"]}`, "verb ls,arg a", true},
		{"shell", `{"command": ["ls", "a"]}`, "verb ls,arg a", true},
		{
			"editor", `{"path": "A", "command": "view", "at": [1, 2], "x": null}`,
			"verb editor,arg at=1,arg at=2,arg command=view,arg path=a", false,
		},
		{"bash", `{"command": "l`, `verb bash,arg {"command": "l`, false},
		{"", "```\npwd\n```\nNo:\n```bash\nls a\n```\n```python\nx\n```", "verb ls,arg a", true},
		{"", "```mswea_bash_command\r\nls a\r\n```", "verb ls,arg a", true},
		{"", "```python\nx\n```\nand\n```\nls", "reply", false},
	} {
		m := &trajectory.Message{Content: c.text}
		if c.tool != "" {
			m.Calls = []trajectory.Call{{Name: c.tool, Arguments: c.text}}
		}

		tokens, shell := tokensOf(m, ShellTools())
		near(t, []any{strings.Join(tokens, ","), shell}, []any{c.want, c.shell})
	}
}

func TestAnObservationIsWhatCameSinceTheLastReply(t *testing.T) {
	messages := []trajectory.Message{
		0: {Content: "task"},
		1: {Parent: new(0), Generated: true, Content: "a"},
		2: {Parent: new(1), Content: "result", ToolCallID: "x"},
		3: {Parent: new(2), Generated: true},
		4: {Parent: new(0), Generated: true, Content: "retry"},
		5: {Parent: new(4), Content: "result", ToolCallID: "y"},
		6: {Parent: new(5), Generated: true},
		7: {Parent: new(5), Content: "more"},
		8: {Parent: new(7), Generated: true},
	}

	same := func(a, b int) bool { return Observation(messages, a) == Observation(messages, b) }
	near(t, []bool{same(1, 4), same(3, 6), same(1, 3), same(6, 8)}, []bool{true, true, false, false})
}

func FuzzScriptTokens(f *testing.F) {
	f.Add("for i in $(ls); do case ${i:-a} in a|b) declare -a x=(1 2);; esac; done <<-E\n`a`\nE")

	f.Fuzz(func(t *testing.T, script string) {
		if scriptTokens(script) == nil {
			t.Error("a script, even an empty one, must count as a command")
		}
	})
}
