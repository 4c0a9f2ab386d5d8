package experience_test

import (
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestRevealDropsOnlyAListingThatItCannotRead(t *testing.T) {
	m := milltest.New(t)

	run, _ := m.Try(m.Around([]map[string]any{
		{"k": "json", "files": `[{"path": "a", "first_lines": "by ann@example.com"}]`},
		{"k": "find", "task": "Fix b.", "files": ".\n./a\n./a/b"},
		{"k": "empty", "files": ""},
		{"k": "none"},
		{"k": "cut", "files": `["a", "b`},
	}, "- {uses: reveal, with: {task: task, listing: files, output: seen, redact: {pii: [email]}}}"))

	expectJoined(t, m, "_id, seen, seen_files::TEXT, seen_left_out", "out",
		"json a\n  | by [REDACTED:email] [a] 0; find a/\n  b [a/b] 0; empty  [] 0; none")

	if drops := m.Drops(run); len(drops) != 1 || drops[0].RowID != "cut" || drops[0].Reason != "bad_listing" {
		t.Error(drops)
	}
}
