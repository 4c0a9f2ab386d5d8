package gateway

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/gjson"
)

// embedRequest asks for a vector for each text.
type embedRequest struct {
	texts      []string
	dimensions int
}

func (embedRequest) path() string       { return "embeddings" }
func (embedRequest) narrow(style) style { return style{format: noFormat} }
func (r embedRequest) trivial() request { return embedRequest{[]string{"Hello."}, r.dimensions} }

func (r embedRequest) size() size {
	s := size{vectors: len(r.texts)}
	for _, text := range r.texts {
		s.input += EstimateText(text)
	}

	return s
}

func (r embedRequest) body(model string, _ style) object {
	body := object{"model": model, "input": r.texts}
	if r.dimensions > 0 {
		body["dimensions"] = r.dimensions
	}

	return body
}

func (r embedRequest) read(reply gjson.Result) (answer, *Fault) {
	malformed := func(flaw string) (answer, *Fault) { return answer{}, &Fault{Kind: Malformed, flaw: flaw} }

	items := reply.Get("data").Array()
	if len(items) != len(r.texts) {
		return malformed(fmt.Sprintf("%d vectors for %d texts", len(items), len(r.texts)))
	}

	vectors := make([][]float32, len(items))

	for position, item := range items {
		if index := item.Get("index"); index.Type != gjson.Null {
			position = int(index.Int())
		}

		if position < 0 || position >= len(vectors) || vectors[position] != nil {
			return malformed("vectors whose `index` does not match them to the texts")
		}

		vector := readVector(item.Get("embedding"))
		if len(vector) == 0 || slices.ContainsFunc(vector, isNotFinite) {
			return malformed("a vector that is empty, or not all finite numbers")
		}

		vectors[position] = vector
	}

	switch length := len(vectors[0]); {
	case slices.ContainsFunc(vectors, func(vector []float32) bool { return len(vector) != length }):
		return malformed("vectors of different lengths")
	case r.dimensions > 0 && length != r.dimensions:
		flaw := fmt.Sprintf("vectors of %d numbers, where `dimensions` asks for %d", length, r.dimensions)

		return answer{vectors: vectors}, &Fault{Kind: wrongLength, flaw: flaw}
	default:
		return answer{vectors: vectors}, nil
	}
}

// readVector takes a list of numbers, or their bytes in base64. It returns nil for anything else.
func readVector(value gjson.Result) (vector []float32) {
	if value.IsArray() {
		for _, number := range value.ForEach {
			if number.Type != gjson.Number {
				return nil
			}

			vector = append(vector, float32(number.Num))
		}

		return slices.Clone(vector)
	}

	packed, err := base64.StdEncoding.DecodeString(value.Str)
	if err != nil || len(packed)%4 != 0 {
		return nil
	}

	vector = make([]float32, len(packed)/4)
	for i := range vector {
		vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(packed[4*i:]))
	}

	return vector
}

func isNotFinite(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }
