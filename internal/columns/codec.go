package columns

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/counted"
)

// The row encoding carries rows through shuffles, and is what content hashes are made of. docs/format.md defines it,
// and it must never change.

// Encoder gives the bytes of a batch's rows.
type Encoder struct {
	columns []encodeFunc
}

type encodeFunc func(dst []byte, row int) []byte

// NewEncoder returns an encoder of the rows, whose types must be [Supported].
func NewEncoder(rows arrow.RecordBatch) Encoder {
	e := Encoder{columns: make([]encodeFunc, rows.NumCols())}
	for i, values := range rows.Columns() {
		e.columns[i] = encoder(values)
	}

	return e
}

// Append appends one row's encoding.
func (e Encoder) Append(dst []byte, row int) []byte {
	for _, encode := range e.columns {
		dst = encode(dst, row)
	}

	return dst
}

func encoder(values arrow.Array) encodeFunc {
	if values.DataType().ID() == arrow.NULL {
		return func(dst []byte, _ int) []byte { return append(dst, 0) }
	}

	encode := valueEncoder(values)

	if values.NullN() == 0 {
		return func(dst []byte, row int) []byte { return encode(append(dst, 1), row) }
	}

	return func(dst []byte, row int) []byte {
		if values.IsNull(row) {
			return append(dst, 0)
		}

		return encode(append(dst, 1), row)
	}
}

func valueEncoder(values arrow.Array) encodeFunc {
	switch values := values.(type) {
	case *array.Boolean:
		return func(dst []byte, row int) []byte { return appendBool(dst, values.Value(row)) }
	case *array.String:
		return func(dst []byte, row int) []byte { return counted.Append(dst, values.Value(row)) }
	case *array.Binary:
		return func(dst []byte, row int) []byte { return counted.Append(dst, values.ValueString(row)) }
	case *array.Float32:
		return func(dst []byte, row int) []byte { return appendFloat32(dst, values.Value(row)) }
	case *array.Float64:
		return func(dst []byte, row int) []byte { return appendFloat64(dst, values.Value(row)) }
	case *array.Struct:
		return structEncoder(values)
	case array.ListLike:
		return listEncoder(values)
	default:
		raw, offset, w := buffer(values.Data(), 1), values.Data().Offset(), width(values.DataType())

		return func(dst []byte, row int) []byte { return append(dst, raw[(offset+row)*w:][:w]...) }
	}
}

func structEncoder(values *array.Struct) encodeFunc {
	fields := Encoder{columns: make([]encodeFunc, values.NumField())}
	for i := range fields.columns {
		fields.columns[i] = encoder(values.Field(i))
	}

	return fields.Append
}

func listEncoder(values array.ListLike) encodeFunc {
	encodeItems := itemsEncoder(values.ListValues())

	return func(dst []byte, row int) []byte {
		from, to := values.ValueOffsets(row)

		return encodeItems(binary.AppendUvarint(dst, uint64(to-from)), int(from), int(to))
	}
}

// appendFloat32 and appendFloat64 write every NaN alike, as processors disagree on the bits of the ones they make.
func appendFloat32(dst []byte, value float32) []byte {
	if math.IsNaN(float64(value)) {
		return binary.LittleEndian.AppendUint32(dst, 0x7FC00000)
	}

	return binary.LittleEndian.AppendUint32(dst, math.Float32bits(value))
}

func appendFloat64(dst []byte, value float64) []byte {
	if math.IsNaN(value) {
		return binary.LittleEndian.AppendUint64(dst, 0x7FF8000000000000)
	}

	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
}

// Decoder collects encoded rows into batches.
type Decoder struct {
	schema  *arrow.Schema
	columns []*column
	rows    int
	bytes   int
}

// NewDecoder returns a decoder of rows that were encoded from that schema.
func NewDecoder(schema *arrow.Schema) *Decoder {
	return &Decoder{schema: schema, columns: newColumns(schema.Fields())}
}

// ErrTooLarge reports that rows do not fit the 32-bit offsets of one batch.
var ErrTooLarge = errors.New("more than 2 GiB of rows would have to be held together")

// Add decodes one row. The bytes must have come from an [Encoder].
func (d *Decoder) Add(row []byte) error {
	if d.bytes += len(row); d.bytes > math.MaxInt32 {
		return ErrTooLarge
	}

	for _, c := range d.columns {
		row = c.decode(row)
	}

	d.rows++

	return nil
}

// Len returns the number of rows added since the last Flush.
func (d *Decoder) Len() int { return d.rows }

// Bytes returns the encoded size of those rows.
func (d *Decoder) Bytes() int { return d.bytes }

// Flush returns the rows added since the last Flush.
func (d *Decoder) Flush() arrow.RecordBatch {
	arrays := make([]arrow.Array, len(d.columns))
	for i, c := range d.columns {
		arrays[i] = array.MakeFromData(c.flush())
	}

	rows := array.NewRecordBatch(d.schema, arrays, int64(d.rows))
	d.rows, d.bytes = 0, 0

	return rows
}

// column builds an array's buffers directly, which takes one loop where Arrow's builders take one for each type.
type column struct {
	t        arrow.DataType
	id       arrow.Type
	width    int
	n, nulls int
	validity []byte
	offsets  []int32
	values   []byte
	children []*column

	// expected is how many bytes of values the batch is likely to have.
	expected int
}

func newColumns(fields []arrow.Field) []*column {
	made := make([]*column, len(fields))

	for i, field := range fields {
		made[i] = &column{t: field.Type, id: field.Type.ID(), width: width(field.Type), offsets: []int32{0}}
		if nested, ok := field.Type.(arrow.NestedType); ok {
			made[i].children = newColumns(nested.Fields())
		}
	}

	return made
}

// decode adds the value at the start of src, and returns the rest.
func (c *column) decode(src []byte) []byte {
	if src[0] == 0 {
		c.addNull()

		return src[1:]
	}

	c.validity, src = appendBit(c.validity, c.n, 1), src[1:]

	switch c.id {
	case arrow.BOOL:
		c.values, src = appendBit(c.values, c.n, src[0]), src[1:]
	case arrow.STRING, arrow.BINARY:
		length, read := binary.Uvarint(src)
		c.reserve(int(length))
		c.values, src = append(c.values, src[read:][:length]...), src[read:][length:]
		c.offsets = append(c.offsets, int32(len(c.values)))
	case arrow.LIST, arrow.MAP:
		length, read := binary.Uvarint(src)
		src = c.children[0].decodeItems(src[read:], int(length))
		c.offsets = append(c.offsets, int32(c.children[0].n))
	case arrow.STRUCT:
		for _, child := range c.children {
			src = child.decode(src)
		}
	default:
		c.reserve(c.width)
		c.values, src = append(c.values, src[:c.width]...), src[c.width:]
	}

	c.n++

	return src
}

// reserve makes room for more values. It doubles their buffer, which append would copy at every quarter more.
func (c *column) reserve(bytes int) {
	if cap(c.values)-len(c.values) < bytes {
		c.values = slices.Grow(c.values, max(bytes, len(c.values), c.expected))
	}
}

func (c *column) addNull() {
	c.validity = appendBit(c.validity, c.n, 0)

	switch c.id {
	case arrow.BOOL:
		c.values = appendBit(c.values, c.n, 0)
	case arrow.STRING, arrow.BINARY, arrow.LIST, arrow.MAP:
		c.offsets = append(c.offsets, c.offsets[c.n])
	case arrow.STRUCT:
		for _, child := range c.children {
			child.addNull()
		}
	default:
		c.values = append(c.values, make([]byte, c.width)...)
	}

	c.n++
	c.nulls++
}

func appendBit(bits []byte, at int, bit byte) []byte {
	if at%8 == 0 {
		bits = append(bits, 0)
	}

	bits[at/8] |= bit << (at % 8)

	return bits
}

func (c *column) flush() arrow.ArrayData {
	offsets, values := memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(c.offsets)), memory.NewBufferBytes(c.values)
	buffers := []*memory.Buffer{memory.NewBufferBytes(c.validity)}

	switch c.id {
	case arrow.NULL:
		buffers[0] = nil
	case arrow.STRUCT:
	case arrow.LIST, arrow.MAP:
		buffers = append(buffers, offsets)
	case arrow.STRING, arrow.BINARY:
		buffers = append(buffers, offsets, values)
	default:
		buffers = append(buffers, values)
	}

	children := make([]arrow.ArrayData, len(c.children))
	for i, child := range c.children {
		children[i] = child.flush()
	}

	data := array.NewData(c.t, c.n, buffers, children, c.nulls, 0)

	// The next batch is likely to be as large as this one.
	c.values, c.expected, c.offsets = nil, len(c.values)+len(c.values)/8, make([]int32, 1, len(c.offsets))
	c.validity, c.n, c.nulls = nil, 0, 0

	return data
}
