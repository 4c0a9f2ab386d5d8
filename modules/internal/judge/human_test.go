package judge_test

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestRowsAreDrawnByRisk(t *testing.T) {
	t.Parallel()

	mill := milltest.New(t)
	rates := map[any]float64{"high": 1, "Critical": 1, "medium": 0.1, "low": 0.01, "odd": 1, nil: 1}

	var rows []record

	for risk := range rates {
		for n := range 300 {
			rows = append(rows, record{"k": fmt.Sprint(risk, n), "risk": risk, "output": "x"})
		}
	}

	files := []string{file(mill, "person", "human", ""), file(mill, "rule", "code", "checks: [{expr: 'true'}]")}
	run := mill.Run(mill.Around(rows, "- {uses: evaluate, with: {seed: 5, evaluators: "+jsonOf(files)+"}}"))

	warns(t, run, "wait for a review by person")
	warns(t, run, "the risk of some rows is not known")

	got := out(mill)

	for _, r := range rows {
		sum, want := sha256.Sum256(fmt.Append(nil, "review:5:", r["k"])), "pass"
		if float64(binary.BigEndian.Uint64(sum[:]))/(1<<64) < rates[r["risk"]] {
			want = "undeterminable"
		}

		its := got[r["k"].(string)]
		if its.Verdict != want || its.Evaluations[len(its.Evaluations)-1].Pending != (want != "pass") {
			t.Fatalf("%+v is not %s", its, want)
		}
	}
}

func TestADecisionCountsForWhatWasReviewed(t *testing.T) {
	t.Parallel()

	var (
		mill   = milltest.New(t)
		rule   = file(mill, "rule", "code", "checks: [{expr: ok}]")
		style  = file(mill, "style", "code", "layer: quality\nchecks: [{expr: nice}]")
		person = file(mill, "person", "human", "risk: level\nrates: {low: 0}")

		rows      = map[string]record{}
		decisions []record
	)

	for id := range strings.FieldsSeq("kept saved corrected disputed changed broken open undrawn") {
		rows[id] = record{"k": id, "output": "answer " + id, "ok": true, "nice": id != "saved", "level": "high"}
	}

	try := func() error {
		var list []record
		for _, r := range rows {
			list = append(list, r)
		}

		reviews, option := "", ""
		if decisions != nil {
			reviews = fmt.Sprintf("- {id: raw, uses: read, with: {path: %q}}\n- {id: decided, uses: extend, with: "+
				"{columns: {reviewed_at: 'day::TIMESTAMPTZ'}}}\n", mill.JSONL(decisions))
			option = ", reviews: decided"
		}

		_, err := mill.Try(reviews + mill.Around(list,
			"- {uses: evaluate, with: {evaluators: "+jsonOf([]string{rule, style, person})+option+"}}"))

		return err
	}

	if err := try(); err != nil {
		t.Fatal(err)
	}

	queue := out(mill)

	for _, line := range []string{
		"kept PASS 1", "saved pass 1", "corrected pass 2", "corrected fail 1", "disputed fail 1", "disputed pass 1",
		"changed pass 1", "broken pass 1", "undrawn fail 1",
	} {
		words := strings.Fields(line)
		decisions = append(decisions, record{
			"row_id": words[0], "evaluator": "person", "content_sha256": queue[words[0]].Evaluations[2].Content,
			"verdict": words[1], "reviewer": "support-lead", "day": "2026-01-0" + words[2],
		})
	}

	rows["changed"]["output"], rows["broken"]["ok"], rows["undrawn"]["level"] = "another answer", false, "low"

	verdicts := func() map[string]string {
		if err := try(); err != nil {
			t.Fatal(err)
		}

		all := map[string]string{}
		for id, r := range out(mill) {
			all[id] = strings.TrimSpace(r.Verdict + " " + r.Evaluations[len(r.Evaluations)-1].By)
		}

		return all
	}

	want := map[string]string{
		"kept": "pass support-lead", "saved": "pass support-lead", "corrected": "pass support-lead",
		"disputed": "fail support-lead", "undrawn": "fail support-lead",
		"changed": "undeterminable", "open": "undeterminable", "broken": "fail",
	}
	if diff := cmp.Diff(want, verdicts()); diff != "" {
		t.Error(diff)
	}

	file(mill, "person", "human", "risk: level\nprompt: Be stricter.")

	if got := verdicts()["kept"]; got != "undeterminable" {
		t.Errorf("under other instructions, a reviewed row is %q", got)
	}

	decisions[0]["verdict"] = "fine"

	if err := try(); err == nil || !strings.Contains(err.Error(), ":1 has a verdict that is none of") {
		t.Errorf("an unknown verdict gives %v", err)
	}
}
