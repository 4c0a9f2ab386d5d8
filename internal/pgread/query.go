// Package pgread takes a snapshot of a PostgreSQL query's rows, as Arrow columns in a fixed order.
package pgread

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/postgres"
)

const batchBytes = 1 << 20

// Query is a statement that the server has accepted, within one transaction.
type Query struct {
	// Schema is the columns of its rows.
	Schema *arrow.Schema

	tx         postgres.Tx
	sql        string
	parameters []string
	kinds      []kind

	// key names the columns of a table's primary key.
	key []string
}

// Prepare describes a query, and reads none of its rows. What is wrong with it is a *[postgres.Mistake].
func Prepare(ctx context.Context, tx postgres.Tx, sql string, parameters []string) (*Query, error) {
	described, err := tx.Prepare(ctx, "", sql, nil)

	switch {
	case err != nil:
		return nil, postgres.Blame("query", err)
	case len(described.Fields) == 0:
		return nil, &postgres.Mistake{Option: "query", Message: "expected a query that gives columns"}
	case len(described.ParamOIDs) != len(parameters):
		return nil, &postgres.Mistake{Option: "parameters", Message: fmt.Sprintf("the query takes %d parameters, but "+
			"`parameters` has %d", len(described.ParamOIDs), len(parameters))}
	}

	q := &Query{tx: tx, sql: sql, parameters: parameters}

	var fields []arrow.Field

	for _, field := range described.Fields {
		if slices.ContainsFunc(fields, func(other arrow.Field) bool { return other.Name == field.Name }) {
			return nil, &postgres.Mistake{Option: "query", Message: fmt.Sprintf("the query has two columns named %q; "+
				"rename one with AS", field.Name)}
		}

		k, err := kindOf(ctx, tx, field.DataTypeOID, field.TypeModifier)
		if err != nil {
			return nil, err
		}

		q.kinds, fields = append(q.kinds, k), append(fields, columns.Field(field.Name, k.DataType))
	}

	q.Schema = arrow.NewSchema(fields, nil)

	return q, nil
}

// PrepareTable is [Prepare] for all of a table or view, whose name is spelled as in SQL.
func PrepareTable(ctx context.Context, tx postgres.Tx, table string) (*Query, error) {
	// The server reads the name as a name, whatever it holds, and quotes it.
	quoted, err := tx.Texts(ctx, "SELECT $1::text::regclass::text", table)
	if err != nil {
		return nil, postgres.Blame("table", err)
	}

	q, err := Prepare(ctx, tx, "SELECT * FROM "+quoted[0][0], nil)
	if err != nil {
		return nil, err
	}

	key, err := tx.Texts(ctx, `
		SELECT attname FROM pg_catalog.pg_index, unnest(indkey) WITH ORDINALITY AS part (number, place),
			pg_catalog.pg_attribute
		WHERE indrelid = $1::text::regclass AND indisprimary AND attrelid = indrelid AND attnum = number
		ORDER BY place`, table)
	q.key = slices.Concat(key...)

	return q, err
}

// scan runs the query, and visits its rows in the server's order.
func (q *Query) scan(ctx context.Context, visit func(arrow.RecordBatch) error) error {
	result := q.tx.ExecParams(ctx, q.sql, postgres.Bind(q.parameters), nil, nil, nil)
	builder, size := array.NewRecordBuilder(memory.DefaultAllocator, q.Schema), 0

	for result.NextRow() {
		for i, text := range result.Values() {
			if size += len(text) + 8; text == nil {
				builder.Field(i).AppendNull()
			} else if err := q.kinds[i].add(builder.Field(i), text); err != nil {
				return fmt.Errorf("a value of the column %q cannot be read: %w", q.Schema.Field(i).Name, err)
			}
		}

		if size >= batchBytes {
			if err := visit(builder.NewRecordBatch()); err != nil {
				return err
			}

			size = 0
		}
	}

	if _, err := result.Close(); err != nil || size == 0 {
		return err
	}

	return visit(builder.NewRecordBatch())
}
