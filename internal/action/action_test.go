package action_test

import (
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/action/actiontest"
)

func TestErrorsAreToldFromDocuments(t *testing.T) {
	const python, cat = `bash {"command": "python a.py"}`, `bash {"command": "cat log"}`

	for line, want := range map[string]bool{
		`get -> 503 Service Unavailable: upstream timed out`:         true,
		`get -> The request timed out.`:                              true,
		`get -> EACCES: permission denied, open 'a'`:                 true,
		`get -> SQL Error: no such table: albums`:                    true,
		`get -> {"error": {"code": 429}}`:                            true,
		`get -> {"ok": false}`:                                       true,
		`get !> anything`:                                            true,
		python + ` -> {"output": "", "exit_code": 2}`:                true,
		python + " -> Starting\nKeyError: 'a'":                       true,
		cat + ` -> cat: log: No such file or directory`:              true,
		cat + " -> Starting\nKeyError: 'a'":                          false,
		python + ` -> {"output": "", "exit_code": 0, "error": null}`: false,
		`get -> {"rows": [{"error": "timed out"}]}`:                  false,
		`get -> 503`:                                            false,
		`get -> 500 items are in stock`:                         false,
		`read -> Yesterday the job timed out.`:                  false,
		"read -> ERROR: timed out\nINFO: a\nINFO: b\nINFO: c":   false,
		"read -> Traceback (most recent call last):\n a\n b\nc": false,
	} {
		if got := action.Of(actiontest.Run(line))[0].Failed; got != want {
			t.Errorf("%q: failed is %v", line, got)
		}
	}
}

func TestEffects(t *testing.T) {
	for line, want := range map[string]action.Effect{
		`getUser`: action.Reads, `mcp__fs__read_file`: action.Reads, `get_or_create_user`: action.Writes,
		`frobnicate`: action.Writes, `think`: action.Thinks, `transfer_to_human_agents`: action.Ends,
		`get_airport {"code": "JFK"}`:                   action.Reads,
		`editor {"command": "view"}`:                    action.Reads,
		`bash {"command": "cd a; git diff 2>&1 | wc"}`:  action.Reads,
		`bash {"command": "cat a >b"}`:                  action.Writes,
		`bash {"command": "ls; rm a"}`:                  action.Writes,
		`shell {"command": ["bash", "-lc", "sleep 5"]}`: action.Sleeps,
	} {
		if got := action.Of(actiontest.Run(line))[0].Effect; got != want {
			t.Errorf("%q: the effect is %v, want %v", line, got, want)
		}
	}
}

func TestTheLogsWordOnSideEffectsOutranksTheName(t *testing.T) {
	run := actiontest.Run("get_lock -> ok", "frobnicate -> ok")
	run.ToolCalls[0].SideEffect, run.ToolCalls[1].SideEffect = new(true), new(false)

	if got := action.Of(run); got[0].Effect != action.Writes || got[1].Effect != action.Reads {
		t.Errorf("the effects are %v and %v", got[0].Effect, got[1].Effect)
	}
}

func TestCallsMeetTheirStepsThoughIDsRepeat(t *testing.T) {
	var got []string

	run := actiontest.Run("a -> 1", "b", "c -> 3 & d -> 4", "say: Well?", "user: 5")
	for _, a := range action.Of(run) {
		got = append(got, run.Steps[a.Step].Name+"/"+a.Tool+"/"+a.Text())
	}

	if want := []string{"a/a/1", "b/b/", "c/c/3", "d/d/4", "//5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPositionsThatPointNowhereAreUnknown(t *testing.T) {
	run := actiontest.Run("a -> 1", "say: Well?", "user: Yes.")
	run.Messages = run.Messages[:1]

	if got := action.Of(run); len(got) != 1 || got[0].Result != nil {
		t.Errorf("got %+v", got)
	}
}

func TestAProgramIsWhatACommandRuns(t *testing.T) {
	for command, want := range map[string]string{
		"git status": "git", "cd src && make test": "make", "sudo apt-get update": "apt-get",
		"REGION=eu DEBUG=1 pytest -q": "pytest", "X=1": "", "": "",
	} {
		if got := (&action.Action{Command: command}).Program(); got != want {
			t.Errorf("%q runs %q, want %q", command, got, want)
		}
	}
}
