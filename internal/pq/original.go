package pq

import (
	"encoding/base64"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	flatbuffers "github.com/google/flatbuffers/go"
)

// takeOriginalSchema removes the writer's Arrow schema from the footer and returns it, or nil if it has none that
// can be understood.
func takeOriginalSchema(meta *metadata.FileMetaData) (original *arrow.Schema) {
	const key = "ARROW:schema"

	text := meta.KeyValueMetadata().FindValue(key)
	if text == nil {
		return nil
	}

	for _, entry := range meta.KeyValueMetadata() {
		if entry.Key == key {
			entry.Key = ""
		}
	}

	serialized, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*text, "="))
	if err != nil {
		return nil
	}

	// The values are right without it.
	_ = contain(func() (err error) {
		if plausible(serialized) {
			original, err = flight.DeserializeSchema(serialized, memory.DefaultAllocator)
		}

		return err
	})

	return original
}

// Where the tables of Arrow's schema message keep what can be of any length.
const (
	messageHeader                = 8
	schemaFields, schemaMetadata = 6, 8
	fieldChildren, fieldMetadata = 14, 16
)

// plausible reports whether a serialized schema has room for all that it claims to hold. Arrow allocates by those
// claims, so one damaged byte could end the process. It panics on a position that is out of range.
func plausible(serialized []byte) bool {
	// The message follows its length, and in all but the oldest files a marker before that.
	body := serialized[4:]
	if flatbuffers.GetInt32(serialized) == -1 {
		body = body[4:]
	}

	room := len(body)
	if int(flatbuffers.GetUint32(serialized[len(serialized)-room-4:])) > room {
		return false
	}

	var fits func(table flatbuffers.Table, children, metadata flatbuffers.VOffsetT) bool

	fits = func(table flatbuffers.Table, children, metadata flatbuffers.VOffsetT) bool {
		if at := flatbuffers.UOffsetT(table.Offset(metadata)); at != 0 {
			room -= table.VectorLen(at)
		}

		if at := flatbuffers.UOffsetT(table.Offset(children)); at != 0 {
			for i := range flatbuffers.UOffsetT(table.VectorLen(at)) {
				child := flatbuffers.Table{Bytes: body, Pos: table.Indirect(table.Vector(at) + 4*i)}
				if room -= 4; room < 0 || !fits(child, fieldChildren, fieldMetadata) {
					return false
				}
			}
		}

		return room >= 0
	}

	message, schema := flatbuffers.Table{Bytes: body, Pos: flatbuffers.GetUOffsetT(body)}, flatbuffers.Table{}
	message.Union(&schema, flatbuffers.UOffsetT(message.Offset(messageHeader)))

	return fits(schema, schemaFields, schemaMetadata)
}
