package pipelines_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/pipelines"
)

// nights is a mill with a file of events in it, on a clock that moves only when all wait for it.
type nights struct {
	*milltest.Mill

	t      *testing.T
	events strings.Builder

	// meanwhile is what the module of that name does, in the middle of a run.
	meanwhile func()
}

// overNights runs a test whose clock starts at a moment.
func overNights(t *testing.T, start string, test func(*nights)) {
	t.Parallel()

	synctest.Test(t, func(t *testing.T) {
		n := &nights{t: t, meanwhile: func() {}}
		n.Mill = milltest.New(t, dag.Module{Name: "meanwhile", Options: func() dag.Options { return &interlude{n} }})

		n.waitUntil(start)
		n.happen("long-ago", "2000-01-01T00:00:00Z", "")
		test(n)
	})
}

type interlude struct{ nights *nights }

func (i *interlude) Plan(context.Context, dag.Planner) (dag.Shape, error) {
	return &dag.Map{Apply: func(_ context.Context, in dag.Batch) (arrow.RecordBatch, error) {
		i.nights.meanwhile()

		return in.Rows(), nil
	}}, nil
}

func (n *nights) must(err error) {
	n.t.Helper()

	if err != nil {
		n.t.Fatal(err)
	}
}

func (n *nights) expect(got []string, want ...string) {
	n.t.Helper()

	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		n.t.Fatalf("at %s (-want +got):\n%s", time.Now().UTC(), diff)
	}
}

// waitUntil takes a time in UTC.
func (n *nights) waitUntil(moment string) {
	then, err := time.Parse("2006-01-02 15:04", moment)
	n.must(err)
	time.Sleep(time.Until(then))
}

// happen adds an event to the file.
func (n *nights) happen(id, moment, text string) {
	fmt.Fprintf(&n.events, "{\"k\": %q, \"time\": %q, \"text\": %q}\n", id, moment, text)
	n.Write("events.jsonl", n.events.String())
}

// tear ends the file with half a record, until the next event.
func (n *nights) tear() { n.Write("events.jsonl", n.events.String()+`{"k": `) }

// spec writes a pipeline that appends its windows' events to a dataset of its own name, after any further steps.
func (n *nights) spec(name string, version int, schedule string, steps ...string) string {
	text := fmt.Sprintf("name: %s\nversion: %d\nschedule: {%s}\nparams: {file: events}\nsteps:\n"+
		"- {uses: read, with: {path: '%s/${file}.jsonl', id_column: k}}\n- {uses: window, with: {time: '\"time\"'}}\n",
		name, version, schedule, n.Dir)

	steps = append(steps, "{uses: dataset, with: {name: "+name+", mode: append}}")

	return n.Write(name+".yaml", text+"- "+strings.Join(steps, "\n- "))
}

const (
	daily      = `cron: "@daily"`
	refusesBad = `{uses: assert, with: {rows: "text <> 'bad'"}}`
	dedupsSeen = "{uses: dedup_exact, with: {text: text, seen: out}}"
)

func (n *nights) promote(spec string, to pipelines.VersionStatus) {
	n.t.Helper()

	_, err := pipelines.Promote(n.t.Context(), spec, n.Config(), pipelines.PromoteOptions{To: to})
	n.must(err)
}

func (n *nights) runWindow(spec, window string) {
	n.t.Helper()

	_, err := pipelines.Run(n.t.Context(), spec, n.Config(milltest.Window(window)))
	n.must(err)
}

// holds checks the ids in a dataset, in order.
func (n *nights) holds(dataset string, want ...string) {
	n.t.Helper()

	var got []string
	for _, row := range milltest.RowsAs[struct{ K string }](n.Mill, dataset) {
		got = append(got, row.K)
	}

	n.expect(got, want...)
}

// byDay spells each result as the day of the month on which its window starts, its reason and its status.
func byDay(results []pipelines.WindowResult) (lines []string) {
	for _, r := range results {
		lines = append(lines, fmt.Sprint(r.Window.From.Day(), " ", r.Reason, " ", r.Status))
	}

	return lines
}
