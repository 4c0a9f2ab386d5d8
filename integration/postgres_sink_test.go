//go:build integration

package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

func TestPostgresSink(t *testing.T) {
	startPostgres(t).each(t, map[string]func(*testing.T, *database){
		"upserts":      upserts,
		"odd text":     keepsOddText,
		"ledger":       joinsALedger,
		"windows":      followsWindows,
		"failure":      repairsAFailure,
		"writers":      takesTurns,
		"late":         yieldsToALaterRun,
		"others' work": leavesOtherTablesAlone,
	})
}

type object = map[string]any

// chat returns a transcript that calls a tool with each of the arguments.
func chat(id, answer string, arguments ...string) object {
	messages := []object{{"role": "user", "content": "help"}}

	for i, text := range arguments {
		call := object{"id": fmt.Sprint("c", i), "type": "function", "function": object{"name": "look", "arguments": text}}
		messages = append(messages, object{"role": "assistant", "tool_calls": []object{call}},
			object{"role": "tool", "tool_call_id": call["id"], "content": "found"})
	}

	return object{"id": id, "messages": append(messages, object{"role": "assistant", "content": answer})}
}

func loading(m *milltest.Mill, with string, chats ...object) string {
	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: id}}\n- {uses: postgres, with: {%s}}",
		m.JSONL(chats), with)
}

func completes(t *testing.T, record *pipelines.Record, warnings ...string) {
	t.Helper()

	// These tests give each window a file of its own, which the engine cannot know.
	got := slices.DeleteFunc(slices.Clone(record.Warnings), func(w string) bool {
		return strings.Contains(w, "`window` step")
	})

	if record.Status != pipelines.Completed || record.Error != "" || !slices.EqualFunc(got, warnings, strings.Contains) {
		t.Errorf("the run is %s, with the error %q and the warnings %q", record.Status, record.Error, record.Warnings)
	}
}

const answers = "SELECT trajectory_id, output FROM opt.trajectories ORDER BY 1"

func upserts(t *testing.T, db *database) {
	m := milltest.New(t)
	first := loading(m, "", chat("a", "one", `{"q": 1}`, `{"q": 2}`), chat("b", "two"))

	record := m.Run(first)
	completes(t, record)

	place := fmt.Sprintf("PostgreSQL %s/%s, schema opt", db.address, db.name)
	if fact := m.Version("opt_trajectories").Facts[dag.CopiedTo]; fact != place || record.Outputs[0].CopiedTo != place {
		t.Errorf("the version was copied to %q", fact)
	}

	const calls = "SELECT trajectory_id, position, name, arguments_json->'q', status FROM opt.tool_calls ORDER BY 1, 2"

	db.expect(answers, "a|one", "b|two")
	db.expect(calls, "a|0|look|1|ok", "a|1|look|2|ok")
	db.expect("SELECT string_agg(kind, ' ' ORDER BY position) FROM opt.steps "+
		"GROUP BY trajectory_id ORDER BY trajectory_id",
		"user model tool model tool model", "user model")

	// A repeat mends what is missing, and does not so much as touch the rest.
	untouched := db.run("SELECT xmin FROM opt.trajectories")
	db.run("DROP TABLE opt.tool_calls")

	if again := m.Run(first); !again.Outputs[0].Unchanged || again.TasksReused != again.Tasks {
		t.Errorf("the repeat: %+v", again)
	}

	db.expect(calls, "a|0|look|1|ok", "a|1|look|2|ok")
	db.expect("SELECT xmin FROM opt.trajectories", untouched...)

	second := []object{chat("a", "first", "{}", "{}", "{}"), chat("a", "anew", `{"q": 3}`)}
	completes(t, m.Run(loading(m, "", second...)), "repeat an earlier row's _id", "1 of its trajectories are not in")

	db.expect(answers, "a|anew", "b|two")
	db.expect(calls, "a|0|look|3|ok")
	db.expect("SELECT count(*) FROM opt.steps WHERE trajectory_id = 'a'", "4")

	completes(t, m.Run(loading(m, "name: other", chat("c", "three"))))
	completes(t, m.Run(loading(m, "prune: true", second[1])))
	db.expect(answers, "a|anew", "c|three")
	db.expect("SELECT DISTINCT trajectory_id FROM opt.steps ORDER BY 1", "a", "c")
}

func keepsOddText(t *testing.T, db *database) {
	const awkward = "tab\t \\N \\u0000 \"é\" {😀}\r\n\\.\nend"

	m := milltest.New(t)
	chats := []object{chat("plain", awkward, `{"b": 1.10, "a": "\ud83d\ude00"}`), chat("nul", "a\x00b")}

	unfit := []string{`{"a": "\u0000"}`, `{"a": "\ud83d"}`, `{"a": 1e999999}`}
	chats = append(chats, chat("unfit", "", unfit...))

	steps := strings.Replace(loading(m, "", chats...), "\n", `
- uses: extend
  with: {columns: {gaps: "[output, NULL]", score: "{'n': 1.5}", reward: "'inf'::DOUBLE",
    started_at: "'2026-03-01 01:02:03.4Z'::TIMESTAMPTZ"}}
`, 1)
	completes(t, m.Run(steps), "1 of its rows in the database have U+FFFD")

	db.expect(`SELECT output, gaps[1], gaps[2], messages->-1->>'content', altered FROM opt.trajectories
		WHERE output != '' ORDER BY trajectory_id`,
		"a\uFFFDb|a\uFFFDb|∅|a\uFFFDb|{output,messages,gaps}", awkward+"|"+awkward+"|∅|"+awkward+"|∅")
	db.expect("SELECT DISTINCT extra->'score', reward, started_at FROM opt.trajectories",
		`{"n": 1.5}|Infinity|2026-03-01 01:02:03.4+00`)
	db.expect("SELECT arguments_json FROM opt.tool_calls ORDER BY trajectory_id, position",
		`{"a": "😀", "b": 1.10}`, "∅", "∅", "∅")

	var published []string
	for _, row := range m.SQL("SELECT unnest(tool_calls).arguments AS text FROM opt_trajectories") {
		published = append(published, row["text"].(string))
	}

	db.expect("SELECT arguments FROM opt.tool_calls ORDER BY trajectory_id, position", published...)
}

func joinsALedger(t *testing.T, db *database) {
	db.run(`CREATE TABLE ledger (outcome text, outcome_source text, task_run_id text, id serial PRIMARY KEY);
		INSERT INTO ledger VALUES ('failed', 'human', 'a'), ('accepted', 'human', 'a')`)

	m := milltest.New(t)
	completes(t, m.Run("- {id: ledger, uses: read_postgres, with: {table: ledger}}\n"+
		strings.Replace(loading(m, "", chat("a", "one")), "\n", `
- {uses: extend, with: {columns: {task_run_id: trajectory_id}}}
- {uses: outcomes, with: {ledger: ledger}}
`, 1)))

	db.expect("SELECT outcome, outcome_source FROM opt.trajectories", "accepted|human")
}

const firstDay, secondDay, bothDays = "2026-03-01..2026-03-02", "2026-03-02..2026-03-03", "2026-03-01..2026-03-03"

func followsWindows(t *testing.T, db *database) {
	m := milltest.New(t)
	run := func(window string, chats ...object) *pipelines.Record {
		return m.Run(loading(m, "mode: append", chats...), milltest.Window(window))
	}

	completes(t, run(firstDay, chat("a", "1"), chat("b", "1")))
	completes(t, run(secondDay, chat("c", "2"), chat("d", "2")))
	completes(t, run(firstDay, chat("b", "3")))
	db.expect(answers, "b|3", "c|2", "d|2")

	completes(t, run(firstDay, chat("d", "4")), "1 of its trajectories took the place of others")
	completes(t, run(bothDays, chat("c", "5")))
	db.expect("SELECT output, dataset, dataset_version, pipeline, window_from, window_to FROM opt.trajectories",
		"5|opt_trajectories|5|test|2026-03-01 00:00:00+00|2026-03-03 00:00:00+00")

	completes(t, m.Run(strings.Replace(loading(m, "mode: append", chat("c", "6")), "\n",
		"\n- {uses: filter, with: {where: false}}\n", 1), milltest.Window(bothDays)))
	db.expect(answers)
}

func lastWindow(t *testing.T, m *milltest.Mill) lake.WindowRun {
	windows, err := m.History().Catalog.Windows(t.Context(), "test", lake.Window{})
	must(t, err)

	return windows[len(windows)-1]
}

func repairsAFailure(t *testing.T, db *database) {
	m, day := milltest.New(t), milltest.Window(firstDay)
	m.Run(loading(m, "mode: append", chat("a", "old")), day)

	steps := loading(m, "mode: append", chat("a", "new", `{"q": "private"}`))
	failsWith := func(want string) {
		t.Helper()

		record := m.Run(steps, day)
		if record.Status != pipelines.Partial || !lastWindow(t, m).Partial || record.Outputs[0].Version < 2 ||
			!strings.Contains(record.Error, want) || strings.Contains(record.Error, "private") {
			t.Errorf("got %+v, want %s", record, want)
		}

		db.expect(answers, "a|old")
	}

	// This fails the last statement.
	db.run("ALTER TABLE opt.tool_calls ADD CONSTRAINT no_calls CHECK (false)")
	failsWith("no_calls")
	db.run("ALTER TABLE opt.tool_calls DROP CONSTRAINT no_calls")

	for _, limit := range []int64{1, 500, 3000, 8000} {
		t.Setenv("DATABASE_URL", strings.Replace(db.url(db.name), db.address, relay(t, db.address, limit), 1))
		failsWith("could not be reached")
	}

	t.Setenv("DATABASE_URL", db.url(db.name))
	completes(t, m.Run(steps, day))
	db.expect(answers, "a|new")

	if lastWindow(t, m).Partial {
		t.Error("the window is still partial")
	}

	// An erasure must be able to name every address that the rows were sent to.
	if got := len(m.Versions()); got != 7 {
		t.Errorf("there are %d versions, want one more for each change of address", got)
	}
}

func takesTurns(t *testing.T, db *database) {
	var (
		chats   []object
		writers sync.WaitGroup
	)

	for i := range 300 {
		chats = append(chats, chat(fmt.Sprint(i), "same", "{}"))
	}

	for range 4 {
		m := milltest.New(t)
		steps := loading(m, "", chats...)

		slices.Reverse(chats)
		writers.Go(func() {
			if record, err := m.Try(steps); err != nil {
				t.Error(err)
			} else {
				completes(t, record)
			}
		})
	}

	writers.Wait()
	db.expect(`SELECT (SELECT count(*) FROM opt.trajectories), (SELECT count(*) FROM opt.steps),
		(SELECT count(*) FROM opt.tool_calls)`, "300|1200|300")
}

// pause is a sink whose delivery calls a function, and so holds up those of the sinks below it.
type pause struct{ wait func() }

func (s *pause) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	return &dag.Sink{
		Dataset: "pause", Purpose: "candidate", Schema: p.Schema(),
		Write: func(context.Context, dag.Batch, dag.Shards) error { return nil },
		Deliver: func(context.Context, dag.Delivery) error {
			s.wait()

			return nil
		},
	}, nil
}

func yieldsToALaterRun(t *testing.T, db *database) {
	for _, c := range []struct {
		with, window, warning string
		want                  []string
	}{
		{"mode: replace", "", "1 of its trajectories were left", []string{"a|new", "b|old"}},
		{"prune: true", "", "a later run has replaced its rows", []string{"a|new"}},
		{"mode: append", firstDay, "a later run has replaced its rows", []string{"a|new"}},
	} {
		db.run("DROP SCHEMA IF EXISTS opt CASCADE")

		var (
			m     *milltest.Mill
			later *pipelines.Record
		)

		m = milltest.New(t, pausing(func() {
			later = m.Run(loading(m, c.with, chat("a", "new")), milltest.Window(c.window))
		}))

		steps := strings.Replace(loading(m, c.with, chat("a", "old"), chat("b", "old")), "\n", "\n- {uses: pause}\n", 1)
		completes(t, m.Run(steps, milltest.Window(c.window)), c.warning)
		db.expect(answers, c.want...)

		if c.window != "" && lastWindow(t, m).RunID != later.RunID {
			t.Error("the earlier run took the window back")
		}
	}
}

func pausing(wait func()) dag.Module {
	return dag.Module{Name: "pause", Options: func() dag.Options { return &pause{wait} }}
}

func leavesOtherTablesAlone(t *testing.T, db *database) {
	db.run("CREATE SCHEMA theirs; CREATE TABLE theirs.steps (n int)")

	m := milltest.New(t)
	m.Run(loading(m, "schema: user", chat("a", "one")))
	db.run(`UPDATE "user".rowmill_layout SET version = 2`)

	for schema, want := range map[string]string{"theirs": "was not made by Rowmill", "user": "upgrade Rowmill"} {
		if record := m.Run(loading(m, "schema: "+schema, chat("a", "two"))); !strings.Contains(record.Error, want) {
			t.Errorf("%s: got %+v", schema, record)
		}
	}
}
