package experience_test

import (
	"database/sql"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/synthetic"
)

// deskOf returns the sample's runs as a tenant's, with ids that do not depend on their order.
func deskOf(tenant string) (lines []string) {
	for line := range strings.Lines(string(synthetic.Desk())) {
		lines = append(lines, fmt.Sprintf(`{"k":"%s-%d","tenant_id":%[1]q,%[3]s`, tenant, len(lines), line[1:]))
	}

	return lines
}

func mineSteps(m *milltest.Mill, lines []string) string {
	return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k}}\n- {uses: mine}\n"+
		"- {uses: dataset, with: {name: out}}", m.Write("runs.jsonl", strings.Join(lines, "")))
}

func TestMineKeepsTenantsApartInAnyOrder(t *testing.T) {
	t.Parallel()

	// The third tenant has too few runs of its own, and one of them has only the model's word.
	lines := slices.Concat(deskOf("a"), deskOf("b"), deskOf("c")[:2])
	lines[121] = strings.Replace(lines[121], `"reward":1`, `"outcome":"accepted","outcome_source":"model"`, 1)

	m, other := milltest.New(t), milltest.New(t)
	run := m.Run(mineSteps(m, lines), milltest.Threads(1))

	slices.Reverse(lines)
	other.Run(mineSteps(other, lines), milltest.Threads(4))

	const all = "SELECT * FROM out ORDER BY asset_id"
	if diff := cmp.Diff(m.SQL(all), other.SQL(all)); diff != "" {
		t.Error(diff)
	}

	got := fmt.Sprint(m.SQL(`SELECT tenant_id, count(DISTINCT kind) AS kinds, count(DISTINCT id) AS runs,
		bool_and(starts_with(id, tenant_id)) AS own FROM out, unnest(trajectory_ids) AS u(id) GROUP BY 1 ORDER BY 1`))
	if want := "[map[kinds:5 own:true runs:60 tenant_id:a] map[kinds:5 own:true runs:60 tenant_id:b]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	step := run.Steps[1]
	if got := fmt.Sprint(step.Merged, step.Made, step.DropReasons); got != "120 12 map[no_pattern:1 unverified:1]" {
		t.Errorf("the runs are accounted for as %s", got)
	}
}

// In each query # is a digit. Each has one parameter, which takes the value beside it.
func TestMinedTemplatesGiveTheirSourcesRowsInDuckDB(t *testing.T) {
	t.Parallel()

	const table = `CREATE TABLE t AS SELECT i AS n, 'it''s ' || i AS s, DATE '2026-01-01' + i::INT AS d, [i, 2 * i, 9] AS l
		FROM range(9) AS r(i)`

	cases := [][2]string{
		{"SELECT n AS q0 FROM t WHERE s = 'it''s #' -- #", "it's #"},
		{"SELECT n AS q1 FROM t WHERE d > DATE '2026-01-0#' ORDER BY 1 DESC", "2026-01-0#"},
		{"SELECT n AS q2 FROM t WHERE d <= '2026-01-0#'::date", "2026-01-0#"},
		{"SELECT n -# AS q3 FROM t WHERE n BETWEEN # AND 7", "#"},
		{"SELECT n AS q4 FROM t WHERE -n IN (-#)", "-#"},
		{"SELECT l[#] AS q5 FROM t ORDER BY n LIMIT #", "#"},
		{"WITH a AS (SELECT n % # AS m FROM t) SELECT m, count(*) AS q6 FROM a GROUP BY 1", "#"},
		{"SELECT CASE WHEN s LIKE '%#' THEN 'a' ELSE 'b' END AS q7 FROM t WHERE n > 0", "%#"},
	}

	var lines []string

	for _, digit := range []string{"1", "2", "3"} {
		for _, c := range cases {
			lines = append(lines, fmt.Sprintf(`{"k":"%d","task_id":%q,"reward":1,"messages":[{"role":"user","content":"Go"},`+
				`{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"mcp__db__query","input":{"sql":%q}}]},`+
				`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"rows"}]}]}`+"\n",
				len(lines), digit, strings.ReplaceAll(c[0], "#", digit)))
		}
	}

	m := milltest.New(t)
	m.Run(mineSteps(m, lines))

	templates := m.SQL(`SELECT content FROM out WHERE kind = 'sql' ORDER BY regexp_extract(content, 'q\d')`)
	if len(templates) != len(cases) {
		t.Fatalf("got the templates %v", templates)
	}

	db, err := sql.Open("duckdb", "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	if _, err := db.ExecContext(t.Context(), table); err != nil {
		t.Fatal(err)
	}

	rowsOf := func(query string, values ...any) (rows string) {
		all := "SELECT list(r ORDER BY r)::TEXT FROM (\n" + strings.TrimRight(query, ";\n") + "\n) AS r"
		if err := db.QueryRowContext(t.Context(), all, values...).Scan(&rows); err != nil {
			t.Errorf("%s: %v", query, err)
		}

		return rows
	}

	for i, c := range cases {
		template := regexp.MustCompile(`([^:]):\w+`).ReplaceAllString(fmt.Sprint(templates[i]["content"]), "$1$$1")
		text := strings.ReplaceAll(c[1], "#", "2")

		var value any = text
		if number, err := strconv.Atoi(text); err == nil {
			value = number
		}

		if got, want := rowsOf(template, value), rowsOf(strings.ReplaceAll(c[0], "#", "2")); got != want {
			t.Errorf("%s\ngives %s, want %s", template, got, want)
		}
	}
}

func TestTenantsThatRedactionMadeAlikeAreNotPooled(t *testing.T) {
	t.Parallel()

	m := milltest.New(t)
	lines := slices.Concat(deskOf("a")[:30], deskOf("b")[30:])
	text := strings.NewReplacer(`"tenant_id":"a"`, `"tenant_id":"a@a.com"`, `"tenant_id":"b"`, `"tenant_id":"b@b.com"`).
		Replace(strings.Join(lines, ""))

	run := m.Run(fmt.Sprintf(`- {uses: read_chats, with: {path: %q, redact: {pii: [email]}}}
- {uses: skill_curriculum, with: {name: stages, had: "'refunds'"}}
- {uses: mine}
- {uses: dataset, with: {name: out}}
- {uses: cases, from: read_chats}
- {uses: dataset, with: {name: memory}}`, m.Write("runs.jsonl", text)))

	got := fmt.Sprint(m.Rows("stages"), m.Rows("out"), m.Rows("memory"), run.DropReasons)
	if got != "[] [] [] map[redacted_tenant:120]" {
		t.Error(got)
	}
}
