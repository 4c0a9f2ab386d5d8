package inspect

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/pq"
)

// row is a sample as it is stored. One of Parquet is turned into JSON too, so that each layout is read in one way.
type row struct {
	split  string
	number int64
	json   string
}

// isIDColumn reports whether a column names a trajectory that its row was made of.
func isIDColumn(name string) bool {
	return strings.HasSuffix(name, "trajectory_id")
}

func trajectoriesOf(fields gjson.Result) []string {
	ids := []string{}

	for name, value := range fields.ForEach {
		if isIDColumn(name.Str) && value.Str != "" {
			ids = append(ids, value.Str)
		}
	}

	return ids
}

// search walks through shards until it has the chosen rows.
type search struct {
	lake   *lake.Lake
	choice Choice // whose Skip counts down
	found  []row

	// split and next are those of the row that is looked at next.
	split string
	next  int64
}

var errEnough = errors.New("no more rows are wanted")

func (s *search) done() bool { return int64(len(s.found)) >= s.choice.Count }

// skips passes over so many rows unread, if all of them are to be skipped.
func (s *search) skips(rows int64) bool {
	if s.choice.Trajectory != "" || s.choice.Skip < rows {
		return false
	}

	s.choice.Skip -= rows
	s.next += rows

	return true
}

// offer takes the next row, if it fits and its turn has come.
func (s *search) offer(fits bool, json func() (string, error)) error {
	number := s.next
	s.next++

	if !fits {
		return nil
	}

	if s.choice.Skip > 0 {
		s.choice.Skip--
		return nil
	}

	text, err := json()
	if s.found = append(s.found, row{s.split, number, text}); err == nil && s.done() {
		return errEnough
	}

	return err
}

func (s *search) inSplit(ctx context.Context, version *lake.Version, split string) error {
	s.split, s.next = split, 0

	for _, shard := range version.Shards() {
		if shard.Split != split || s.done() || s.skips(shard.Rows) {
			continue
		}

		object, err := s.lake.Read(ctx, shard.File)
		if err != nil {
			return err
		}

		if version.Format == lake.JSONL {
			err = s.inLines(ctx, object)
		} else {
			err = s.inParquet(ctx, object)
		}

		if _ = object.Close(); err != nil && !errors.Is(err, errEnough) {
			return fmt.Errorf("reading %s: %w", s.lake.Locate(shard.File), err)
		}
	}

	return nil
}

func (s *search) inLines(ctx context.Context, object lake.Object) error {
	lines := bufio.NewScanner(io.NewSectionReader(object, 0, object.Size()))
	lines.Buffer(make([]byte, 256<<10), int(object.Size())+1)

	for lines.Scan() && ctx.Err() == nil {
		fits := s.choice.Trajectory == "" || slices.Contains(trajectoriesOf(gjson.Parse(lines.Text())), s.choice.Trajectory)

		if err := s.offer(fits, func() (string, error) { return lines.Text(), nil }); err != nil {
			return err
		}
	}

	return errors.Join(lines.Err(), ctx.Err())
}

func (s *search) inParquet(ctx context.Context, object lake.Object) error {
	file, err := pq.Open(object, object.Size())
	if err != nil {
		return err
	}

	for i, group := range file.RowGroups() {
		if s.skips(group.Rows) {
			continue
		}

		if holds, err := s.mayHold(ctx, file, i); err != nil {
			return err
		} else if !holds {
			s.next += group.Rows
			continue
		}

		if err := file.Read(ctx, []int{i}, nil, s.inBatch); err != nil {
			return err
		}
	}

	return nil
}

// mayHold reads only the ids of a row group, to learn whether the rest is worth reading.
func (s *search) mayHold(ctx context.Context, file *pq.File, group int) (holds bool, err error) {
	if s.choice.Trajectory == "" {
		return true, nil
	}

	names := slices.DeleteFunc(columns.Names(file.Schema()), func(name string) bool { return !isIDColumn(name) })

	err = file.Read(ctx, []int{group}, names, func(rows arrow.RecordBatch) error {
		for i := range int(rows.NumRows()) {
			holds = holds || s.fits(rows, i)
		}

		return nil
	})

	return holds, err
}

func (s *search) fits(rows arrow.RecordBatch, at int) bool {
	for i, values := range rows.Columns() {
		ids, ok := values.(*array.String)
		if ok && isIDColumn(rows.ColumnName(i)) && ids.Value(at) == s.choice.Trajectory {
			return true
		}
	}

	return s.choice.Trajectory == ""
}

func (s *search) inBatch(rows arrow.RecordBatch) error {
	for i := range rows.NumRows() {
		err := s.offer(s.fits(rows, int(i)), func() (string, error) {
			var text strings.Builder

			err := array.RecordToJSON(rows.NewSlice(i, i+1), &text)

			return text.String(), err
		})
		if err != nil {
			return err
		}
	}

	return nil
}
