//go:build generate

// Command gen writes the AVX2 routine of package split. It is described where it is declared.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/rowmill/rowmill/internal/gen/bytewise"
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
	wanted := bytewise.Repeated(b)

	return func(text reg.VecVirtual) reg.VecVirtual {
		found := YMM()
		VPCMPEQB(text, wanted, found)

		return found
	}
}

func between(first, last byte) test { return bytewise.NewRange(first, last).Holds }

// letter lowers a capital by setting the case bit.
func letter() test {
	caseBit, small := bytewise.Repeated(0x20), between('a', 'z')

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
