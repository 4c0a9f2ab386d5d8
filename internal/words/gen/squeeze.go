//go:build generate

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"

	"github.com/rowmill/rowmill/internal/gen/bytewise"
)

func squeeze() {
	TEXT("squeezeAVX2", NOSPLIT, "func(dst []byte, src string, packings *[256][8]byte) int")

	dst := Load(Param("dst").Base(), GP64())
	src := Load(Param("src").Base(), GP64())
	size := Load(Param("src").Len(), GP64())
	packings := Load(Param("packings"), GP64())

	space, controls, block := bytewise.Repeated(' '), bytewise.NewRange('\t', '\r'), AllocLocal(32)

	at, filled, spaceBefore := GP64(), GP64(), GP64()
	XORQ(at, at)
	XORQ(filled, filled)
	XORQ(spaceBefore, spaceBefore)

	Label("block")

	raw, white := YMM(), YMM()
	VMOVDQU(Mem{Base: src, Index: at, Scale: 1}, raw)
	VPCMPEQB(raw, space, white)
	VPOR(controls.Holds(raw), white, white)
	VPBLENDVB(white, space, raw, raw)
	VMOVDQU(raw, block)

	Comment("A byte is kept unless it and the one before are both white space.")

	spaces, kept := GP64(), GP64()
	VPMOVMSKB(white, spaces.As32())
	LEAQ(Mem{Base: spaceBefore, Index: spaces, Scale: 2}, kept)
	ANDQ(spaces, kept)
	NOTQ(kept)
	SHRQ(Imm(31), spaces)
	MOVQ(spaces, spaceBefore)

	Comment("Of each eight bytes, those that are kept move to the front.")

	for offset := 0; offset < 32; offset += 8 {
		mask, bytes, order := GP64(), XMM(), XMM()
		MOVBQZX(kept.As8(), mask)
		SHRQ(Imm(8), kept)
		VMOVQ(block.Offset(offset), bytes)
		VMOVQ(Mem{Base: packings, Index: mask, Scale: 8}, order)
		VPSHUFB(order, bytes, bytes)
		VMOVQ(bytes, Mem{Base: dst, Index: filled, Scale: 1})
		POPCNTQ(mask, mask)
		ADDQ(mask, filled)
	}

	ADDQ(Imm(32), at)
	CMPQ(at, size)
	JL(LabelRef("block"))

	VZEROUPPER()
	Store(filled, ReturnIndex(0))
	RET()
}
