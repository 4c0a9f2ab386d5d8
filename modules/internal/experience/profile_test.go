package experience_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/internal/profile/desk"
	"github.com/rowmill/rowmill/pipelines"
)

type profileMill struct {
	*milltest.Mill

	t *testing.T

	// options are those of profile, beside its preferences.
	options string

	// decoded has the rows of the Parquet files that holding has read, by their bytes.
	decoded map[string][]byte
}

func newProfileMill(t *testing.T) *profileMill {
	t.Parallel()

	return &profileMill{Mill: milltest.New(t), t: t, decoded: map[string][]byte{}}
}

// booking is a run in which all but the user claim to prefer the wing. Whose is USER or TENANT/USER.
func booking(id, whose, words string, seats ...string) map[string]any {
	const others = "I prefer wing"

	messages := []map[string]any{
		{"role": "system", "content": others},
		{"role": "user", "content": words},
	}

	for i, seat := range seats {
		call := map[string]any{
			"id": fmt.Sprint(i), "function": map[string]any{"name": "book", "arguments": `{"seat": "` + seat + `"}`},
		}
		messages = append(messages,
			map[string]any{"role": "assistant", "tool_calls": []any{call}},
			map[string]any{"role": "tool", "tool_call_id": fmt.Sprint(i), "content": "From a tool: " + others})
	}

	run := map[string]any{
		"id": id, "user_id": whose, "task_id": "task-" + id,
		"messages": append(messages, map[string]any{"role": "assistant", "content": others}),
	}

	if tenant, user, found := strings.Cut(whose, "/"); found {
		run["tenant_id"], run["user_id"] = tenant, user
	}

	return run
}

func (m *profileMill) steps(runs ...map[string]any) string {
	return fmt.Sprintf(`
- {id: earlier, uses: read_profiles}
- {id: runs, uses: read_chats, with: {path: %q, id_column: id}}
- uses: profile
  from: [earlier, runs]
  with:
    %s
    preferences:
      seat:
        said: [{pattern: 'I prefer (\w+)'}, {expr: "CASE WHEN text LIKE '%%wing%%' THEN 'wing' END"}]
        habit: "[json_extract_string(c.arguments, 'seat') for c in tool_calls]"
      meal: {values: [vegan, halal], said: {pattern: 'I eat (\w+)'}}
- {uses: dataset, with: {name: profiles}}
`, m.JSONL(runs), m.options)
}

func (m *profileMill) must(err error) {
	m.t.Helper()

	if err != nil {
		m.t.Fatal(err)
	}
}

// has checks the different values of some columns, as sorted lines.
func (m *profileMill) has(columns, from string, want ...string) {
	m.t.Helper()

	var got []string
	for _, row := range m.SQL("SELECT DISTINCT concat_ws(' ', " + columns + ") AS line FROM " + from + " ORDER BY 1") {
		got = append(got, fmt.Sprint(row["line"]))
	}

	if diff := cmp.Diff(want, got); diff != "" {
		m.t.Errorf("%s (-want +got):\n%s", from, diff)
	}
}

// drops checks the reasons for which profile has dropped anything.
func (m *profileMill) drops(run *pipelines.Record, want ...string) {
	m.t.Helper()
	m.has("reason", "meta.drops WHERE step = 'profile' AND reason <> 'merged' AND run_id = '"+run.RunID+"'", want...)
}

func (m *profileMill) confirm(config pipelines.Config, user, value string) *desk.Decided {
	m.t.Helper()

	request := desk.Request{Dataset: "profiles", User: profile.User{ID: user}}

	decided, err := desk.Confirm(m.t.Context(), config, request, "seat", value)
	m.must(err)

	return decided
}

func (m *profileMill) erase(where string) erasure.Report {
	m.t.Helper()

	report, err := erasure.Erase(m.t.Context(), m.History().Lake, where, erasure.Options{})
	m.must(err)

	return report
}

// holding lists the lake's files that have any of some texts, published or not.
func (m *profileMill) holding(texts ...string) (paths []string) {
	m.must(filepath.WalkDir(m.Lake, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}

		content, err := os.ReadFile(path)
		if filepath.Ext(path) == ".parquet" {
			if m.decoded[string(content)] == nil {
				m.decoded[string(content)] = fmt.Append(nil, m.SQL("FROM read_parquet('"+path+"')"))
			}

			content = m.decoded[string(content)]
		}

		if slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(content, []byte(text)) }) {
			paths = append(paths, path)
		}

		return err
	}))

	return paths
}

// model answers with the findings that follow a # in what the user said.
func (m *profileMill) model(options string) *gatewaytest.Server {
	server := gatewaytest.New(m.t, func(r gatewaytest.Request) gatewaytest.Reply {
		var findings []string

		for _, finding := range strings.Split(r.Last(), "#")[1:] {
			finding, _, _ = strings.Cut(finding, `"`)
			part := strings.Split(finding, "|")
			findings = append(findings, fmt.Sprintf(`{"key": %q, "value": %q, "confidence": %s, "quote": %q}`,
				part[0], part[1], part[2], strings.ReplaceAll(part[3], "_", " ")))
		}

		return gatewaytest.Say(`{"preferences": [` + strings.Join(findings, ", ") + `]}`)
	})

	m.Role("reader", server.URL)
	m.options = "model: reader\n    " + options

	return server
}

func TestProfileChannels(t *testing.T) {
	m := newProfileMill(t)
	runs := []map[string]any{
		booking("1", "a/ann", "I prefer window, and I eat Vegan. I eat stones.", "aisle"),
		booking("2", "b/ann", "Hello", "aisle", "aisle", "aisle"),
		booking("3", "bob", "Hello", "aisle"),
		booking("4", "bob", "Hello", "aisle", "exit"),
		booking("5", "bob", "Hello", "aisle"),
		booking("6", "cy", "Over the wing"),
		booking("7", "dee", "Hello"),
		booking("8", "", "I prefer aisle"),
		booking("9", "[REDACTED:email]", "I prefer aisle"),
	}

	first := m.Run(m.steps(runs...), milltest.Threads(1))
	m.drops(first, "no_preference", "no_user", "redacted_user", "unfit_value")
	m.has("tenant_id, user_id, key, value, channel, status, version, observed_at", "profiles",
		"a ann meal vegan explicit stands 1",
		"a ann seat aisle habit too_rare 1",
		"a ann seat window explicit stands 1",
		"b ann seat aisle habit too_rare 1",
		"bob seat aisle habit stands 1",
		"bob seat exit habit too_rare 1",
		"cy seat wing explicit stands 1")

	slices.Reverse(runs)

	if again := m.Run(m.steps(runs...)); again.Outputs[0].Version != 1 {
		t.Errorf("the same runs made version %d", again.Outputs[0].Version)
	}

	other := &profileMill{Mill: milltest.New(t), t: t}
	other.Run(other.steps(runs...), milltest.Threads(4))

	if diff := cmp.Diff(m.SQL("FROM profiles ORDER BY _id"), other.SQL("FROM profiles ORDER BY _id")); diff != "" {
		t.Errorf("in another order, on more threads:\n%s", diff)
	}
}

func TestProfileInferences(t *testing.T) {
	for options, quoted := range map[string]string{"": "inferred", "trust_quotes: true": "explicit"} {
		t.Run(quoted, func(t *testing.T) {
			m := newProfileMill(t)
			server := m.model(options)

			steps := m.steps(
				booking("1", "ann", "My legs are long #seat|exit|0.7|#meal|vegan|0.69|", "exit"),
				booking("2", "bob", "No meat, ever #meal|VEGAN|0.9|No_meat,_ever"),
				booking("3", "cy", "Hello #seat|front|0.9|I_prefer_w#meal|fish|1|"),
				booking("4", "", "Hello"),
			)

			plan, err := pipelines.Check(t.Context(), m.Spec(steps), m.Config())
			if m.must(err); strings.Contains(fmt.Sprint(plan.Warnings), "no estimate") {
				t.Error(plan.Warnings)
			}

			m.drops(m.Run(steps), "low_confidence", "no_user", "unfit_value", "unverified_quote")
			m.has("user_id, trajectory_id, value, channel, status, confidence, quote, value_by.source", "profiles",
				"ann 1 exit habit stands",
				"ann 1 exit inferred stands 0.7 model",
				"bob 2 vegan "+quoted+" stands 0.9 No meat, ever model",
				"cy 3 nothing")

			if server.Count() != 3 {
				t.Errorf("%d requests, want one for each run with a user", server.Count())
			}

			for _, request := range server.Requests() {
				if strings.Contains(request.Body, "From a tool") {
					t.Error("the model was shown a tool's result")
				}
			}
		})
	}
}

func TestProfileErasure(t *testing.T) {
	m := newProfileMill(t)
	server := m.model("")

	monday := m.steps(
		booking("run-a1", "ann-77", "I prefer porthole"), booking("run-a2", "ann-77", "Nothing much"),
		booking("run-b1", "bob", "I prefer cockpit"), booking("run-b2", "bob", "I eat halal"))
	tuesday := m.steps(booking("run-a3", "ann-77", "I prefer galley"), booking("run-b3", "bob", "I prefer aisle"))

	m.Run(monday)
	m.Run(tuesday)
	m.confirm(m.Config(), "ann-77", "galley")
	m.confirm(m.Config(), "bob", "cockpit")

	ann := desk.Request{Dataset: "profiles", User: profile.User{ID: "ann-77"}}
	_, err := desk.Rollback(t.Context(), m.Config(), ann, 1)
	m.must(err)
	m.Run(tuesday)

	gone := []string{"ann-77", "run-a", "porthole", "galley", "run-b1", "cockpit"}
	if len(m.holding(gone...)) == 0 {
		t.Fatal("the search finds nothing before the erasure")
	}

	if report := m.erase("user_id = 'ann-77'"); report.Answers != 3 {
		t.Errorf("%d answers went with the user, want 3", report.Answers)
	}

	m.has("user_id, value", "profiles_decisions", "bob cockpit")

	if report := m.erase("trajectory_id = 'run-b1'"); report.Answers != 1 {
		t.Errorf("%d answers went with the run, want 1", report.Answers)
	}

	for _, rerun := range []string{"", monday, tuesday} {
		if rerun != "" {
			m.Run(rerun)
		}

		if paths := m.holding(gone...); paths != nil {
			t.Errorf("erased values are in %q", paths)
		}
	}

	m.has("user_id, value, status", "profiles", "bob aisle stands", "bob halal stands")

	if server.Count() != 6 {
		t.Errorf("%d requests, want only the first 6", server.Count())
	}
}

// The condition fits only the runs, so the profiles and the decision must be found by their lineage.
func TestProfileErasureByLineage(t *testing.T) {
	m := newProfileMill(t)

	const keep = "- {id: keep, uses: dataset, from: runs, with: {name: runs, mode: append}}\n"

	m.Run(m.steps(booking("1", "ann", "I prefer porthole"), booking("2", "ann", "I eat vegan")) + keep)
	m.Run(m.steps(booking("3", "ann", "I prefer aisle")) + keep)
	m.confirm(m.Config(), "ann", "porthole")
	m.erase("task_id = 'task-1'")

	if paths := m.holding("porthole"); paths != nil {
		t.Errorf("the value is in %q", paths)
	}

	m.has("value", "profiles", "aisle", "vegan")
	m.has("_id", "runs", "2", "3")
}

// beforeCommit does something once, after a run has been planned and before it publishes.
func beforeCommit(do func()) milltest.Option {
	once := sync.OnceFunc(do)

	return func(c *pipelines.Config) {
		c.Progress = func(p pipelines.Progress) {
			if p.Stages > 0 {
				once()
			}
		}
	}
}

func TestProfileRaces(t *testing.T) {
	tie := []map[string]any{booking("1", "ann", "I prefer aisle"), booking("2", "ann", "I prefer window")}
	later := booking("3", "ann", "I prefer exit")

	t.Run("a decision during a run", func(t *testing.T) {
		m := newProfileMill(t)
		m.Run(m.steps(tie...))
		m.Run(m.steps(later), beforeCommit(func() { m.confirm(m.Config(), "ann", "aisle") }))
		m.has("value, status, version", "profiles", "aisle stands 1", "exit conflict 3", "window rejected 1")
	})

	t.Run("a run during a decision", func(t *testing.T) {
		m := newProfileMill(t)
		m.Run(m.steps(tie...))

		decided := m.confirm(m.Config(beforeCommit(func() { m.Run(m.steps(later)) })), "ann", "aisle")

		want := profile.Outline{Value: "aisle", Channel: "explicit", Confirmed: true, Rivals: []string{"exit"}}
		if diff := cmp.Diff(want, decided.Profile.Entries[0].Outline()); diff != "" {
			t.Error(diff)
		}

		m.has("value, seen_version, version", "profiles_decisions", "aisle 1 3")
	})

	t.Run("the same decision twice", func(t *testing.T) {
		m := newProfileMill(t)
		m.Run(m.steps(tie...))
		m.confirm(m.Config(beforeCommit(func() { m.confirm(m.Config(), "ann", "aisle") })), "ann", "aisle")
		m.has("count(*)", "profiles_decisions", "1")
	})

	t.Run("two first runs", func(t *testing.T) {
		m := newProfileMill(t)
		m.Run(m.steps(later), beforeCommit(func() { m.Run(m.steps(tie[0])) }))
		m.has("value, status, version", "profiles", "aisle stands 1", "exit conflict 2")
	})
}

func TestProfileMistakes(t *testing.T) {
	m := newProfileMill(t)
	runs := m.JSONL([]any{booking("1", "ann", "Hello")})

	_, err := m.Try(fmt.Sprintf(`
- {uses: read_chats, with: {path: %q}}
- uses: profile
  with:
    trust_quotes: true
    settings: {key: input, value: input, at: input}
    preferences:
      a: {said: [{pattern: '('}, {pattern: 'x*', value: x}, {pattern: x}, {value: x}, {expr: output}]}
      b: {values: [one way, One_Way], said: {pattern: x, value: return}}
      c: {habit: tool_calls}
- {uses: dataset, with: {name: profiles}}
`, runs))

	for _, want := range []string{
		"missing closing )", "matches an empty text", "needs a group", "give either a pattern", `"output"`,
		"cannot be told from", `"return" is not a value`, "a habit is a plain value", "without a model",
		"must be a timestamp",
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("no %q in:\n%v", want, err)
		}
	}
}
