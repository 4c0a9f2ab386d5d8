package freeze_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
)

type mill struct {
	*milltest.Mill

	t *testing.T
}

func newMill(t *testing.T) mill {
	t.Parallel()

	return mill{milltest.New(t), t}
}

// publish makes a dataset of some lines of JSON.
func (m mill) publish(name, purpose string, lines ...string) {
	m.t.Helper()
	m.Run(fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {name: %s, purpose: %s}}",
		m.Write(name+".jsonl", strings.Join(lines, "\n")), name, purpose))
}

// freezes tries to freeze a version, and checks the reasons against that, each as its rule and the numbers of its rows.
func (m mill) freezes(ref string, options freeze.Options, unless ...string) *freeze.Report {
	m.t.Helper()

	past := m.History()

	report, err := freeze.Version(m.t.Context(), past.Lake, past.Catalog, ref, options)
	if report == nil || errors.Is(err, lake.ErrRefused) != (len(report.Reasons) > 0) {
		m.t.Fatalf("%s: got %+v, %v", ref, report, err)
	}

	m.finds(ref, report.Reasons, unless...)

	now, err := m.History().Catalog.Describe(m.t.Context(), ref)
	if err != nil || (now.Status == lake.Frozen) != (len(unless) == 0) {
		m.t.Errorf("%s is now %+v, %v", ref, now, err)
	}

	return report
}

func (m mill) finds(ref string, findings []freeze.Finding, want ...string) {
	m.t.Helper()

	var got []string

	for _, finding := range findings {
		text := []byte(finding.Rule)
		for _, row := range finding.Rows {
			text = fmt.Append(text, " ", row.Number)
		}

		got = append(got, string(text))
	}

	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		m.t.Errorf("%s (-want +got):\n%s\n%+v", ref, diff, findings)
	}
}

func (m mill) retire(ref string) {
	m.t.Helper()

	past := m.History()
	if _, err := freeze.Retire(m.t.Context(), past.Lake, past.Catalog, ref, ""); err != nil {
		m.t.Fatal(err)
	}
}

var strictly freeze.Options

func TestPartialDataNeedsLeaveAndTheLogSaysSo(t *testing.T) {
	m := newMill(t)
	m.publish("torn", "candidate", `{"n": 1}`, `{"n": `)
	m.Run("- {uses: read, with: {dataset: torn}}\n- {uses: dataset, with: {name: heir}}")

	m.freezes("torn", strictly, "partial")
	m.freezes("heir", strictly, "partial")

	mark := m.freezes("torn", freeze.Options{AllowPartial: true, Note: "good enough"}).Marked(lake.Frozen)
	if mark.By == "" || mark.At.IsZero() || !strings.HasPrefix(mark.Note, "good enough; --allow-partial, although") {
		t.Errorf("the mark is %+v", mark)
	}

	if m.freezes("torn", strictly).Changed {
		t.Error("it was frozen twice")
	}
}

func TestAFrozenVersionOutlivesLaterRunsAndRetiringIsFinal(t *testing.T) {
	m := newMill(t)
	m.publish("out", "candidate", `{"n": 1}`)
	m.freezes("out", strictly)
	m.publish("out", "candidate", `{"n": 2}`)

	first, second := m.Version("out@1"), m.Version("out@2")
	if first.Status != lake.Frozen || second.Status != lake.Draft {
		t.Errorf("the versions are %s and %s", first.Status, second.Status)
	}

	m.retire("out@1")
	m.freezes("out@1", strictly, "final_status")

	run := m.Run("- {uses: read, with: {dataset: out@1}}\n- {uses: dataset, with: {name: copy}}")
	if !strings.Contains(strings.Join(run.Warnings, ""), "out@1 was retired") {
		t.Errorf("the warnings are %q", run.Warnings)
	}
}

func TestADamagedVersionIsNotFrozen(t *testing.T) {
	m := newMill(t)
	m.publish("out", "candidate", `{"n": 1}`)
	m.Write(filepath.Join("lake", m.Version("out").Shards()[0].Path), "torn")
	m.freezes("out", freeze.Options{AllowPartial: true, AllowSuspected: true, AllowUnchecked: true}, "damaged")
}

func TestPurposesAreKeptApart(t *testing.T) {
	m := newMill(t)
	m.publish("gold", "golden", item("1", `"input": "Why?"`))

	for steps, want := range map[string]string{
		"{name: taught, purpose: training}": "whose purpose is golden",
		"{name: gold}":                      "golden",
	} {
		_, err := m.Try("- {uses: read, with: {dataset: gold}}\n- {uses: dataset, with: " + steps + "}")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", steps, err)
		}
	}
}
