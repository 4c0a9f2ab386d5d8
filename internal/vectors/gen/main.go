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

	// checkBytes is how much of a code lies between two looks at the distances so far.
	checkBytes = 64
)

func main() {
	ConstraintExpr("!purego")

	for _, width := range []struct {
		name, queries string
		count         int
	}{{"One", "query0", 1}, {"Four", "query0, query1, query2, query3", 4}} {
		operands := width.queries + " *byte, codeBytes int, panels []byte"

		TEXT("score"+width.name+"AVX2", NOSPLIT, "func(scores *[4][256]int32, "+operands+")")
		load(width.count).score()

		TEXT("near"+width.name+"AVX2", NOSPLIT, "func(limit uint32, "+operands+") (near uint32)")
		load(width.count).near()
	}

	Generate()
}

// walk is a pass of some queries over panels.
type walk struct {
	queries []reg.Register

	// step goes through the panels up to end, and at through the queries up to codeBytes.
	step, end, at, codeBytes reg.Register

	// sums has two vectors for each query.
	sums []reg.VecVirtual
}

func load(count int) *walk {
	w := &walk{at: GP64(), codeBytes: Load(Param("codeBytes"), GP64())}
	w.step, w.end = Load(Param("panels").Base(), GP64()), Load(Param("panels").Len(), GP64())
	ADDQ(w.step, w.end)

	for q := range count {
		w.queries, w.sums = append(w.queries, Load(Param(fmt.Sprint("query", q)), GP64())), append(w.sums, YMM(), YMM())
	}

	return w
}

func (w *walk) startPanel() {
	Label("panel")
	XORQ(w.at, w.at)

	for _, sum := range w.sums {
		VPXOR(sum, sum, sum)
	}
}

// addSteps adds a term for each query and code to the sums, until at reaches a bound.
func (w *walk) addSteps(bound reg.Register, term func(pair, codes, result reg.VecVirtual)) {
	Label("step")

	var codes [vectors]reg.VecVirtual
	for i := range codes {
		codes[i] = YMM()
		VMOVDQU(Mem{Base: w.step, Disp: i * vectorBytes}, codes[i])
	}

	for q, query := range w.queries {
		pair := YMM()
		VPBROADCASTD(Mem{Base: query, Index: w.at, Scale: 1}, pair)

		for i, sum := range w.sums[q*vectors:][:vectors] {
			result := YMM()
			term(pair, codes[i], result)
			VPADDD(result, sum, sum)
		}
	}

	ADDQ(Imm(vectors*vectorBytes), w.step)
	ADDQ(Imm(pairBytes), w.at)
	CMPQ(w.at, bound)
	JB(LabelRef("step"))
}

func (w *walk) nextPanel() {
	CMPQ(w.step, w.end)
	JB(LabelRef("panel"))
	VZEROUPPER()
}

func (w *walk) score() {
	scores := Load(Param("scores"), GP64())

	w.startPanel()
	w.addSteps(w.codeBytes, func(pair, codes, result reg.VecVirtual) { VPMADDWD(pair, codes, result) })

	for i, sum := range w.sums {
		VMOVDQU(sum, Mem{Base: scores, Disp: i/vectors*tileRowBytes + i%vectors*vectorBytes})
	}

	ADDQ(Imm(vectors*vectorBytes), scores)
	w.nextPanel()
	RET()
}

func (w *walk) near() {
	limit, near, bit, bound := YMM(), GP32(), GP32(), GP64()

	VMOVD(Load(Param("limit"), GP32()), limit.AsX())
	VPBROADCASTD(limit.AsX(), limit)
	XORL(near, near)
	MOVL(U32(1), bit)

	w.startPanel()
	Label("stretch")
	LEAQ(Mem{Base: w.at, Disp: checkBytes}, bound)
	CMPQ(bound, w.codeBytes)
	CMOVQHI(w.codeBytes, bound)

	w.addSteps(bound, func(pair, codes, result reg.VecVirtual) {
		VPSUBSW(pair, codes, result)
		VPMADDWD(result, result, result)
	})

	w.jumpIfAllOver(limit, "far")
	CMPQ(w.at, w.codeBytes)
	JB(LabelRef("stretch"))
	ORL(bit, near)

	Label("far")
	Comment("What is left of the panel has 16 bytes for each that is left of a query.")
	SUBQ(w.codeBytes, w.at)
	SHLQ(Imm(4), w.at)
	SUBQ(w.at, w.step)
	ADDL(bit, bit)
	w.nextPanel()

	Store(near, Return("near"))
	RET()
}

func (w *walk) jumpIfAllOver(limit reg.VecVirtual, label string) {
	least, within := YMM(), YMM()

	VPMINUD(w.sums[0], w.sums[1], least)

	for _, sum := range w.sums[2:] {
		VPMINUD(sum, least, least)
	}

	VPMINUD(limit, least, within)
	VPCMPEQD(within, least, within)
	VPTEST(within, within)
	JZ(LabelRef(label))
}
