package failure

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/blame"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// The first byte of a note for a round, which sorts the evidence before the rows that wait for what it shows.
const (
	// twinNote, under a conduct, is a run that did not fail.
	twinNote byte = iota

	// harmlessNote, under an error, is a run that ended with it and did not fail. The first round only passes it on.
	harmlessNote

	// taskNote, under an error, is followed by the task of a run that failed with it.
	taskNote

	// suspectNote is followed by the place of an undetermined run, and in the first round by its error and task, if it
	// has an error.
	suspectNote
)

// The first byte of what a row is told. The number of tasks follows toldRecurring.
const (
	toldTwin byte = iota
	toldRecurring
)

// summarize sends each run to those with the same conduct.
func (a *attributor) summarize(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	r, err := a.open(ctx, in.Rows())
	if err != nil {
		return err
	}

	for row := range in.Len() {
		t := r.At(row)

		switch r.status(row, t) {
		case notFailed:
			a.sendWitness(out, blame.Run{Trajectory: t, Actions: action.Of(t)})
		case failed:
			if found := r.explain(row, t); found.Class == blame.Undetermined && !found.Incomplete {
				sendSuspect(out, in.Place(row), t, found.Error)
			}
		}
	}

	return nil
}

func (a *attributor) sendWitness(out dag.Outbox, run blame.Run) {
	if conduct := run.Conduct(); conduct != nil {
		out.Send(conduct, []byte{twinNote})
	}

	if mistake := run.LastError(a.patterns); mistake != "" {
		out.Send(errorKey(run.Trajectory, mistake), []byte{harmlessNote})
	}
}

func sendSuspect(out dag.Outbox, place dag.Place, t *trajectory.Trajectory, mistake string) {
	note := place.Append([]byte{suspectNote})
	if mistake != "" {
		note = slices.Concat(note, errorKey(t, mistake), []byte(t.TaskID))
	}

	// The runs whose conduct is not known share the empty key, which has no twin.
	out.Send(blame.Run{Trajectory: t}.Conduct(), note)
}

// errorKey keeps tenants apart, and models too: one model's mistakes prove nothing of another.
func errorKey(t *trajectory.Trajectory, mistake string) []byte {
	sum := sha256.Sum256(counted.Append(counted.Append(counted.Append(nil, t.TenantID), t.ModelVersion), mistake))

	return sum[:]
}

// compareTrials tells the failed runs that have a twin which did not fail, and sends the others on by their errors.
func compareTrials(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		for twinned := false; in.NextNote(); {
			switch note := in.Note(); {
			case note[0] == twinNote:
				twinned = true
			case note[0] == harmlessNote:
				out.Send(in.Key(), note)
			case twinned:
				out.Tell(dag.ReadPlace(note[1:]), []byte{toldTwin})
			case len(note) > 1+dag.PlaceBytes:
				suspect, rest := note[:1+dag.PlaceBytes], note[1+dag.PlaceBytes:]
				out.Send(rest[:sha256.Size], suspect)
				out.Send(rest[:sha256.Size], slices.Concat([]byte{taskNote}, rest[sha256.Size:]))
			}
		}
	}

	return nil
}

// countTasks tells the runs whose error was met in enough different tasks, and more often in failures than not.
func (a *attributor) countTasks(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		var (
			harmless, harmful, tasks int

			// last starts as no task, which sorts first and so is not counted.
			last []byte
		)

		for in.NextNote() {
			switch note := in.Note(); {
			case note[0] == harmlessNote:
				harmless++
			case note[0] == taskNote:
				if harmful++; !bytes.Equal(note[1:], last) {
					last, tasks = append(last[:0], note[1:]...), tasks+1
				}
			case tasks >= a.minTasks && harmful > harmless:
				out.Tell(dag.ReadPlace(note[1:]), binary.BigEndian.AppendUint64([]byte{toldRecurring}, uint64(tasks)))
			}
		}
	}

	return nil
}
