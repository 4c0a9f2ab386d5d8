//go:build generate

// Command gen writes the vector routines of package ppo. They are described where they are declared.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatBytes  = 4
	vectorBytes = 32
)

func main() {
	ConstraintExpr("!purego")

	products()
	squash()
	squares()
	move()
	distance()
	derive()

	Generate()
}

func load(name string) reg.Register { return Load(Param(name), GP64()) }

// repeat ends a loop from a label, which goes round so many times.
func repeat(label string, times reg.Register) {
	DECQ(times)
	JNZ(LabelRef(label))
}

func leave() {
	VZEROUPPER()
	RET()
}

// spread returns a vector for each of so many numbers that a parameter points to, with that number in every lane.
func spread(name string, count, size int, broadcast func(...Op)) []reg.VecVirtual {
	base, vectors := load(name), make([]reg.VecVirtual, count)

	for i := range vectors {
		vectors[i] = YMM()
		broadcast(Mem{Base: base, Disp: i * size}, vectors[i])
	}

	return vectors
}
