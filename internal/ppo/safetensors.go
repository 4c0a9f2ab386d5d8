package ppo

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	metadataKey = "__metadata__"
	layoutKey   = "rowmill_policy"
	layout      = "1"

	lengthBytes = 8
	floatBytes  = 4
)

// entry is a tensor in the header of a safetensors file.
type entry struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// stored is a tensor under the name and the shape that PyTorch has for it in a Sequential of Linear and Tanh. A matrix
// there has a row for each output.
type stored struct {
	name   string
	shape  []int
	values []float32
}

func (p *Policy) stored() (all []stored) {
	for i, l := range p.network {
		all = append(all,
			stored{fmt.Sprint(2*i, ".weight"), []int{l.out, l.in}, l.weights.values},
			stored{fmt.Sprint(2*i, ".bias"), []int{l.out}, l.biases.values})
	}

	if p.Continuous {
		all = append(all, stored{"log_std", []int{p.Actions}, p.logStd.values})
	}

	return all
}

// Encode returns the policy as a safetensors file.
func (p *Policy) Encode() ([]byte, error) {
	var data []byte

	header := map[string]any{metadataKey: map[string]string{layoutKey: layout}}

	for _, s := range p.stored() {
		start, values := len(data), make([]float32, len(s.values))
		transpose(values, s.values, len(values)/s.shape[0])

		for _, value := range values {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(value))
		}

		header[s.name] = entry{Type: "F32", Shape: s.shape, Offsets: [2]int{start, len(data)}}
	}

	text, err := json.Marshal(header)
	text = append(text, bytes.Repeat([]byte(" "), -len(text)&(lengthBytes-1))...)

	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text, data), err
}

// Decode reads what Encode wrote.
func Decode(file []byte) (*Policy, error) {
	entries, data, err := readHeader(file)
	if err != nil {
		return nil, err
	}

	first, last := entries["0.weight"].Shape, entries["4.weight"].Shape
	fits := func(size int) bool { return size > 0 && size <= len(data)/hidden }

	if len(first) != 2 || len(last) != 2 || !fits(first[1]) || !fits(last[0]) {
		return nil, errors.New("it lacks the layers of a policy")
	}

	_, continuous := entries["log_std"]
	p := newPolicy(Space{Obs: first[1], Actions: last[0], Continuous: continuous})

	for _, s := range p.stored() {
		if !s.read(entries[s.name], data) {
			return nil, fmt.Errorf("its tensor %s is not finite F32 of the shape %v", s.name, s.shape)
		}
	}

	return p, nil
}

func readHeader(file []byte) (entries map[string]entry, data []byte, err error) {
	if len(file) < lengthBytes || binary.LittleEndian.Uint64(file) > uint64(len(file)-lengthBytes) {
		return nil, nil, errors.New("it is no safetensors file")
	}

	var header struct {
		Metadata map[string]string `json:"__metadata__"`
	}

	end := lengthBytes + binary.LittleEndian.Uint64(file)
	text := file[lengthBytes:end]

	if err := errors.Join(json.Unmarshal(text, &header), json.Unmarshal(text, &entries)); err != nil {
		return nil, nil, fmt.Errorf("it is no safetensors file: %w", err)
	}

	if got := header.Metadata[layoutKey]; got != layout {
		return nil, nil, fmt.Errorf("its %s is %q, and this release reads only %q", layoutKey, got, layout)
	}

	return entries, file[end:], nil
}

func (s stored) read(e entry, data []byte) bool {
	start, end := e.Offsets[0], e.Offsets[1]
	inside := 0 <= start && start <= end && end <= len(data)

	if e.Type != "F32" || !slices.Equal(e.Shape, s.shape) || !inside || end-start != floatBytes*len(s.values) {
		return false
	}

	values := make([]float32, len(s.values))
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[start+floatBytes*i:]))
	}

	transpose(s.values, values, s.shape[0])

	return !slices.ContainsFunc(values, func(value float32) bool { return !finite(float64(value)) })
}
