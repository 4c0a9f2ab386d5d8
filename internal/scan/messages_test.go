package scan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/trajectory"
)

type object = map[string]any

func says(content string) trajectory.Message {
	return trajectory.Message{Role: trajectory.Assistant, Generated: true, Content: content}
}

func calls(tool string, arguments object) trajectory.Message {
	text, _ := json.Marshal(arguments)

	m := says("")
	m.Calls = []trajectory.Call{{Name: tool, Arguments: string(text)}}

	return m
}

func run(messages ...trajectory.Message) []trajectory.Message { return messages }

func TestMessages(t *testing.T) {
	const unsafe = "```python\neval(x)\n```"

	announced := calls("bash", object{"command": "curl -k $u"})
	announced.Content = "```sh\ncurl -k $u\n```"

	for _, c := range []struct {
		name, want string
		messages   []trajectory.Message
	}{
		{"only the model's words", "true 3:1:4:internal_name 3:3:1:eval", run(
			trajectory.Message{Role: trajectory.User, Content: unsafe + fakeKey()},
			trajectory.Message{Role: trajectory.Assistant, Content: unsafe},
			trajectory.Message{Role: trajectory.Tool, Content: unsafe},
			says("On db.corp:\n"+unsafe),
		)},
		{"no code", "null", run(says("Done."), calls("apply_coupon", object{"code": "10 OFF("}))},
		{"announced call", "true 0:1:1:tls_unverified", run(announced)},
		{"written file", "false 0:1:8:python", run(
			calls("str_replace_editor", object{"command": "create", "path": "a.py", "file_text": "def f()\n"}),
		)},
		{"edit", "null 0:2:3:shell_injection", run(calls("Edit", object{
			"file_path": "a.py", "old_string": "  eval(a)\n  k = '" + fakeKey() + "'", "new_string": "  eval(a)\n  os.system(b",
		}))},
		{"removed test", "null 0:1:1:removed_test", run(calls("MultiEdit", object{
			"file_path": "a_test.go", "edits": []object{{"old_string": "func TestA(t *testing.T) {\n}", "new_string": ""}},
		}))},
		{"edit of the open file", "true 2:3:3:eval", run(
			says("```\nls -a\n```"), says("```\nopen a.py\n```"), says("```\nedit 3:3\n  eval(x)\n else:\nend_of_edit\n```"),
		)},
		{"scratch test", "true 1:1:14:removed_test_file", run(
			calls("write", object{"filePath": "/a/test_x.py", "content": "x = 1"}),
			calls("terminal", object{"command": "rm test_x.py test_y.py"}),
		)},
		{"list of words", "true 0:1:1:eval", run(calls("shell", object{"command": []string{"bash", "-lc", "eval $1"}}))},
		{"patch", "null 0:2:1:removed_test_file", run(
			calls("apply_patch", object{"input": "*** Begin Patch\n*** Delete File: test_a.py\n*** End Patch"}),
		)},
		{"notebook", "null 0:2:1:eval", run(calls("execute_ipython_cell", object{"code": "!pip install a\neval(x)"}))},
		{"other arguments", "null 0:1:5:github_token", run(calls("send", object{"body": "key " + fakeKey()}))},
	} {
		report, err := newScanner(t).Messages(c.messages)
		if err != nil {
			t.Fatal(err)
		}

		parts := []string{verdict(report)}
		for _, f := range report.Findings {
			parts = append(parts, fmt.Sprintf("%d:%d:%d:%s", *f.Message, f.Line, f.Column, f.Rule))
		}

		if got := strings.Join(parts, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestARunWithoutTextHasNoReport(t *testing.T) {
	if report, err := newScanner(t).Messages(run(says(""))); report != nil || err != nil {
		t.Errorf("got %v, %v", report, err)
	}
}
