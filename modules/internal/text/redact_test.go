package text_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
)

const token = "ghp_" + "q7Zx2Lm9Rb4Tkq7Zx2Lm9Rb4Tkq7Zx2Lm9Rb"

type object = map[string]any

func equal(t *testing.T, want, got any) {
	t.Helper()

	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRedactsByPatternAndByNameAtAnyDepth(t *testing.T) {
	row := func(token, password, account, mail string) object {
		return object{
			"k": "1", "note": "use " + token, "password": password, "account_number": account, "max_tokens": 5.0,
			"calls": []any{object{"apiKey": nil, "json": `{"password": "` + password + `"}`, "to": []any{mail, nil}}},
			"env":   []any{object{"name": "DB_PASSWORD", "value": password}, object{"name": "HOST", "value": "db"}},
		}
	}

	_, got := milltest.New(t).Through([]object{row(token, "hunter", "12", "ann@example.com")},
		`- {uses: redact, with: {keys: account_number, pii: email}}`)

	want := row("[REDACTED:github_token]", "[REDACTED:password]", "[REDACTED:custom]", "[REDACTED:email]")
	want["_id"] = "1"
	equal(t, []object{want}, got)
}

func TestIDsStay(t *testing.T) {
	_, got := milltest.New(t).Through([]object{{"k": "order-1"}}, `- {uses: redact, with: {patterns: 'order-\d'}}`)

	equal(t, []object{{"_id": "order-1", "k": "[REDACTED:custom]"}}, got)
}

func TestTrajectoriesStayWholeAndChangedMessagesLoseTheirLoss(t *testing.T) {
	call := object{"id": "c1", "function": object{"name": "login", "arguments": `{"name":"Ann","password":"hunter"}`}}
	chat := object{"messages": []object{
		{"role": "user", "content": "hello"},
		{"role": "assistant", "tool_calls": []object{call}},
		{"role": "tool", "tool_call_id": "c1", "content": token},
		{"role": "assistant", "content": "done"},
	}}

	mill := milltest.New(t)
	mill.Run(fmt.Sprintf(`
		- {uses: read_chats, with: {path: %q, redact: false}}
		- {uses: redact, with: {keys: [name, id, role, arguments]}}
		- {uses: sft, with: {name: sft, format: openai, verified: true}}`, mill.JSONL([]object{chat})))

	type message struct {
		Role, Content string
		Weight        int
		ToolCallID    string `json:"tool_call_id"`
		ToolCalls     []struct {
			ID       string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}

	equal(t, `[{[{user hello 0  []} `+
		`{assistant  0  [{c1 {login {"name":"[REDACTED:custom]","password":"[REDACTED:password]"}}}]} `+
		`{tool [REDACTED:github_token] 0 c1 []} {assistant done 1  []}]}]`,
		fmt.Sprint(milltest.RowsAs[struct{ Messages []message }](mill, "sft")))
}

func TestSpansKeepTheirIDs(t *testing.T) {
	const trace = "0123456789abcdef0123456789abcdef"

	attribute := func(key, value string) object { return object{"key": key, "value": object{"stringValue": value}} }
	span := object{"traceId": trace, "spanId": trace[:16], "name": "query", "attributes": []object{
		attribute("db.password", "hunter"), attribute("digest", trace),
	}}

	mill := milltest.New(t)
	path := mill.JSONL([]object{{"resourceSpans": []object{{"scopeSpans": []object{{"spans": []object{span}}}}}}})
	mill.Run(fmt.Sprintf(`
		- {uses: read_traces, with: {path: %q, redact: false}}
		- {uses: redact, with: {patterns: '[0-9a-f]{16,}', keys: name}}
		- {uses: dataset, with: {name: out}}`, path))

	equal(t, []object{{
		"trace_id": trace, "span_id": trace[:16], "name": "query",
		"attributes": []any{"[REDACTED:password]", "[REDACTED:custom]"},
	}}, mill.SQL(`SELECT trace_id, span_id, name, map_values(attributes) AS attributes FROM "out"`))
}

func TestWorkFilesFromAboveAreDeleted(t *testing.T) {
	holders := func(last string) (files int) {
		mill := milltest.New(t)
		mill.Through([]object{{"k": "1", "note": token}}, "- {uses: dedup_exact, with: {text: note}}\n"+last)

		err := filepath.WalkDir(mill.Lake, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}

			content, err := os.ReadFile(path)
			if bytes.Contains(content, []byte(token[:17])) {
				files++
			}

			return err
		})
		if err != nil {
			t.Fatal(err)
		}

		return files
	}

	if holders(`- {uses: extend, with: {columns: {note: "''"}}}`) == 0 {
		t.Fatal("no work file shows the secret even without redact, so this test cannot see one")
	}

	equal(t, 0, holders(`- {uses: redact}`))
}

func TestABadPatternIsReportedWhereItStands(t *testing.T) {
	mill := milltest.New(t)

	_, err := mill.Try(mill.Around([]object{{"k": "1"}}, "- uses: redact\n  with:\n    patterns:\n    - ok\n    - (a"))
	if err == nil || !strings.Contains(err.Error(), "spec.yaml:9:7: error parsing regexp: missing closing )") {
		t.Errorf("got %v", err)
	}
}
