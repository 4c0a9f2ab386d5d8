//go:build generate

// Command gen writes the AVX2 routines of package vectors. They are described where they are declared.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A step is one pair of numbers from each of a panel's 16 codes, and fills two vectors. So do a query's 16 sums.
const (
	vectors      = 2
	vectorBytes  = 32
	pairBytes    = 4
	tileRowBytes = 256 * 4
)

func main() {
	ConstraintExpr("!purego")

	TEXT("scoreOneAVX2", NOSPLIT, "func(scores *[4][256]int32, query0 *byte, codeBytes int, panels []byte)")
	score(1)

	TEXT("scoreFourAVX2", NOSPLIT,
		"func(scores *[4][256]int32, query0, query1, query2, query3 *byte, codeBytes int, panels []byte)")
	score(4)

	Generate()
}

func score(count int) {
	queries := make([]reg.Register, count)
	for q := range queries {
		queries[q] = Load(Param(fmt.Sprint("query", q)), GP64())
	}

	scores, codeBytes := Load(Param("scores"), GP64()), Load(Param("codeBytes"), GP64())
	step, end := Load(Param("panels").Base(), GP64()), Load(Param("panels").Len(), GP64())
	ADDQ(step, end)

	Label("panel")

	for q, sums := range sumPanel(queries, step, codeBytes) {
		for i, sum := range sums {
			VMOVDQU(sum, Mem{Base: scores, Disp: q*tileRowBytes + i*vectorBytes})
		}
	}

	ADDQ(Imm(vectors*vectorBytes), scores)
	CMPQ(step, end)
	JB(LabelRef("panel"))

	VZEROUPPER()
	RET()
}

// sumPanel leaves step at the next panel.
func sumPanel(queries []reg.Register, step, codeBytes reg.Register) [][vectors]reg.VecVirtual {
	sums := make([][vectors]reg.VecVirtual, len(queries))
	for q := range sums {
		for i := range vectors {
			sums[q][i] = YMM()
			VPXOR(sums[q][i], sums[q][i], sums[q][i])
		}
	}

	at := GP64()
	XORQ(at, at)

	Label("step")

	var codes [vectors]reg.VecVirtual
	for i := range codes {
		codes[i] = YMM()
		VMOVDQU(Mem{Base: step, Disp: i * vectorBytes}, codes[i])
	}

	for q, query := range queries {
		pair := YMM()
		VPBROADCASTD(Mem{Base: query, Index: at, Scale: 1}, pair)

		for i := range vectors {
			products := YMM()
			VPMADDWD(pair, codes[i], products)
			VPADDD(products, sums[q][i], sums[q][i])
		}
	}

	ADDQ(Imm(vectors*vectorBytes), step)
	ADDQ(Imm(pairBytes), at)
	CMPQ(at, codeBytes)
	JB(LabelRef("step"))

	return sums
}
