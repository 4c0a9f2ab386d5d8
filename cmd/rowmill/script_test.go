package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
)

// TestMain makes this test binary the rowmill command too, on the PATH of all tests.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"rowmill": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exits,
			"damage":  damage,
			"unpack":  unpack,
			"follow":  follow,
			"gateway": startGateway,
			"triage":  triage,
		},
	})
}

// exits CODE ARG... runs rowmill, and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0

	err := ts.Exec("rowmill", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}

	if ts.Check(err); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", got, args[0])
	}
}

// startGateway serves a model that shouts each prompt back, but refuses the word "no". Its address is in $GATEWAY.
func startGateway(ts *testscript.TestScript, _ bool, _ []string) {
	server := gatewaytest.Start(func(r gatewaytest.Request) gatewaytest.Reply {
		if r.Last() == "no" {
			return gatewaytest.Refuse()
		}

		return gatewaytest.Say(strings.ToUpper(r.Last()))
	})

	ts.Defer(server.Close)
	ts.Setenv("GATEWAY", server.URL)
}

// unpack NAME copies a folder of testdata into the script's own.
func unpack(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS("testdata/"+args[0])))
}

// damage DIR flips a bit in each file of a folder.
func damage(ts *testscript.TestScript, _ bool, args []string) {
	entries, err := os.ReadDir(ts.MkAbs(args[0]))
	ts.Check(err)

	for _, entry := range entries {
		path := ts.MkAbs(args[0] + "/" + entry.Name())
		content := []byte(ts.ReadFile(path))
		content[len(content)/2] ^= 1
		ts.Check(os.WriteFile(path, content, 0o666))
	}
}
