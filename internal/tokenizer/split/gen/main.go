//go:build generate

// Command gen writes the AVX2 routine of package split. It is described where it is declared.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	classify()
	Generate()
}

// test returns a vector whose bytes have their high bit set where those of a text pass.
type test func(text reg.VecVirtual) reg.VecVirtual

func classify() {
	TEXT("classifyAVX2", NOSPLIT, "func(text *[64]byte, marks *[7]uint64)")

	text := Mem{Base: Load(Param("text"), GP64())}
	marks := Dereference(Param("marks"))

	low, high := YMM(), YMM()
	VMOVDQU(text, low)
	VMOVDQU(text.Offset(32), high)

	mark := func(index int, passes test) {
		bits, upper := GP64(), GP64()
		VPMOVMSKB(passes(low), bits.As32())
		VPMOVMSKB(passes(high), upper.As32())
		SHLQ(Imm(32), upper)
		ORQ(upper, bits)
		Store(bits, marks.Index(index))
	}

	mark(0, letter())
	mark(1, between('0', '9'))
	mark(2, equal(' '))
	mark(3, between('\t', '\r'))
	mark(4, either(equal('\n'), equal('\r')))
	mark(5, equal('\''))
	mark(6, func(text reg.VecVirtual) reg.VecVirtual { return text })

	VZEROUPPER()
	RET()
}

func equal(b byte) test {
	wanted := repeated(b)

	return func(text reg.VecVirtual) reg.VecVirtual {
		found := YMM()
		VPCMPEQB(text, wanted, found)

		return found
	}
}

// between takes one signed comparison, by first moving the range to the bottom of the signed bytes.
func between(first, last byte) test {
	shift, limit := repeated(0x80-first), repeated(0x80+last-first+1)

	return func(text reg.VecVirtual) reg.VecVirtual {
		found := YMM()
		VPADDB(text, shift, found)
		VPCMPGTB(found, limit, found)

		return found
	}
}

// letter lowers a capital by setting the case bit.
func letter() test {
	caseBit, small := repeated(0x20), between('a', 'z')

	return func(text reg.VecVirtual) reg.VecVirtual {
		lowered := YMM()
		VPOR(text, caseBit, lowered)

		return small(lowered)
	}
}

func either(a, b test) test {
	return func(text reg.VecVirtual) reg.VecVirtual {
		found := YMM()
		VPOR(a(text), b(text), found)

		return found
	}
}

func repeated(b byte) reg.VecVirtual {
	scalar, vector := GP32(), YMM()
	MOVL(U32(b), scalar)
	VMOVD(scalar, vector.AsX())
	VPBROADCASTB(vector.AsX(), vector)

	return vector
}
