// Package pgload upserts trajectories, with their steps and tool calls, into the tables of a PostgreSQL schema.
//
// Rows are first copied into temporary tables. Writers then take turns, under one advisory lock for each schema, so
// they cannot deadlock over rows or race to make the tables.
package pgload

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/postgres"
)

// Load is one run's trajectories, and where they go.
type Load struct {
	Schema string
	Origin

	// Prune removes all of the pipeline's earlier trajectories of the dataset that are not among these. Otherwise that
	// is done only for the windows inside this one.
	Prune bool

	// Columns describes the rows, and Scan visits the named columns of them in order.
	Columns *arrow.Schema
	Scan    func(ctx context.Context, names []string, visit func(arrow.RecordBatch) error) error

	// Standing is asked when it is this writer's turn. It gives the dataset's latest version, and says whether another
	// run has replaced the window.
	Standing func(ctx context.Context) (latest int, replaced bool, err error)
}

// Origin says where trajectories came from. Without a window, From and To are zero.
type Origin struct {
	Dataset  string
	Version  int
	Pipeline string
	From, To time.Time
}

// values are the parameters $1 to $5 of the statements that merge.
func (o Origin) values() []string {
	values := []string{o.Dataset, strconv.Itoa(o.Version), o.Pipeline, "", ""}
	if !o.To.IsZero() {
		values[3], values[4] = o.From.UTC().Format(time.RFC3339Nano), o.To.UTC().Format(time.RFC3339Nano)
	}

	return values
}

// Report counts what the user should hear of.
type Report struct {
	// Altered rows, of any table, had a character that PostgreSQL cannot store.
	Altered int64

	// Repeated trajectories gave way to a later one of the same id, and Outdated ones to those of a newer version.
	Repeated, Outdated int64

	// Moved trajectories were there already, from another dataset, pipeline or window.
	Moved int64

	// Superseded says that nothing was written, as a later run has replaced all of the rows.
	Superseded bool
}

// Run writes everything in one transaction.
func (l *Load) Run(ctx context.Context, server *postgres.Server) (report Report, err error) {
	const deadlock, mostTries = "40P01", 3

	for try := 1; ; try++ {
		err = server.Transact(ctx, postgres.Writer, func(ctx context.Context, tx postgres.Tx) (err error) {
			report, err = l.write(ctx, tx)

			return err
		})

		// Another program takes no turns, and so can still deadlock with this one.
		if refusal, ok := errors.AsType[*postgres.Refusal](err); !ok || refusal.Code != deadlock || try == mostTries {
			return report, err
		}
	}
}

func (l *Load) write(ctx context.Context, tx postgres.Tx) (report Report, err error) {
	for _, t := range allTables {
		altered, err := l.stage(ctx, tx, t)
		if err != nil {
			return report, err
		}

		report.Altered += altered
	}

	turn := fnv.New64a()
	turn.Write([]byte("rowmill " + l.Schema))

	if _, err := tx.Texts(ctx, "SELECT pg_advisory_xact_lock($1)", fmt.Sprint(int64(turn.Sum64()))); err != nil {
		return report, err
	}

	latest, replaced, err := l.Standing(ctx)
	if err != nil {
		return report, fmt.Errorf("reading the lake: %v", err) //nolint:errorlint // it must not pass for the server's
	}

	if replaced || l.Prune && latest > l.Version {
		return Report{Superseded: true}, nil
	}

	if err := ensureTables(ctx, tx, l.Schema); err != nil {
		return report, err
	}

	m := &merge{tx: tx, schema: postgres.Ident(l.Schema), values: append(l.values(), strconv.Itoa(latest))}

	err = m.run(ctx, l.Prune, &report)

	return report, err
}
