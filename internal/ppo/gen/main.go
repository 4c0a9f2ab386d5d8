//go:build generate

// Command gen writes the AVX2 routines of package ppo. They are described where they are declared.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	operands    = "c, a, b *float32, aStride, bStride, k int"
	floatBytes  = 4
	vectorBytes = 32
)

func main() {
	ConstraintExpr("!purego")

	TEXT("addWideAVX2", NOSPLIT, "func("+operands+")")
	add(8, VMOVUPS)

	TEXT("addNarrowAVX2", NOSPLIT, "func("+operands+", lanes *[8]int32)")

	lanes := YMM()
	VMOVDQU(Mem{Base: Load(Param("lanes"), GP64())}, lanes)
	add(1, func(ops ...Op) { VMASKMOVPS(ops[0], lanes, ops[1]) })

	Generate()
}

// add multiplies and adds in two instructions, and skips a factor of zero, because gonum does.
func add(vectors int, move func(...Op)) {
	load := func(name string) reg.Register { return Load(Param(name), GP64()) }
	c, a, b, aStride, bStride, k := load("c"), load("a"), load("b"), load("aStride"), load("bStride"), load("k")

	sums := make([]reg.VecVirtual, vectors)
	for v := range sums {
		sums[v] = YMM()
		move(Mem{Base: c, Disp: v * vectorBytes}, sums[v])
	}

	Label("term")

	bits := GP32()
	MOVL(Mem{Base: a}, bits)
	ADDL(bits, bits) // shifts out the sign
	JZ(LabelRef("next"))

	factor := YMM()
	VBROADCASTSS(Mem{Base: a}, factor)

	for v, sum := range sums {
		term := YMM()
		move(Mem{Base: b, Disp: v * vectorBytes}, term)
		VMULPS(term, factor, term)
		VADDPS(term, sum, sum)
	}

	Label("next")
	LEAQ(Mem{Base: a, Index: aStride, Scale: floatBytes}, a)
	LEAQ(Mem{Base: b, Index: bStride, Scale: floatBytes}, b)
	DECQ(k)
	JNZ(LabelRef("term"))

	for v, sum := range sums {
		move(sum, Mem{Base: c, Disp: v * vectorBytes})
	}

	VZEROUPPER()
	RET()
}
