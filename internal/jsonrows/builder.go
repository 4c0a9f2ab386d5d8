package jsonrows

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/tape"
)

// Builder makes batches of records. It fills Arrow's buffers itself, as Arrow's builders would need each string
// unescaped somewhere else first.
type Builder struct {
	schema *arrow.Schema
	root   *node

	size, batchBytes int
	repeated         bool
}

// NewBuilder returns a builder of some or all of the columns that a [Shape] gave. Other keys are skipped, and a
// value that its type cannot hold, which the shape never saw, is null. BatchBytes is the size that the caller
// takes batches at.
func NewBuilder(schema *arrow.Schema, batchBytes int) *Builder {
	b := &Builder{schema: schema, batchBytes: batchBytes}
	b.root = b.newNode(arrow.StructOf(schema.Fields()...))

	return b
}

// Append adds a row. Of a key that an object repeats, the last value counts.
func (b *Builder) Append(record tape.Value) { b.root.append(record) }

// Size returns about how many bytes the rows since the last batch fill.
func (b *Builder) Size() int { return b.size }

// SawRepeatedKey reports whether any value so far was overridden by a later one of the same key.
func (b *Builder) SawRepeatedKey() bool { return b.repeated }

// Batch returns the rows since the last batch.
func (b *Builder) Batch() arrow.RecordBatch {
	rows := b.root.finish()
	b.size = 0

	arrays := make([]arrow.Array, len(rows.Children()))
	for i, data := range rows.Children() {
		arrays[i] = array.MakeFromData(data)
	}

	return array.NewRecordBatch(b.schema, arrays, int64(rows.Len()))
}

// node builds the values of one place.
type node struct {
	builder *Builder
	t       arrow.DataType
	id      arrow.Type

	count, nulls int
	valid        []byte
	offsets      []int32
	values       []byte

	// children has a list's item or a struct's fields. Keys and index name the fields, and members holds those of the
	// object at hand.
	children []*node
	keys     []string
	index    keyIndex
	members  []tape.Value
}

func (b *Builder) newNode(t arrow.DataType) *node {
	n := &node{builder: b, t: t, id: t.ID(), offsets: []int32{0}}

	if nested, ok := t.(arrow.NestedType); ok {
		for _, field := range nested.Fields() {
			n.children, n.keys = append(n.children, b.newNode(field.Type)), append(n.keys, field.Name)
		}

		n.members = make([]tape.Value, len(n.keys))
	}

	return n
}

// append adds a value. The zero Value stands for one that is missing.
func (n *node) append(value tape.Value) {
	kind := tape.Null
	if value != (tape.Value{}) {
		kind = value.Kind()
	}

	const overhead = 4

	before := len(n.values)
	valid := n.appendValue(value, kind)
	n.valid = appendBit(n.valid, n.count, valid)
	n.builder.size += len(n.values) - before + overhead

	if n.count++; !valid {
		n.nulls++
	}
}

func (n *node) appendValue(value tape.Value, kind tape.Kind) (valid bool) {
	switch n.id {
	case arrow.STRING:
		if valid = kind != tape.Null; valid {
			n.reserve(len(value.Raw()))
			n.values = value.AppendText(n.values)
		}

		n.offsets = append(n.offsets, int32(len(n.values)))
	case arrow.INT64, arrow.FLOAT64:
		var bits uint64
		if kind == tape.Integer || kind == tape.Float {
			bits, valid = numberBits(value.Raw(), n.id)
		}

		n.values = binary.NativeEndian.AppendUint64(n.values, bits)
	case arrow.BOOL:
		valid = kind == tape.Bool
		n.values = appendBit(n.values, n.count, valid && value.Raw()[0] == 't')
	case arrow.LIST:
		if valid = kind == tape.Array; valid {
			for item := range value.Items() {
				n.children[0].append(item)
			}
		}

		n.offsets = append(n.offsets, int32(n.children[0].count))
	case arrow.STRUCT:
		if valid = kind == tape.Object; valid {
			n.gather(value)
		}

		for i, child := range n.children {
			child.append(n.members[i])
		}

		clear(n.members)
	}

	return valid
}

// reserve makes room for text. Once a column's share of the batch shows, it grows to that at once: growing in append's
// small steps would take longer than parsing.
func (n *node) reserve(more int) {
	const sample = 16 << 10

	have := len(n.values)
	if have < sample || have+more <= cap(n.values) {
		return
	}

	share := int(int64(have) * int64(n.builder.batchBytes) / int64(n.builder.size))
	n.values = slices.Grow(n.values, max(share+share/16-have, 0)+more)
}

// gather sorts an object's values by field.
func (n *node) gather(object tape.Value) {
	next := 0

	for key, member := range object.Members() {
		if at := n.index.find(n.keys, key, next); at >= 0 {
			n.builder.repeated = n.builder.repeated || n.members[at] != (tape.Value{})
			n.members[at], next = member, at+1
		}
	}
}

func numberBits(text []byte, as arrow.Type) (bits uint64, ok bool) {
	if as == arrow.INT64 {
		n, err := strconv.ParseInt(string(text), 10, 64)

		return uint64(n), err == nil
	}

	f, err := strconv.ParseFloat(string(text), 64)

	return math.Float64bits(f), err == nil
}

func appendBit(bits []byte, at int, set bool) []byte {
	if at%8 == 0 {
		bits = append(bits, 0)
	}

	if set {
		bits[at/8] |= 1 << (at % 8)
	}

	return bits
}

// finish hands over the node's buffers, and starts new ones.
func (n *node) finish() arrow.ArrayData {
	buffers := []*memory.Buffer{nil}
	if n.nulls > 0 && n.id != arrow.NULL {
		buffers[0] = memory.NewBufferBytes(n.valid)
	}

	if n.id == arrow.STRING || n.id == arrow.LIST {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(n.offsets)))
		n.offsets = make([]int32, 1, len(n.offsets))
	}

	if n.id != arrow.LIST && n.id != arrow.STRUCT && n.id != arrow.NULL {
		buffers = append(buffers, memory.NewBufferBytes(n.values))
	}

	children := make([]arrow.ArrayData, len(n.children))
	for i, child := range n.children {
		children[i] = child.finish()
	}

	data := array.NewData(n.t, n.count, buffers, children, n.nulls, 0)
	n.count, n.nulls, n.valid, n.values = 0, 0, nil, nil

	return data
}
