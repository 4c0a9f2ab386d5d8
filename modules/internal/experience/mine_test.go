package experience_test

import (
	"fmt"
	"slices"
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
