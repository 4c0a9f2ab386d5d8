package source_test

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
	"github.com/rowmill/rowmill/specs"
)

// withLostLedger returns a mill, and steps that read a ledger from a server that hangs up, and then a chat that claims
// to be a verified success.
func withLostLedger(t *testing.T) (*milltest.Mill, string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}

	t.Cleanup(func() { listener.Close() })
	t.Setenv("DATABASE_URL", "postgres://me@"+listener.Addr().String()+"/tickets")

	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			conn.Close()
		}
	}()

	m := milltest.New(t)
	chats := m.Write("chats.jsonl",
		`{"id": "a", "outcome": "accepted", "outcome_source": "business_system", "reward": 1, `+
			`"messages": [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]}`)

	return m, fmt.Sprintf(`- {id: raw, uses: read_postgres, with: {table: tickets}}
- {uses: extend, with: {columns: {outcome: lower(state)}}}
- {id: ledger, uses: sql, with: {query: SELECT * FROM extend WHERE closed}}
- {id: chats, uses: read_chats, with: {path: %q, id_column: id}}
`, chats)
}

func TestWithoutTheLedgerOutcomesAreUnknown(t *testing.T) {
	m, steps := withLostLedger(t)
	steps += `- {uses: outcomes, with: {ledger: ledger}}
- {uses: dataset, with: {name: runs}}
- {uses: sft, with: {name: trained, format: openai}}
- {uses: sft, from: chats, with: {name: claimed, format: openai}}`

	for range 2 { // the second run reuses the work of the first
		record := m.Run(steps)
		if record.Status != pipelines.Partial || record.DropReasons["unreachable"] != 1 || !m.Version("runs").Partial {
			t.Errorf("got %+v", record)
		}
	}

	want := []map[string]any{{"outcome": "unknown", "outcome_source": nil, "reward": nil}}
	if diff := cmp.Diff(want, m.SQL("SELECT outcome, outcome_source, reward FROM runs")); diff != "" {
		t.Error(diff)
	}

	if trained, claimed := m.Version("trained").Rows, m.Version("claimed").Rows; trained != 0 || claimed != 1 {
		t.Errorf("it exported %d rows, and %d without `outcomes`", trained, claimed)
	}

	plan, err := pipelines.Check(t.Context(), m.Spec(steps), m.Config())
	if err != nil || !strings.Contains(plan.Warnings[0], "raw: its columns are not checked") {
		t.Errorf("the check gave %+v, %v", plan, err)
	}
}

func TestStepsThatNeedTheLostRowsAreSkipped(t *testing.T) {
	m, steps := withLostLedger(t)

	record := m.Run(steps + `- {uses: dataset, with: {name: all_chats}}
- {id: open, uses: sql, from: [chats, ledger], with: {query: FROM chats ANTI JOIN ledger USING (task_id)}}
- {uses: dataset, with: {name: open_chats}}`)

	var lost []string
	for _, drop := range m.Drops(record) {
		lost = append(lost, drop.Step+" "+drop.RowID+" "+drop.Reason)
	}

	if diff := cmp.Diff([]string{"open a unreachable", "raw raw unreachable"}, lost); diff != "" {
		t.Error(diff)
	}

	if diff := cmp.Diff([]string{"all_chats@1"}, m.Versions()); diff != "" {
		t.Error(diff)
	}
}

func TestAnOutageThatIsNoPartialRun(t *testing.T) {
	m, steps := withLostLedger(t)

	for _, c := range []struct {
		steps, want string
		mistake     bool
	}{
		{strings.Replace(steps, "id: raw,", "id: raw, on_error: fail,", 1), "could not be reached", false},
		{steps + "- {uses: decontaminate, with: {against: [{step: ledger, text: body}]}}", "cannot do without", false},
		{steps + "- {uses: outcomes, with: {ledger: ledger}}\n- {uses: filter, with: {where: outcom}}", "no column", true},
		{strings.Replace(steps, "table: tickets", "table: a, query: b", 1), "either `table` or `query`", true},
		{strings.Replace(steps, "table: tickets", "table: a, url_env: ROWMILL_ABSENT", 1), "is not set", true},
	} {
		_, err := m.Try(c.steps)
		if _, mistake := errors.AsType[specs.Problems](err); err == nil || mistake != c.mistake ||
			!strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
