//go:build generate

// Command gen writes the assembly routines of package words. They are described where they are declared.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/rowmill/rowmill/internal/gen/bytewise"
)

func main() {
	ConstraintExpr("!purego")
	foldASCII()
	findEdges()
	findEdgesWide()
	hashWords()
	sumGrams()
	squeeze()
	Generate()
}

func foldASCII() {
	TEXT("foldASCIIAVX2", NOSPLIT, "func(dst []byte, src string) int")

	dst := Load(Param("dst").Base(), GP64())
	src := Load(Param("src").Base(), GP64())
	lastBlock := Load(Param("src").Len(), GP64())
	SUBQ(Imm(32), lastBlock)

	caseBit := bytewise.Repeated(0x20)
	letters, digits := bytewise.NewRange('a', 'z'), bytewise.NewRange('0', '9')

	at := GP64()
	XORQ(at, at)

	Label("block")
	CMPQ(at, lastBlock)
	JG(LabelRef("done"))

	raw, lower := YMM(), YMM()
	VMOVDQU(Mem{Base: src, Index: at, Scale: 1}, raw)

	Comment("Setting the case bit lowers a letter and leaves a digit as it is. All else becomes zero.")
	VPOR(raw, caseBit, lower)

	inWord := letters.Holds(lower)
	VPOR(digits.Holds(raw), inWord, inWord)
	VPAND(inWord, lower, lower)
	VMOVDQU(lower, Mem{Base: dst, Index: at, Scale: 1})

	high := GP64()
	VPMOVMSKB(raw, high.As32())
	ADDQ(Imm(32), at)
	TESTL(high.As32(), high.As32())
	JZ(LabelRef("block"))

	Comment("Step back to the first byte that is not ASCII.")
	TZCNTL(high.As32(), high.As32())
	LEAQ(Mem{Base: at, Index: high, Scale: 1, Disp: -32}, at)

	Label("done")
	VZEROUPPER()
	Store(at, ReturnIndex(0))
	RET()
}

func findEdges() {
	const unroll = 8

	TEXT("findEdgesAVX2", NOSPLIT, "func(edges []uint16, folded []byte) int")

	edges := Load(Param("edges").Base(), GP64())
	folded := Load(Param("folded").Base(), GP64())
	size := Load(Param("folded").Len(), GP64())

	at, count, gapBefore, zero := GP64(), GP64(), GP64(), YMM()
	XORQ(at, at)
	XORQ(count, count)
	MOVQ(U32(1), gapBefore)
	VPXOR(zero, zero, zero)

	Label("block")
	Comment("One bit for each of 64 bytes, set between words.")

	gaps, upper := zeroBytes(folded, at, 0, zero), zeroBytes(folded, at, 32, zero)
	SHLQ(Imm(32), upper)
	ORQ(upper, gaps)

	Comment("An edge is a bit that differs from the one before it.")

	changes := GP64()
	LEAQ(Mem{Base: gapBefore, Index: gaps, Scale: 2}, changes)
	XORQ(gaps, changes)
	SHRQ(Imm(63), gaps)
	MOVQ(gaps, gapBefore)

	out, found := GP64(), GP64()
	LEAQ(Mem{Base: edges, Index: count, Scale: 2}, out)
	POPCNTQ(changes, found)
	ADDQ(found, count)

	Label("extract")
	Comment("Writing a few too many is cheaper than a branch for each. The next block overwrites them.")

	for i := range unroll {
		position := GP64()
		TZCNTQ(changes, position)
		ADDQ(at, position)
		MOVW(position.As16(), Mem{Base: out, Disp: 2 * i})
		BLSRQ(changes, changes)
	}

	LEAQ(Mem{Base: out, Disp: 2 * unroll}, out)
	JNZ(LabelRef("extract"))

	ADDQ(Imm(64), at)
	CMPQ(at, size)
	JL(LabelRef("block"))

	VZEROUPPER()
	Store(count, ReturnIndex(0))
	RET()
}

func findEdgesWide() {
	positions := GLOBL("positions", RODATA|NOPTR)
	for i := range 32 {
		DATA(2*i, U16(i))
	}

	TEXT("findEdgesAVX512", NOSPLIT, "func(edges []uint16, folded []byte) int")

	edges := Load(Param("edges").Base(), GP64())
	folded := Load(Param("folded").Base(), GP64())
	size := Load(Param("folded").Len(), GP64())

	at, count, wordBefore, here, step := GP64(), GP64(), GP64(), ZMM(), ZMM()
	XORQ(at, at)
	XORQ(count, count)
	XORQ(wordBefore, wordBefore)
	VMOVDQU16(positions, here)
	VPBROADCASTW(constant(32).As32(), step)

	Label("block")
	Comment("One bit for each of 64 bytes, set within words. An edge is a bit that differs from the one before it.")

	bytes, mask, inWord, changes := ZMM(), K(), GP64(), GP64()
	VMOVDQU8(Mem{Base: folded, Index: at, Scale: 1}, bytes)
	VPTESTMB(bytes, bytes, mask)
	KMOVQ(mask, inWord)
	LEAQ(Mem{Base: wordBefore, Index: inWord, Scale: 2}, changes)
	XORQ(inWord, changes)
	SHRQ(Imm(63), inWord)
	MOVQ(inWord, wordBefore)

	for range 2 {
		packed, found := ZMM(), GP64()
		KMOVD(changes.As32(), mask)
		VPCOMPRESSW_Z(here, mask, packed)
		VMOVDQU16(packed, Mem{Base: edges, Index: count, Scale: 2})
		POPCNTL(changes.As32(), found.As32())
		ADDQ(found, count)
		SHRQ(Imm(32), changes)
		VPADDW(step, here, here)
	}

	ADDQ(Imm(64), at)
	CMPQ(at, size)
	JL(LabelRef("block"))

	VZEROUPPER()
	Store(count, ReturnIndex(0))
	RET()
}

// zeroBytes returns a bit for each of 32 bytes, set where the byte is zero.
func zeroBytes(base, at reg.Register, offset int, zero reg.VecVirtual) reg.GPVirtual {
	equal, bits := YMM(), GP64()
	VPCMPEQB(Mem{Base: base, Index: at, Scale: 1, Disp: offset}, zero, equal)
	VPMOVMSKB(equal, bits.As32())

	return bits
}
