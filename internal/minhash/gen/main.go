//go:build generate

// Command gen writes the AVX2 routine of package minhash. It is described where it is declared.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A block's 32 lanes are four vectors each of minima, factors and offsets, which leaves four registers to work in.
const (
	vectors     = 4
	vectorBytes = 32
)

func main() {
	ConstraintExpr("!purego")
	TEXT("lowerAVX2", NOSPLIT, "func(minima, factors, offsets *[32]uint32, grams []uint64)")

	minima, factors, offsets := load("minima"), load("factors"), load("offsets")
	gram := Load(Param("grams").Base(), GP64())
	left := Load(Param("grams").Len(), GP64())
	TESTQ(left, left)
	JZ(LabelRef("done"))

	Label("gram")
	Comment("The upper half of the gram's hash goes to every lane.")

	hash := YMM()
	VPBROADCASTD(Mem{Base: gram, Disp: 4}, hash)

	for i := range vectors {
		value := YMM()
		VPMULLD(hash, factors[i], value)
		VPADDD(value, offsets[i], value)
		VPMINUD(value, minima[i], minima[i])
	}

	ADDQ(Imm(8), gram)
	DECQ(left)
	JNZ(LabelRef("gram"))

	Label("done")

	out := Load(Param("minima"), GP64())
	for i, vector := range minima {
		VMOVDQU(vector, Mem{Base: out, Disp: i * vectorBytes})
	}

	VZEROUPPER()
	RET()
	Generate()
}

func load(param string) (block [vectors]reg.VecVirtual) {
	base := Load(Param(param), GP64())

	for i := range block {
		block[i] = YMM()
		VMOVDQU(Mem{Base: base, Disp: i * vectorBytes}, block[i])
	}

	return block
}
