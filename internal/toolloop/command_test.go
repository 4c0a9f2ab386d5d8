package toolloop_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/toolloop"
	"github.com/rowmill/rowmill/llm"
)

func script(text string, arguments ...string) toolloop.Command {
	argv := append([]string{"sh", "-c", text, "sh"}, arguments...)

	return toolloop.Command{Name: "do", Argv: argv, Timeout: time.Minute, Concurrency: 1}
}

func commandLoop(t *testing.T, command toolloop.Command) *toolloop.Loop {
	t.Helper()

	tool, err := command.Tool()
	if err != nil {
		t.Fatal(err)
	}

	return loop(t, usual(), tool)
}

func TestWhatACommandIsGiven(t *testing.T) {
	t.Setenv("GATEWAY_KEY", "private")
	t.Setenv("REGION", "north")

	command := script(`echo "$# $ROWMILL_ROW_ID $REGION ${GATEWAY_KEY-unset}"; echo noise >&2; cat`)
	command.Env = []string{"REGION"}
	command.Schema = `{"type": "object", "properties": {"q": {"type": "string"}}, "additionalProperties": false}`

	expect(t, commandLoop(t, command), &toolloop.Row{ID: "a $b"}, map[string]string{
		`do {"q": "--help; $(echo x)"}`: data("0 a $b north unset", `{"q":"--help; $(echo x)"}`, ""),
	})

	model, _, _ := run(t, commandLoop(t, command), &toolloop.Row{}, []llm.Call{call("do", `{"q": 1}`)})
	if got := model.results()[0]; !strings.Contains(got, "do not fit") {
		t.Errorf("arguments of the wrong type gave %s", got)
	}

	if _, err := (toolloop.Command{Schema: `{"type": "string"}`}).Tool(); err == nil {
		t.Error("a schema of no object was taken")
	}
}

func TestHowACommandEnds(t *testing.T) {
	for text, want := range map[string]string{
		"echo out; echo err >&2; exit 3":          failed("exit status 3\nout\nerr\n"),
		`printf 'caf\351'`:                        data("caf\uFFFD"),
		`head -c 3000000 /dev/zero | tr '\0' 'x'`: data(strings.Repeat("x", 1<<20), "(the output is cut after 1 MiB)", ""),
	} {
		expect(t, commandLoop(t, script(text)), &toolloop.Row{}, map[string]string{"do": want})
	}

	once := []llm.Call{call("do", "")}

	if _, _, err := run(t, commandLoop(t, script("kill -9 $$")), &toolloop.Row{}, once); reason(err) != "tool_failed" {
		t.Errorf("a command that was killed gave %v", err)
	}

	gone := script("")
	gone.Argv = []string{filepath.Join(t.TempDir(), "gone")}

	if _, _, err := run(t, commandLoop(t, gone), &toolloop.Row{}, once); !strings.HasPrefix(reason(err), "starting the") {
		t.Errorf("a missing program gave %v", err)
	}
}

func TestATimeoutKillsTheWholeGroup(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}

	reader, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()

	command := script(`(sleep 20; echo survived) > "$1" & wait`, pipe)
	command.Timeout = 200 * time.Millisecond

	_, _, err = run(t, commandLoop(t, command), &toolloop.Row{}, []llm.Call{call("do", "")})

	// The read ends when no process has the pipe open any more.
	if said, _ := io.ReadAll(reader); reason(err) != "tool_timeout" || len(said) > 0 {
		t.Errorf("got %v, and its child said %q", err, said)
	}
}

func TestCommandsTakeTurns(t *testing.T) {
	l := commandLoop(t, script(`mkdir "$1" && sleep 0.02 && rmdir "$1"`, filepath.Join(t.TempDir(), "held")))

	var rows sync.WaitGroup
	for range 5 {
		rows.Go(func() { expect(t, l, &toolloop.Row{}, map[string]string{"do": data("")}) })
	}

	rows.Wait()
}
