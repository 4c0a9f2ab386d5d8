package vectors

import (
	"encoding/binary"
	"math"
	"slices"
)

// Code is a vector's direction: the vector scaled to a fixed length, and rounded to 16-bit little-endian integers.
// A zero is added to an odd number of them. It is bytes so that it can be used where it lies in a note.
type Code []byte

const (
	codeLength = math.MaxInt16

	// One is the score of two codes whose cosine is 1, give or take their rounding. A score is the product of two
	// codes. Neither it nor a part of its sum can exceed the product of their lengths, so all fit 32 bits.
	One = codeLength * codeLength
)

// Encode writes a vector's code over a buffer, which may be nil.
func Encode(buffer Code, v []float64) Code {
	size := (len(v) + 1) / 2 * pairBytes
	code := slices.Grow(buffer[:0], size)[:size]
	clear(code[2*len(v):])

	scale := codeLength / math.Sqrt(Dot(v, v))
	for i, x := range v {
		binary.LittleEndian.PutUint16(code[2*i:], uint16(int16(math.RoundToEven(x*scale))))
	}

	return code
}

// Len returns how many numbers the code has.
func (c Code) Len() int { return len(c) / 2 }

func (c Code) at(i int) int16 { return int16(binary.LittleEndian.Uint16(c[2*i:])) }

// Score returns the product of two codes of one length. A [Set] is faster for many, but serves one goroutine.
func (c Code) Score(other Code) (sum int32) {
	for ; len(c) >= 8 && len(other) >= 8; c, other = c[8:], other[8:] {
		x, y := binary.LittleEndian.Uint64(c), binary.LittleEndian.Uint64(other)
		sum += lowProduct(x, y) + lowProduct(x>>16, y>>16) + lowProduct(x>>32, y>>32) + lowProduct(x>>48, y>>48)
	}

	for i := range c.Len() {
		sum += int32(c.at(i)) * int32(other.at(i))
	}

	return sum
}

// lowProduct multiplies the signed numbers in the low 16 bits of each word.
func lowProduct(x, y uint64) int32 { return int32(int16(x)) * int32(int16(y)) }

// Floats writes the code's whole numbers over a buffer, which may be nil.
func (c Code) Floats(buffer []float64) []float64 {
	v := slices.Grow(buffer[:0], c.Len())[:c.Len()]
	for i := range v {
		v[i] = float64(c.at(i))
	}

	return v
}

// LeastScore returns a score that the codes of two vectors reach if their cosine reaches the threshold. For 384
// numbers it stands for a cosine that is 0.0006 lower.
func LeastScore(threshold float64, numbers int) int32 {
	// Each code's move changes the score by at most its size times the other's length.
	move := mostMove(numbers)
	slack := float64(move * (2*codeLength + move))

	return int32(float64(threshold*One) - slack)
}

// farthest returns a squared distance that two codes are within if their score is least or more.
func farthest(least int32, numbers int) int64 {
	longest := int64(codeLength + mostMove(numbers) + 1)

	return max(0, 2*(longest*longest-int64(least)))
}

// mostMove bounds how far rounding moves a code, as it moves each number by a half at most. One more makes up for the
// floats' own rounding.
func mostMove(numbers int) float64 { return math.Sqrt(float64(numbers)/4) + 1 }
