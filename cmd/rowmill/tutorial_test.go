package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"mvdan.cc/sh/v3/syntax"
)

// follow PAGE does what a page of the manual says, and checks what it shows:
//
//   - Each command of an sh block must succeed, unless its comment says "exits with N".
//   - A text block holds lines that the sh block before it printed, where … stands for anything.
//   - A block of another language is part of the file that its fence names, as in ```yaml plan.yaml.
func follow(ts *testscript.TestScript, _ bool, args []string) {
	page, err := os.ReadFile(filepath.Join(root, args[0]))
	ts.Check(err)

	fenced := regexp.MustCompile("(?ms)^```(\\w*) ?(\\S*)\n(.*?)^```$").FindAllStringSubmatch(string(page), -1)
	if len(fenced) == 0 {
		ts.Fatalf("%s has no blocks", args[0])
	}

	var printed string

	for _, block := range fenced {
		switch language, file, text := block[1], block[2], block[3]; language {
		case "sh":
			printed = runBlock(ts, text)
		case "text":
			if !shows(text, printed) {
				ts.Fatalf("%s shows:\n%s\nbut the commands printed:\n%s", args[0], text, printed)
			}
		default:
			if !shows(text, ts.ReadFile(file)) {
				ts.Fatalf("%s shows what is not in %s:\n%s", args[0], file, text)
			}
		}
	}
}

func runBlock(ts *testscript.TestScript, text string) string {
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	ts.Check(err)

	var printed strings.Builder

	for _, statement := range script.Stmts {
		command, rest := text[statement.Pos().Offset():statement.End().Offset()], text[statement.End().Offset():]
		got, want := 0, "0"

		if comment := regexp.MustCompile(`^ +# exits with (\d+)`).FindStringSubmatch(rest); comment != nil {
			want = comment[1]
		}

		ts.Logf("$ %s", command)

		err := ts.Exec("sh", "-c", "exec 2>&1; "+command)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			got, err = exit.ExitCode(), nil
		}

		if ts.Check(err); strconv.Itoa(got) != want {
			ts.Fatalf("%s: the exit code is %d, want %s", command, got, want)
		}

		printed.WriteString(ts.ReadFile("stdout"))
	}

	return printed.String()
}

// shows reports whether an excerpt is of whole lines of a text. The width of a table's columns does not count.
func shows(excerpt, text string) bool {
	narrow := func(s string) string { return regexp.MustCompile(` +`).ReplaceAllString(s, " ") }
	pattern := strings.NewReplacer("\n…\n", `\n(?s:.*)^`, "…", `.*`).Replace(regexp.QuoteMeta(narrow(excerpt)))

	return regexp.MustCompile(`(?m)^` + pattern).MatchString(narrow(text))
}
