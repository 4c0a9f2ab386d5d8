//go:build generate

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func products() {
	const operands = "c, a, b *float32, aStride, bStride, k int"

	TEXT("addWideAVX2", NOSPLIT, "func("+operands+")")
	addRow(8, VMOVUPS)

	TEXT("addNarrowAVX2", NOSPLIT, "func("+operands+", lanes *[8]int32)")

	lanes := YMM()
	VMOVDQU(Mem{Base: load("lanes")}, lanes)
	addRow(1, func(ops ...Op) { VMASKMOVPS(ops[0], lanes, ops[1]) })

	for _, kind := range []kind{{"AVX2", YMM, vectorBytes}, {"AVX512", ZMM, 2 * vectorBytes}} {
		kind.pack()
		kind.addTile()
	}
}

// addRow skips a factor of zero, of which a one-hot observation has little else.
func addRow(vectors int, move func(...Op)) {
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
		VFMADD231PS(term, factor, sum)
	}

	Label("next")
	LEAQ(Mem{Base: a, Index: aStride, Scale: floatBytes}, a)
	LEAQ(Mem{Base: b, Index: bStride, Scale: floatBytes}, b)
	repeat("term", k)

	for v, sum := range sums {
		move(sum, Mem{Base: c, Disp: v * vectorBytes})
	}

	leave()
}

// kind is a width of vectors.
type kind struct {
	name   string
	vector func() reg.VecVirtual
	bytes  int
}

// A tile has eight sums, which is as many as keep two units with a latency of four cycles busy.
const rows, vectors = 4, 2

func (w kind) pack() {
	TEXT("pack"+w.name, NOSPLIT, "func(panel, b *float32, bStride, k int)")

	panel, b, bStride, k := load("panel"), load("b"), load("bStride"), load("k")

	Label("term")

	for v := range vectors {
		term := w.vector()
		VMOVUPS(Mem{Base: b, Disp: v * w.bytes}, term)
		VMOVUPS(term, Mem{Base: panel, Disp: v * w.bytes})
	}

	LEAQ(Mem{Base: b, Index: bStride, Scale: floatBytes}, b)
	ADDQ(U32(vectors*w.bytes), panel)
	repeat("term", k)
	leave()
}

func (w kind) addTile() {
	TEXT("addTile"+w.name, NOSPLIT, "func(c, a, panel *float32, aStride, k, aDown, cDown int)")

	c, a, panel, aStride, k := load("c"), load("a"), load("panel"), load("aStride"), load("k")
	aRows, cRows := rowsAt(a, load("aDown")), rowsAt(c, load("cDown"))

	var sums [rows * vectors]reg.VecVirtual
	for i := range sums {
		sums[i] = w.vector()
		VMOVUPS(cRows[i/vectors].Offset(i%vectors*w.bytes), sums[i])
	}

	Label("term")

	terms := [vectors]reg.VecVirtual{w.vector(), w.vector()}
	for v, term := range terms {
		VMOVUPS(Mem{Base: panel, Disp: v * w.bytes}, term)
	}

	for i, row := range aRows {
		factor := w.vector()
		VBROADCASTSS(row, factor)

		for v, term := range terms {
			VFMADD231PS(term, factor, sums[i*vectors+v])
		}
	}

	LEAQ(Mem{Base: a, Index: aStride, Scale: floatBytes}, a)
	ADDQ(U32(vectors*w.bytes), panel)
	repeat("term", k)

	for i, sum := range sums {
		VMOVUPS(sum, cRows[i/vectors].Offset(i%vectors*w.bytes))
	}

	leave()
}

// rowsAt returns the addresses of four rows that are so many floats apart.
func rowsAt(base, down reg.Register) [rows]Mem {
	thrice := GP64()
	LEAQ(Mem{Base: down, Index: down, Scale: 2}, thrice)

	return [...]Mem{
		{Base: base},
		{Base: base, Index: down, Scale: floatBytes},
		{Base: base, Index: down, Scale: 2 * floatBytes},
		{Base: base, Index: thrice, Scale: floatBytes},
	}
}
