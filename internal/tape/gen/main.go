//go:build generate

// Command gen writes the AVX2 routine of package tape. It is described where it is declared.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")

	bytes := GLOBL("specials", RODATA|NOPTR)
	DATA(0, String("\"\\\x1f"))

	TEXT("skimAVX2", NOSPLIT,
		"func(text []byte, at int, escapes []uint32, unescaped *[256]byte) (end, count int)")

	text, last := Load(Param("text").Base(), GP64()), Load(Param("text").Len(), GP64())
	escapes, room := Load(Param("escapes").Base(), GP64()), Load(Param("escapes").Len(), GP64())
	at, unescaped, count := Load(Param("at"), GP64()), Load(Param("unescaped"), GP64()), GP64()
	XORQ(count, count)

	Comment("A block has a byte after it, which may belong to an escape.")
	SUBQ(Imm(33), last)

	quote, backslash, lastControl := repeated(bytes), repeated(bytes.Offset(1)), repeated(bytes.Offset(2))

	Label("block")
	CMPQ(at, last)
	JG(LabelRef("done"))

	block, special, other, found, start := YMM(), YMM(), YMM(), GP64(), GP64()
	VMOVDQU(Mem{Base: text, Index: at, Scale: 1}, block)
	VPMINUB(block, lastControl, special)
	VPCMPEQB(block, special, special)
	VPCMPEQB(block, quote, other)
	VPOR(other, special, special)
	VPCMPEQB(block, backslash, other)
	VPOR(other, special, special)
	VPMOVMSKB(special, found.As32())
	MOVQ(at, start)
	ADDQ(Imm(32), at)
	TESTL(found.As32(), found.As32())
	JZ(LabelRef("block"))

	Label("special")

	bit, letter := GP64(), GP64()
	BSFL(found.As32(), bit.As32())
	LEAQ(Mem{Base: start, Index: bit, Scale: 1}, at)
	CMPB(Mem{Base: text, Index: at, Scale: 1}, Imm('\\'))
	JNE(LabelRef("done"))

	MOVBQZX(Mem{Base: text, Index: at, Scale: 1, Disp: 1}, letter)
	CMPB(Mem{Base: unescaped, Index: letter, Scale: 1}, Imm(0))
	JE(LabelRef("done"))
	CMPQ(count, room)
	JE(LabelRef("done"))

	MOVL(at.(reg.GPVirtual).As32(), Mem{Base: escapes, Index: count, Scale: 4})
	INCQ(count)

	Comment("The escaped byte may be a quote or a backslash, and may lie past the block.")
	MOVQ(I32(^3), letter)
	SHLXQ(bit, letter, letter)
	ANDQ(letter, found)
	JNZ(LabelRef("special"))

	ADDQ(Imm(2), at)
	ADDQ(Imm(32), start)
	CMPQ(at, start)
	CMOVQLT(start, at)
	JMP(LabelRef("block"))

	Label("done")
	VZEROUPPER()
	Store(at, Return("end"))
	Store(count, Return("count"))
	RET()
	Generate()
}

func repeated(b Mem) reg.VecVirtual {
	vector := YMM()
	VPBROADCASTB(b, vector)

	return vector
}
