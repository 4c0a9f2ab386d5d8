package erasure

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/jsonrows"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/pq"
	"github.com/rowmill/rowmill/internal/tape"
)

const batchBytes = 2 << 20

// visitor takes a batch of a shard's rows, and the position of its first.
type visitor func(first int64, rows arrow.RecordBatch) error

// read reads some columns of a shard. It fails on a damaged one, in which a row could be missed.
func (j *job) read(ctx context.Context, s *shard, names []string, visit visitor) error {
	var next int64

	count := func(rows arrow.RecordBatch) error {
		next += rows.NumRows()

		return visit(next-rows.NumRows(), rows)
	}

	if s.of.Format == lake.JSONL {
		return j.readLines(ctx, s, names, count)
	}

	check := func() (struct{}, error) { return struct{}{}, j.lake.Check(ctx, s.File) }
	if _, err := j.checked.get(s.Path, check); err != nil {
		return err
	}

	object, err := j.lake.Read(ctx, s.File)
	if err != nil {
		return err
	}
	defer object.Close()

	file, err := pq.Open(object, object.Size())
	if err != nil {
		return fmt.Errorf("reading %s: %w", j.lake.Locate(s.File), err)
	}

	return file.Read(ctx, nil, names, count)
}

func (j *job) readLines(ctx context.Context, s *shard, names []string, visit func(arrow.RecordBatch) error) error {
	schema, err := schemaOf(s.of)
	if err == nil {
		_, schema, err = columns.Pick(schema, names)
	}

	if err != nil {
		return err
	}

	var (
		parser  tape.Tape
		pending bool
		builder = jsonrows.NewBuilder(schema, batchBytes)
	)

	err = j.lake.ScanLines(ctx, s.File, func(line []byte) error {
		record, err := parser.Parse(line)
		if err != nil {
			return fmt.Errorf("%s is %w: %w", j.lake.Locate(s.File), lake.ErrDamaged, err)
		}

		builder.Append(record)

		if pending = builder.Size() < batchBytes; pending {
			return nil
		}

		return visit(builder.Batch())
	})
	if err != nil || !pending {
		return err
	}

	return visit(builder.Batch())
}

// schemaOf returns a version's columns as read gives them.
func schemaOf(version *lake.Summary) (*arrow.Schema, error) {
	schema, err := columns.Restore(version.Columns)
	if err != nil || version.Format == lake.Parquet {
		return schema, err
	}

	return arrow.NewSchema(jsonFields(schema.Fields()), nil), nil
}

// jsonFields gives fields the types that JSON has: its numbers have 64 bits, and what it has no type for is text.
func jsonFields(fields []arrow.Field) []arrow.Field {
	plain := make([]arrow.Field, len(fields))

	for i, field := range fields {
		var t arrow.DataType = arrow.BinaryTypes.String

		switch id := field.Type.ID(); {
		case id == arrow.BOOL:
			t = field.Type
		case arrow.IsInteger(id):
			t = arrow.PrimitiveTypes.Int64
		case arrow.IsFloating(id):
			t = arrow.PrimitiveTypes.Float64
		case id == arrow.LIST:
			t = arrow.ListOf(jsonFields(field.Type.(arrow.NestedType).Fields())[0].Type)
		case id == arrow.STRUCT:
			t = arrow.StructOf(jsonFields(field.Type.(arrow.NestedType).Fields())...)
		}

		plain[i] = columns.Field(field.Name, t)
	}

	return plain
}
