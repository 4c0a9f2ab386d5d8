package diff

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/tidwall/gjson"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
)

// These stand for what a row has besides its columns: the split of its file, and the keys of a line that its sink did
// not declare.
const (
	splitColumn = "(split)"
	otherKeys   = "(other keys)"
)

// hashBytes is the size of a value's hash. That of null is 0, which is also what a version has in a column it lacks.
const hashBytes = 8

// digester reduces the rows of two versions to what it takes to compare them.
type digester struct {
	key []string

	// compared names the columns that are hashed. The split and the other keys come after them.
	compared []string

	// retyped marks those that the versions store differently, and that are therefore compared as JSON.
	retyped []bool
}

func newDigester(from, to *lake.Version, key []string) *digester {
	d := &digester{key: key}

	for _, name := range allNames(from, to) {
		// An _id is often the row's place in its file, which one new row changes for all that follow.
		if name == shards.IDColumn || slices.Contains(key, name) {
			continue
		}

		d.compared = append(d.compared, name)
		d.retyped = append(d.retyped, from.Format != to.Format || typeOf(from, name) != typeOf(to, name))
	}

	return d
}

// width is the size of a row's hashes.
func (d *digester) width() int {
	return (len(d.compared) + 2) * hashBytes
}

// digest is one row's key, and the hashes of its other values.
type digest struct {
	key, hashes []byte
}

func (d *digester) digests(batch shards.Batch) []digest {
	rows, width := make([]digest, batch.Len()), d.width()
	hashes := make([]byte, len(rows)*width)

	for row := range rows {
		rows[row].hashes = hashes[row*width:][:width]
		rows[row].set(len(d.compared), xxh3.HashString(batch.Shard.Split))
	}

	if batch.Rows != nil {
		d.fillFromColumns(rows, batch.Rows)
	}

	for row, line := range batch.Lines {
		d.fillFromLine(&rows[row], line)
	}

	return rows
}

func (r *digest) set(column int, hash uint64) {
	binary.BigEndian.PutUint64(r.hashes[column*hashBytes:], hash)
}

// addToKey takes a value by its text, so that the id 7 is still found after it has become "7".
func (r *digest) addToKey(value gjson.Result) {
	switch value.Type {
	case gjson.Null:
		r.key = append(r.key, 0)
	case gjson.String:
		r.key = counted.Append(append(r.key, 1), value.Str)
	default:
		r.key = counted.Append(append(r.key, 1), value.Raw)
	}
}

// keyTexts reads what addToKey wrote for that many columns.
func keyTexts(key []byte, n int) []*string {
	texts := make([]*string, n)

	for i := range texts {
		present := key[0] == 1
		if key = key[1:]; present {
			text, rest := counted.Cut(key)
			texts[i], key = &text, rest
		}
	}

	return texts
}

func (d *digester) fillFromColumns(rows []digest, batch arrow.RecordBatch) {
	var buffer []byte

	for _, name := range d.key {
		values := columns.Named(batch, name)

		for row := range rows {
			buffer = columns.AppendJSON(buffer[:0], values, row)
			rows[row].addToKey(gjson.ParseBytes(buffer))
		}
	}

	for i, name := range d.compared {
		if values := columns.Named(batch, name); values != nil {
			hashOf := hasher(values, d.retyped[i])
			for row := range rows {
				rows[row].set(i, hashOf(row))
			}
		}
	}
}

func hasher(values arrow.Array, asJSON bool) func(row int) uint64 {
	var buffer []byte

	if asJSON {
		return func(row int) uint64 {
			if buffer = columns.AppendJSON(buffer[:0], values, row); string(buffer) == "null" {
				return 0
			}

			return jsontext.Fingerprint(string(buffer))
		}
	}

	schema := arrow.NewSchema([]arrow.Field{columns.Field("value", values.DataType())}, nil)
	encoder := columns.NewEncoder(array.NewRecordBatch(schema, []arrow.Array{values}, int64(values.Len())))

	return func(row int) uint64 {
		buffer = encoder.Append(buffer[:0], row)

		return xxh3.Hash(buffer)
	}
}

func (d *digester) fillFromLine(row *digest, line []byte) {
	var others uint64

	key := make([]gjson.Result, len(d.key))

	for name, value := range gjson.ParseBytes(line).ForEach {
		switch inKey, at := slices.Index(d.key, name.Str), slices.Index(d.compared, name.Str); {
		case inKey >= 0:
			key[inKey] = value
		case value.Type == gjson.Null || name.Str == shards.IDColumn:
		case at < 0:
			others += xxh3.HashStringSeed(value.Raw, xxh3.HashString(name.Str))
		case d.retyped[at]:
			row.set(at, jsontext.Fingerprint(value.Raw))
		default:
			row.set(at, xxh3.HashString(value.Raw))
		}
	}

	row.set(len(d.compared)+1, others)

	for _, value := range key {
		row.addToKey(value)
	}
}

// differing names the columns in which two rows' hashes differ.
func (d *digester) differing(a, b []byte) (names []string) {
	for i, name := range slices.Concat(d.compared, []string{splitColumn, otherKeys}) {
		if [hashBytes]byte(a[i*hashBytes:]) != [hashBytes]byte(b[i*hashBytes:]) {
			names = append(names, name)
		}
	}

	return names
}
