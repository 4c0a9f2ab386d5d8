package failure

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/blame"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// The first byte of a note for a round, which sorts the witnesses before the rows that wait for what they show. In the
// first round a witness is a run that did not fail, and in the second a task.
const (
	witness byte = iota
	suspect
)

// The first byte of what a row is told. The number of tasks follows toldRecurring.
const (
	toldTwin byte = iota
	toldRecurring
)

// summarize sends each run to those with the same conduct. A suspect's note is its place, and then, if it ended with an
// error, the hash of that error and its task.
func (a *attributor) summarize(ctx context.Context, in dag.PlacedBatch, out dag.Outbox) error {
	r, err := a.open(ctx, in.Rows())
	if err != nil {
		return err
	}

	for row := range in.Len() {
		t := r.At(row)

		switch r.status(row, t) {
		case notFailed:
			if conduct := (blame.Run{Trajectory: t}).Conduct(); conduct != nil {
				out.Send(conduct, []byte{witness})
			}
		case failed:
			if found := r.explain(row, t); found.Class == blame.Undetermined && !found.Incomplete {
				sendSuspect(out, in.Place(row), t, found.Error)
			}
		}
	}

	return nil
}

func sendSuspect(out dag.Outbox, place dag.Place, t *trajectory.Trajectory, mistake string) {
	note := place.Append([]byte{suspect})

	if mistake != "" {
		sum := sha256.Sum256(counted.Append(counted.Append(counted.Append(nil, t.TenantID), t.ModelVersion), mistake))
		note = append(append(note, sum[:]...), t.TaskID...)
	}

	// The runs whose conduct is not known share the empty key, which has no witness.
	out.Send(blame.Run{Trajectory: t}.Conduct(), note)
}

// compareTrials tells the failed runs that have a twin which did not fail, and sends the others on by their errors.
func compareTrials(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		for twinned := false; in.NextNote(); {
			note := in.Note()
			if note[0] == witness {
				twinned = true

				continue
			}

			place, rest := dag.ReadPlace(note[1:]), note[1+dag.PlaceBytes:]

			if twinned {
				out.Tell(place, []byte{toldTwin})
			} else if len(rest) > 0 {
				mistake, task := rest[:sha256.Size], rest[sha256.Size:]
				out.Send(mistake, place.Append([]byte{suspect}))
				out.Send(mistake, slices.Concat([]byte{witness}, task))
			}
		}
	}

	return nil
}

// countTasks tells the runs whose error was met in enough different tasks.
func (a *attributor) countTasks(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		// A run without a task sorts first, and so is not counted.
		var last []byte

		for tasks := 0; in.NextNote(); {
			switch note := in.Note(); {
			case note[0] == witness && !bytes.Equal(note[1:], last):
				last, tasks = append(last[:0], note[1:]...), tasks+1
			case note[0] == suspect && tasks >= a.minTasks:
				out.Tell(dag.ReadPlace(note[1:]), binary.BigEndian.AppendUint64([]byte{toldRecurring}, uint64(tasks)))
			}
		}
	}

	return nil
}
