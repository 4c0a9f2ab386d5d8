//go:build generate

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func hashWords() {
	TEXT("hashWordsBMI2", NOSPLIT,
		"func(hashes []uint64, edges *uint16, folded *byte, firstBytes *[16][2]uint64, begun uint64)")

	hashes := Load(Param("hashes").Base(), GP64())
	count := Load(Param("hashes").Len(), GP64())
	edges, folded := Load(Param("edges"), GP64()), Load(Param("folded"), GP64())
	masks, hash := Load(Param("firstBytes"), GP64()), Load(Param("begun"), GP64())

	lowKey, highKey, i := constant(0x9C6B_F85D_27A3_E4B1), constant(0xD1F9_3A87_6C5E_B24F), GP64()
	XORQ(i, i)

	// MULX takes one factor from RDX.
	from, left, low, high := GP64(), GP64(), reg.RDX, GP64()

	absorb := func() {
		XORQ(hash, low)
		XORQ(lowKey, low)
		XORQ(highKey, high)
		MULXQ(high, hash, high)
		XORQ(high, hash)
	}

	Label("word")
	MOVWQZX(Mem{Base: edges, Index: i, Scale: 4}, from)
	MOVWQZX(Mem{Base: edges, Index: i, Scale: 4, Disp: 2}, left)
	SUBQ(from, left)

	Label("block")
	MOVQ(Mem{Base: folded, Index: from, Scale: 1}, low)
	MOVQ(Mem{Base: folded, Index: from, Scale: 1, Disp: 8}, high)
	CMPQ(left, Imm(16))
	JA(LabelRef("long"))

	ADDQ(left, left)
	ANDQ(Mem{Base: masks, Index: left, Scale: 8, Disp: -16}, low)
	ANDQ(Mem{Base: masks, Index: left, Scale: 8, Disp: -8}, high)
	absorb()
	MOVQ(hash, Mem{Base: hashes, Index: i, Scale: 8})
	XORQ(hash, hash)
	INCQ(i)
	CMPQ(i, count)
	JB(LabelRef("word"))
	RET()

	Label("long")
	absorb()
	ADDQ(Imm(16), from)
	SUBQ(Imm(16), left)
	JMP(LabelRef("block"))
}

func sumGrams() {
	TEXT("sumGramsAVX512", NOSPLIT, "func(grams, words []uint64, n int)")

	grams := Load(Param("grams").Base(), GP64())
	left := Load(Param("grams").Len(), GP64())
	words, n := Load(Param("words").Base(), GP64()), Load(Param("n"), GP64())

	base, scrambler := ZMM(), ZMM()
	VPBROADCASTQ(constant(0xA24B_AED4_963E_E40B), base)
	VPBROADCASTQ(constant(0xD6E8_FEB8_6659_FD93), scrambler)

	Label("eight")

	sums, upper, at := ZMM(), ZMM(), GP64()
	VMOVDQU64(Mem{Base: words}, sums)
	MOVQ(U32(1), at)

	Label("word")
	VPMULLQ(base, sums, sums)
	VPADDQ(Mem{Base: words, Index: at, Scale: 8}, sums, sums)
	INCQ(at)
	CMPQ(at, n)
	JB(LabelRef("word"))

	VPSRLQ(Imm(32), sums, upper)
	VPXORQ(upper, sums, sums)
	VPMULLQ(scrambler, sums, sums)
	VMOVDQU64(sums, Mem{Base: grams})

	ADDQ(Imm(64), words)
	ADDQ(Imm(64), grams)
	SUBQ(Imm(8), left)
	JG(LabelRef("eight"))

	VZEROUPPER()
	RET()
}

func constant(value uint64) reg.GPVirtual {
	held := GP64()
	MOVQ(U64(value), held)

	return held
}
