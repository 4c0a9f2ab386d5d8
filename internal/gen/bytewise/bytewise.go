//go:build generate

// Package bytewise has the AVX2 steps on bytes that generators of assembly share.
package bytewise

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Repeated returns a vector of one byte.
func Repeated(b byte) reg.VecVirtual {
	scalar, vector := GP32(), YMM()
	MOVL(U32(b), scalar)
	VMOVD(scalar, vector.AsX())
	VPBROADCASTB(vector.AsX(), vector)

	return vector
}

// Range tests bytes with one signed comparison, by first moving the range to the bottom of the signed bytes.
type Range struct{ shift, limit reg.VecVirtual }

// NewRange loads the vectors for a range that includes both its ends.
func NewRange(first, last byte) Range {
	return Range{shift: Repeated(0x80 - first), limit: Repeated(0x80 + last - first + 1)}
}

// Holds returns 0xFF for each byte in the range, and zero for the others.
func (r Range) Holds(bytes reg.VecVirtual) reg.VecVirtual {
	mask := YMM()
	VPADDB(bytes, r.shift, mask)
	VPCMPGTB(mask, r.limit, mask)

	return mask
}
