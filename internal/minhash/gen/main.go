//go:build generate

// Command gen writes the vector routines of package minhash. They are described where they are declared.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A block of lanes is four vectors each of minima, factors and offsets, which leaves AVX2 four registers to work in.
const vectors = 4

func main() {
	ConstraintExpr("!purego")
	lower("lowerAVX2", YMM)
	lower("lowerAVX512", ZMM)
	Generate()
}

func lower(name string, vector func() reg.VecVirtual) {
	vectorBytes := int(vector().Size())

	TEXT(name, NOSPLIT, fmt.Sprintf("func(minima, factors, offsets *[%d]uint32, grams []uint64)", vectors*vectorBytes/4))

	minima, factors, offsets := load("minima", vector), load("factors", vector), load("offsets", vector)
	gram := Load(Param("grams").Base(), GP64())
	left := Load(Param("grams").Len(), GP64())
	TESTQ(left, left)
	JZ(LabelRef("done"))

	Label("gram")
	Comment("The upper half of the gram's hash goes to every lane.")

	hash := vector()
	VPBROADCASTD(Mem{Base: gram, Disp: 4}, hash)

	for i := range vectors {
		value := vector()
		VPMULLD(hash, factors[i], value)
		VPADDD(value, offsets[i], value)
		VPMINUD(value, minima[i], minima[i])
	}

	ADDQ(Imm(8), gram)
	DECQ(left)
	JNZ(LabelRef("gram"))

	Label("done")

	out := Load(Param("minima"), GP64())
	for i, least := range minima {
		VMOVUPS(least, Mem{Base: out, Disp: i * vectorBytes})
	}

	VZEROUPPER()
	RET()
}

func load(param string, vector func() reg.VecVirtual) (block [vectors]reg.VecVirtual) {
	base := Load(Param(param), GP64())

	for i := range block {
		block[i] = vector()
		VMOVUPS(Mem{Base: base, Disp: i * int(block[i].Size())}, block[i])
	}

	return block
}
