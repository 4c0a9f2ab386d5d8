// Package vectors compares vectors by their cosine, with the same result on every processor.
//
// Many are compared at once as codes, whose products are sums of integers and so cannot depend on the order of the
// additions. A code is a little off, by a known bound, so [Cosine] has the last word on a pair.
//
// Every product of floats that goes into a sum is converted first. That keeps a compiler from fusing the two steps,
// which rounds differently.
package vectors

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// The ways in which a vector can lack a direction.
var (
	ErrZero      = errors.New("the vector is empty or all zeros")
	ErrNotFinite = errors.New("the vector holds NaN or an infinity")
)

// Admit must accept a vector before anything else here is given it. If its squares would leave the range of floats,
// it is scaled in place by a power of two, which keeps its direction.
func Admit(v []float64) error {
	if squares := Dot(v, v); 1e-100 < squares && squares < 1e100 {
		return nil
	}

	var largest float64
	for _, x := range v {
		largest = max(largest, math.Abs(x))
	}

	switch {
	case largest == 0:
		return ErrZero
	case math.IsNaN(largest) || math.IsInf(largest, 0):
		return ErrNotFinite
	}

	_, exponent := math.Frexp(largest)
	for i, x := range v {
		v[i] = math.Ldexp(x, -exponent)
	}

	return nil
}

// Dot returns the product of two vectors of one length.
func Dot(a, b []float64) float64 {
	var s0, s1, s2, s3 float64

	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += float64(a[0] * b[0])
		s1 += float64(a[1] * b[1])
		s2 += float64(a[2] * b[2])
		s3 += float64(a[3] * b[3])
	}

	for i, x := range a {
		s0 += float64(x * b[i])
	}

	return (s0 + s1) + (s2 + s3)
}

// Cosine returns the cosine of the angle between two vectors of one length. It is exactly 1 for equal ones.
func Cosine(a, b []float64) float64 {
	return max(-1, min(1, Dot(a, b)/math.Sqrt(Dot(a, a)*Dot(b, b))))
}

// Packed is a vector as bytes, with nothing lost. Its first byte is the size of each number, which is 4 if all fit.
type Packed []byte

// Pack appends a vector.
func Pack(dst []byte, v []float64) Packed {
	if slices.ContainsFunc(v, func(x float64) bool { return float64(float32(x)) != x }) {
		dst = append(dst, 8)
		for _, x := range v {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
		}

		return dst
	}

	dst = append(dst, 4)
	for _, x := range v {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(x)))
	}

	return dst
}

// Unpack writes the vector over a buffer, which may be nil.
func (p Packed) Unpack(buffer []float64) []float64 {
	width, numbers := int(p[0]), p[1:]
	v := slices.Grow(buffer[:0], len(numbers)/width)[:len(numbers)/width]

	for i := range v {
		if width == 4 {
			v[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(numbers[4*i:])))
		} else {
			v[i] = math.Float64frombits(binary.LittleEndian.Uint64(numbers[8*i:]))
		}
	}

	return v
}
