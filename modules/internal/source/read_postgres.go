package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/pgread"
	"github.com/rowmill/rowmill/internal/postgres"
	"github.com/rowmill/rowmill/specs"
)

// ReadPostgres returns the module that reads a query or a table from PostgreSQL.
func ReadPostgres() dag.Module {
	return dag.Module{
		Name:    "read_postgres",
		Summary: "Reads a table or a query from PostgreSQL, such as the ledger of `outcomes`.",
		Doc: "Every run reads afresh, in one read-only transaction, and reuses earlier work if the rows are the same. " +
			"Without an `ORDER BY`, rows are sorted by `id_column`, then by a table's primary key, then by all columns.\n\n" +
			"If the server cannot be reached, the run is partial: steps that take these rows are skipped, and " +
			"`outcomes` sets every outcome to `unknown`. [PostgreSQL](postgres.md) has the types and the rest.",
		Example: "query: SELECT task_run_id, outcome, outcome_source FROM ledger WHERE team = $1 ORDER BY decided_at, id\n" +
			"parameters: [support]",
		Inputs:  dag.None,
		Options: func() dag.Options { return &postgresOptions{Timeout: specs.Duration(postgres.UsualTimeout)} },
	}
}

type postgresOptions struct {
	Table      string       `spec:"table" doc:"A table or view to read whole, spelled as in SQL."`
	Query      string       `spec:"query" doc:"A query in PostgreSQL's SQL, in place of table."`
	Parameters []string     `spec:"parameters" doc:"The values of $1, $2 and so on. They are never read as SQL."`
	IDColumn   specs.Column `spec:"id_column" doc:"The column that gives _id. By default it is TABLE:ROW or query:ROW."`

	postgres.Options

	Timeout specs.Duration `spec:"timeout" doc:"For how long the server may be silent."`
}

func (o *postgresOptions) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	var source *dag.Source

	server, err := o.Server(time.Duration(o.Timeout))

	switch {
	case (o.Table == "") == (o.Query == ""):
		err = &postgres.Mistake{Option: "query", Message: "read_postgres needs either `table` or `query`"}
	case o.Table != "" && len(o.Parameters) > 0:
		err = &postgres.Mistake{Option: "parameters", Message: "`parameters` go with `query`, not with `table`"}
	case err == nil:
		err = server.Transact(ctx, postgres.Reader, func(ctx context.Context, tx postgres.Tx) (err error) {
			source, err = o.snapshot(ctx, p, tx)

			return err
		})
	}

	switch mistake, mistaken := errors.AsType[*postgres.Mistake](err); {
	case errors.Is(err, postgres.ErrUnreachable), mistaken && mistake.Unset && p.Checking():
		if p.Checking() {
			p.Warn(fmt.Sprintf("its columns are not checked: %v", err))
		}

		return &dag.Outage{Cause: err.Error()}, nil
	case mistaken:
		p.Errorf(mistake.Option, "%v", mistake)

		return nil, nil
	default:
		return source, err
	}
}

func (o *postgresOptions) prepare(ctx context.Context, tx postgres.Tx) (*pgread.Query, error) {
	if o.Table != "" {
		return pgread.PrepareTable(ctx, tx, o.Table)
	}

	return pgread.Prepare(ctx, tx, o.Query, o.Parameters)
}

func (o *postgresOptions) snapshot(ctx context.Context, p dag.Planner, tx postgres.Tx) (*dag.Source, error) {
	query, err := o.prepare(ctx, tx)
	if err != nil {
		return nil, err
	}

	ids, ok := chooseIDs(p, query.Schema, o.IDColumn)
	if !ok {
		return nil, nil
	}

	for _, warning := range ids.warnings() {
		p.Warn(warning)
	}

	source := &dag.Source{Schema: ids.schema, GivenIDs: query.Schema.HasField(ids.column), IDColumn: o.IDColumn.Name}
	if p.Checking() {
		return source, nil
	}

	pieces, err := query.Snapshot(ctx, p.TempDir(), ids.column)

	for _, piece := range pieces {
		source.Splits = append(source.Splits, dag.Split{
			Fingerprint: fmt.Sprintf("%x %d", piece.SHA256, piece.Before),
			Bytes:       piece.Bytes,
			Read:        func(_ context.Context, out dag.Feed) error { return o.read(piece, ids, out) },
		})
	}

	return source, err
}

func (o *postgresOptions) read(piece pgread.Piece, ids identity, out dag.Feed) error {
	before := piece.Before

	return piece.Read(func(rows arrow.RecordBatch) error {
		given := ids.fromColumn(rows, func(id []byte, row int) []byte {
			return fmt.Appendf(id, "%s:%d", cmp.Or(o.Table, "query"), before+int64(row)+1)
		})
		before += rows.NumRows()

		return out.Emit(ids.attach(given, rows))
	})
}
