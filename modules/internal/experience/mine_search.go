package experience

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/mine"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// patternSearch finds the candidates, and leaves of each run only its shares in them. The runs stay on disk meanwhile.
type patternSearch struct {
	miner  *mine.Miner
	limits mine.Limits
}

func (s *patternSearch) shape() *dag.Select {
	return &dag.Select{
		Schema: shareTable.Schema(), Reads: append(mine.Columns(), trajectory.IDColumn, dag.ID),
		Summarize: s.look,
		Rounds: []dag.Round{
			{Name: "count", Decide: s.count}, {Name: "sift", Decide: siftFindings}, {Name: "gather", Decide: gatherShares},
		},
		Apply: keepShares,
	}
}

// look sends each sighting to its key, after its task and its run's place, so that those of a task come in a row.
func (s *patternSearch) look(_ context.Context, in dag.PlacedBatch, out dag.Outbox) (err error) {
	runs := trajectory.NewReader(in.Rows(), mine.Columns()...)

	for row := 0; row < in.Len() && err == nil; row++ {
		whole := s.miner.Look(runs.At(row), func(key mine.Key, seen *mine.Sighting) {
			body, failure := json.Marshal(seen)
			if failure != nil {
				err = failure
			}

			out.Send(key.Append(nil), append(in.Place(row).Append(counted.Append(nil, seen.Task)), body...))
		})
		if !whole {
			in.Warn(fmt.Sprintf("only the first %d steps of a run are searched for workflows", mine.MostSteps))
		}
	}

	return err
}

// The notes that go to a tenant start with one of these, so that the counts of what was tried come first.
const (
	triedNote byte = iota
	findingNote
)

// count sends the findings of each key to their tenant, with the places of the runs behind them.
func (s *patternSearch) count(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		key := mine.ReadKey(in.Key())
		tally, places := mine.NewTally(key, s.limits), []byte(nil)

		for in.NextNote() {
			_, rest := counted.Cut(in.Note())
			places = append(places, rest[:dag.PlaceBytes]...)

			var seen mine.Sighting
			if err := json.Unmarshal(rest[dag.PlaceBytes:], &seen); err != nil {
				return err
			}

			tally.Add(&seen)
		}

		found, tried := tally.Findings()
		if tried > 0 {
			out.Send([]byte(key.Tenant), append([]byte{triedNote}, make([]byte, tried)...))
		}

		for _, finding := range found {
			body, err := json.Marshal(finding)
			if err != nil {
				return err
			}

			out.Send([]byte(key.Tenant), append(counted.Append([]byte{findingNote}, string(body)), places...))
		}
	}

	return nil
}

// siftFindings gives each run a share in each candidate that it is behind. Only the first carries the candidate.
func siftFindings(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		for tried := 0; in.NextNote(); {
			sort, note := in.Note()[0], in.Note()[1:]
			if sort == triedNote {
				tried += len(note)

				continue
			}

			if err := siftFinding(note, tried, out); err != nil {
				return err
			}
		}
	}

	return nil
}

func siftFinding(note []byte, tried int, out dag.Outbox) error {
	var finding mine.Finding

	body, places := counted.Cut(note)
	if err := json.Unmarshal([]byte(body), &finding); err != nil {
		return err
	}

	candidate, sound := mine.Sift(finding, tried)
	if !sound {
		return nil
	}

	carried, err := json.Marshal(candidate)

	for place := range slices.Chunk(places, dag.PlaceBytes) {
		out.Send(place, counted.Append(counted.Append(nil, candidate.ID), string(carried)))
		carried = nil
	}

	return err
}

func gatherShares(_ context.Context, in dag.Inbox, out dag.Outbox) error {
	for in.NextKey() {
		var shares []byte
		for in.NextNote() {
			shares = append(shares, in.Note()...)
		}

		out.Tell(dag.ReadPlace(in.Key()), shares)
	}

	return nil
}

func keepShares(_ context.Context, in dag.PlacedBatch) (arrow.RecordBatch, error) {
	runs := trajectory.NewReader(in.Rows(), append(mine.WitnessColumns(), trajectory.IDColumn, trajectory.TenantColumn)...)
	out := array.NewRecordBuilder(memory.DefaultAllocator, shareTable.Schema())

	for row := range in.Len() {
		run := runs.At(row)
		holder := shareRow{id: in.ID(row), trajectory: run.ID, Witness: mine.WitnessOf(run)}

		for note := in.Note(row); len(note) > 0; {
			var s share

			s.asset, note = counted.Cut(note)
			s.carried, note = counted.Cut(note)
			holder.shares = append(holder.shares, s)
		}

		switch shareTable.Append(out, &holder); {
		case len(holder.shares) > 0:
		case redact.Marked(run.TenantID):
			in.Drop(row, redactedTenant())
		case holder.Verdict == mine.Unverified:
			in.Drop(row, dag.Drop{Reason: "unverified", Detail: "no verifier, person or business system gave its outcome"})
		default:
			in.Drop(row, dag.Drop{Reason: "no_pattern"})
		}
	}

	return out.NewRecordBatch(), nil
}

func redactedTenant() dag.Drop {
	return dag.Drop{Reason: "redacted_tenant", Detail: "its tenant_id was redacted, so it could be any tenant's"}
}
