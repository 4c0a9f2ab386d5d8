package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/spantest"
)

// logSteps reads a file with the module and more options, into the dataset "out".
func logSteps(module, path, options string) string {
	return fmt.Sprintf("- {uses: %s, with: {path: %q, %s}}\n- {uses: dataset, with: {name: out}}", module, path, options)
}

func expectRows(t *testing.T, mill *milltest.Mill, query string, want ...string) {
	t.Helper()

	var got []string
	for _, row := range mill.SQL("SELECT concat_ws(' ', " + strings.Replace(query, " FROM ", ") AS v FROM ", 1)) {
		got = append(got, fmt.Sprint(row["v"]))
	}

	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestReadTracesGivesARowOrADropForEverySpan(t *testing.T) {
	mill := milltest.New(t)
	mixed := `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"private"},{"traceId":"a","spanId":"b"}]}]}]}`
	path := mill.Write("t.jsonl", spantest.Lines(spantest.Root(1, spantest.Attributes{"user.id": "王"}))+
		`{"private":1}`+"\n"+mixed+"\n"+`{"resourceSpans":[{"private`+"\n"+"{\"batches\":\"\xff\"}\n")

	run := mill.Run(logSteps("read_traces", path, "content: full"))

	expectRows(t, mill, "_id, span_id, attributes['user.id'], start_unix_nano, duration_ms FROM out",
		"t.jsonl:1#1 0000000000000001 王 1772324201123456789 100000.0", "t.jsonl:3#2 000000000000000b")
	expectRows(t, mill, "row_id, reason, detail FROM meta.drops ORDER BY row_id",
		"t.jsonl:2 unreadable t.jsonl, row 2, line 2: the record is in no known trace format; "+
			"tried OTLP/JSON (resourceSpans, or Tempo's batches)",
		"t.jsonl:3#1 unreadable t.jsonl, row 3, line 3: span 1: the span lacks its trace id or its own id",
		"t.jsonl:4 unreadable t.jsonl, row 4, line 4: the record is not valid JSON",
		"t.jsonl:5 unreadable t.jsonl, row 5, line 5: the record is not valid UTF-8")

	if run.Status != "partial" {
		t.Errorf("the run is %s", run.Status)
	}
}

func TestReadTracesRedactsUnlessToldNotTo(t *testing.T) {
	mill := milltest.New(t)
	root := spantest.Root(1, spantest.Attributes{"db.password": "kept1", "pin": "kept2"})
	path := mill.Write("t.jsonl", spantest.Lines(root))

	for options, want := range map[string]string{
		"content: full":         "false true",
		"redact: {keys: [pin]}": "false false",
		"redact: false":         "true true",
	} {
		mill.Run(logSteps("read_traces", path, options))
		expectRows(t, mill, "attributes['db.password'] = 'kept1', attributes['pin'] = 'kept2' FROM out", want)
	}
}
