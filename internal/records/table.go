package records

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/arrowfile"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pq"
)

// Table describes a Parquet or Arrow file.
type Table interface {
	// Schema returns the columns, whose types are plain and [columns.Supported].
	Schema() *arrow.Schema

	// Warnings names the columns whose meaning the schema cannot express, and says how they are read.
	Warnings() []string
}

// table is an open Parquet or Arrow file.
type table struct {
	tableReader

	groups []pq.RowGroup

	// fault, if set, says why rows may be missing after the last group.
	fault error

	// writeShared writes the bytes that say what the groups mean.
	writeShared func(io.Writer) error

	// digest, if set, stands for all the file's bytes, so that only those of the wanted columns need be fetched.
	digest string
}

type tableReader interface {
	Table

	Read(ctx context.Context, groups []int, names []string, visit func(arrow.RecordBatch) error) error
}

var errBadText = errors.New("a column's text is not valid UTF-8")

// opensArrowStream reports whether the bytes start with the mark and the length of a schema's message.
func opensArrowStream(data []byte) bool {
	return len(data) >= 8 && string(data[:4]) == arrowfile.Continuation && data[4]%4 == 0 && data[7] < 4
}

func openTable(content Content, file File, format Format) (*table, error) {
	open := openParquet
	if format == Arrow {
		open = openArrow
	}

	if file.object != nil {
		content = newIndexed(content, file.object)
	}

	t, err := open(content, file.Size)
	if err != nil {
		return nil, err
	}

	t.digest = file.digest()
	left := max(freeRows, file.Size*tableRowsPerByte)

	for i, group := range t.groups {
		if left -= group.Rows; left < 0 {
			t.groups, t.fault = t.groups[:i], errTooMany

			break
		}
	}

	return t, nil
}

func openParquet(content Content, size int64) (*table, error) {
	var tail [8]byte
	if _, err := io.ReadFull(io.NewSectionReader(content, max(0, size-8), size), tail[:min(8, size)]); err != nil {
		return nil, err
	}

	// The footer is hashed before it is parsed, so that a change from here on is noticed.
	hash, footer := xxh3.New(), min(size, int64(binary.LittleEndian.Uint32(tail[:]))+int64(len(tail)))
	if _, err := io.Copy(hash, io.NewSectionReader(content, size-footer, footer)); err != nil {
		return nil, err
	}

	opened, err := pq.OpenForeign(content, size)
	if err != nil {
		return nil, err
	}

	return &table{tableReader: opened, groups: opened.RowGroups(), writeShared: func(w io.Writer) error {
		return binary.Write(w, binary.BigEndian, hash.Sum128())
	}}, nil
}

func openArrow(content Content, size int64) (*table, error) {
	opened, err := arrowfile.Open(content, size)
	if err != nil {
		return nil, err
	}

	t := &table{tableReader: opened, fault: opened.Fault(), writeShared: opened.WriteShared}
	for _, batch := range opened.Batches() {
		t.groups = append(t.groups, pq.RowGroup(batch))
	}

	return t, nil
}

// ReadBatches calls visit with the named columns of a Parquet or Arrow piece. Nil names all, and a name that the file
// lacks is passed over. Whether the rows were those of the survey is known only when it returns. The error may be a
// [Refusal].
func (p *Piece) ReadBatches(ctx context.Context, file File, names []string, visit func(arrow.RecordBatch) error) error {
	return withContent(file, func(content Content) error {
		opened, err := openTable(content, file, p.Format)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrChanged, err)
		}

		err = p.readBatches(ctx, opened, names, visit)

		// A change is the better explanation of any other error.
		if hash, hashErr := p.hashTable(content, opened); hashErr != nil || hash != p.Hash {
			return ErrChanged
		}

		return err
	})
}

func (p *Piece) readBatches(ctx context.Context, t *table, names []string, visit func(arrow.RecordBatch) error) error {
	if names != nil {
		names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !t.Schema().HasField(name) })
	}

	var read int64

	// Nil would mean all groups.
	err := t.Read(ctx, append([]int{}, p.Groups...), names, func(rows arrow.RecordBatch) error {
		read += rows.NumRows()

		return visit(rows)
	})

	switch {
	case errors.Is(err, pq.ErrTooLarge) || errors.Is(err, arrowfile.ErrTooLarge):
		err = fmt.Errorf("%w; rows up to %d were not read", err, p.RowsBefore+p.Rows)
	case err == nil && t.fault != nil && (len(p.Groups) == 0 || p.Groups[len(p.Groups)-1] == len(t.groups)-1):
		err = t.fault
	default:
		return err
	}

	return &Refusal{Row: p.RowsBefore + read + 1, Cause: err}
}

// batchesAsJSON returns a visitor of the piece's batches, which passes on each row as an object.
func (p *Piece) batchesAsJSON(visit func(Record) error) func(arrow.RecordBatch) error {
	var object []byte

	next := p.RowsBefore + 1

	return func(rows arrow.RecordBatch) error {
		for row := range int(rows.NumRows()) {
			object = columns.AppendRowJSON(object[:0], rows, row)

			record := Record{Row: next, Text: object}
			if next++; len(object) > MaxRecord {
				record.Text, record.Fault = nil, errTooLarge
			} else if !utf8.Valid(object) {
				record.Text, record.Fault = nil, errBadText
			}

			if err := visit(record); err != nil {
				return err
			}
		}

		return nil
	}
}

// hashTable hashes the piece's bytes, and all that says what they mean.
func (p *Piece) hashTable(content Content, opened *table) (Hash, error) {
	hash := xxh3.New()
	fmt.Fprint(hash, opened.fault)

	var bytes io.Reader = io.NewSectionReader(content, p.From, p.To-p.From)
	if opened.digest != "" {
		bytes = strings.NewReader(opened.digest)
	}

	_, err := io.Copy(hash, bytes)
	err = cmp.Or(err, opened.writeShared(hash))

	return hash.Sum128().Bytes(), err
}

// cutTable gathers row groups into pieces.
func cutTable(format Format, groups []pq.RowGroup, splitSize int64) (parts []Piece) {
	for i, group := range groups {
		if i == 0 || parts[len(parts)-1].Bytes+group.Bytes > splitSize {
			parts = append(parts, Piece{Format: format, From: group.From})
		}

		part := &parts[len(parts)-1]
		part.Groups = append(part.Groups, i)
		part.From, part.To = min(part.From, group.From), max(part.To, group.To)
		part.Bytes, part.Rows = part.Bytes+group.Bytes, part.Rows+group.Rows
	}

	return parts
}
