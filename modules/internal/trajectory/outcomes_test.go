package trajectory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

// joining returns steps that join a ledger to chats, both given as the insides of JSON objects.
func joining(mill *milltest.Mill, chats, ledger []string) string {
	lines := func(rows []string, more string) (text string) {
		for _, row := range rows {
			text += "{" + row + more + "}\n"
		}

		return text
	}

	return fmt.Sprintf(`
		- {id: ledger, uses: read, with: {path: %q}}
		- {uses: read_chats, with: {path: %q}}
		- {uses: outcomes, with: {ledger: ledger}}
		- {uses: dataset, with: {name: out}}`,
		mill.Write("ledger.jsonl", lines(ledger, "")),
		mill.Write("chats.jsonl", lines(chats, `,"messages":[{"role":"user","content":"q"}]`)))
}

func says(outcome, source, ids string) string {
	return fmt.Sprintf(`"outcome":%q,"outcome_source":%q,%s`, outcome, source, ids)
}

func TestOutcomes(t *testing.T) {
	const run1, run2, run3 = `"task_run_id":1`, `"task_run_id":2`, `"task_run_id":3`

	const inA, inB = `,"tenant_id":"a"`, `,"tenant_id":"b"`

	for name, c := range map[string]struct {
		chats, ledger, want []string
		warning             string
	}{
		"rank, then the last entry": {
			chats: []string{run1, run2, run3},
			ledger: []string{
				says("failed", "business_system", run1), says("accepted", "human", run1),
				says("failed", "human", run2), says("Accepted", "HUMAN", run2), says("expired", "model", run2), run2,
			},
			want: []string{"failed business_system", "accepted human", "unknown"},
		},
		"what a trajectory has is an earlier entry": {
			chats:  []string{says("failed", "human", run1), says("failed", "verifier", run2)},
			ledger: []string{says("accepted", "verifier", run1), says("accepted", "verifier", `"task_run_id":2.0`)},
			want:   []string{"failed human", "accepted verifier"},
		},
		"tenants": {
			chats:  []string{run1 + `,"tenant_id":"a"`, run1 + `,"tenant_id":"b"`, run1},
			ledger: []string{says("accepted", "human", run1+`,"tenant_id":"a"`)},
			want:   []string{"accepted human", "unknown", "unknown"},
		},
		"an entry without a tenant, where one tenant has its id": {
			chats: []string{says("accepted", "verifier", run1+inA), run2 + inA, `"task_id":"x"` + inB},
			ledger: []string{
				says("failed", "human", run1), says("accepted", "human", run2+inA), says("expired", "human", `"task_id":"x"`),
			},
			want: []string{"failed human", "accepted human", "expired human"},
		},
		"an entry without a tenant, where several have its id": {
			chats:   []string{run1 + inA, run1 + inB},
			ledger:  []string{says("failed", "model", run1+inA), says("accepted", "human", run1)},
			want:    []string{"failed model", "unknown"},
			warning: `"ledger.jsonl:2", went unused: they have no tenant_id`,
		},
		"a ledger without tenants": {
			chats:   []string{run1 + inA, run1 + inB},
			ledger:  []string{says("failed", "human", run1)},
			want:    []string{"failed human", "failed human"},
			warning: "matched runs of several tenants",
		},
		"some entries match nothing": {
			chats: []string{run1 + inA, run2 + inA},
			ledger: []string{
				says("failed", "human", run1), says("failed", "human", run2+inB), says("failed", "human", run3), run3,
			},
			want:    []string{"failed human", "unknown"},
			warning: `2 of the entries of the ledger "ledger", such as row "ledger.jsonl:2", matched no trajectory`,
		},
		"a task only if it has one run": {
			chats:   []string{`"task_id":"x",` + run1, `"task_id":"x",` + run2, `"task_id":"y",` + run3, `"user_id":1`},
			ledger:  []string{says("accepted", "human", `"task_id":"x"`), says("failed", "human", `"task_id":"y"`)},
			want:    []string{"unknown", "unknown", "failed human", "unknown"},
			warning: "several runs",
		},
		"runs that only the ledger knows": {
			chats: []string{`"task_id":"x"`, `"task_id":"y"`, `"task_id":"z","task_run_id":9`},
			ledger: []string{
				says("accepted", "human", `"task_id":"x",`+run1), says("failed", "human", `"task_id":"x",`+run2),
				says("accepted", "human", `"task_id":"y",`+run3), says("accepted", "human", `"task_id":"z","task_run_id":4`),
			},
			want:    []string{"unknown", "accepted human", "unknown"},
			warning: "several runs",
		},
		"no match": {
			[]string{run1}, []string{says("failed", "human", run2)}, []string{"unknown"}, "matched no trajectory",
		},
		"an empty ledger": {[]string{run1}, nil, []string{"unknown"}, "has no entry"},
	} {
		t.Run(name, func(t *testing.T) {
			mill := milltest.New(t)
			run := mill.Run(joining(mill, c.chats, c.ledger))

			equal(t, column(mill, "SELECT concat_ws(' ', outcome, outcome_source) v FROM out"), c.want)

			if (len(run.Warnings) > 0) != (c.warning != "") || !strings.Contains(fmt.Sprint(run.Warnings), c.warning) {
				t.Errorf("got the warnings %v", run.Warnings)
			}
		})
	}
}

func TestOutcomesRefusesALedgerThatItDoesNotUnderstand(t *testing.T) {
	for entry, want := range map[string]string{
		says("private", "human", `"task_id":1`):  `row ledger.jsonl:1 of the ledger "ledger": outcome is none of`,
		says("failed", "private", `"task_id":1`): "outcome_source is none of",
		says("failed", "human", `"ticket":1`):    "needs a column task_run_id or task_id",
		`"outcome":"failed","task_id":1`:         `no column "outcome_source"`,
	} {
		mill := milltest.New(t)

		_, err := mill.Try(joining(mill, []string{`"task_id":1`}, []string{entry}))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "private") {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}
