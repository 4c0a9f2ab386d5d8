//go:build generate

package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The routines here make the same operations as their portable twins, in the same order.

func squash() {
	TEXT("squashAVX2", NOSPLIT, "func(values *float32, fours int, constants *[14]float64)")

	values, fours, constants := load("values"), load("fours"), load("constants")
	constant := func(i int) reg.VecVirtual {
		vector := YMM()
		VBROADCASTSD(Mem{Base: constants, Disp: 8 * i}, vector)

		return vector
	}

	Label("four")

	// Of a NaN and a bound, the NaN is kept.
	x, s := YMM(), YMM()
	VCVTPS2PD(Mem{Base: values}, x)
	VMAXPD(x, constant(0), x)
	VMINPD(x, constant(1), x)
	VMULPD(x, x, s)

	polynomial := func(first int) reg.VecVirtual {
		sum := constant(first + 5)
		for i := 4; i >= 0; i-- {
			VMULPD(s, sum, sum)
			VADDPD(constant(first+i), sum, sum)
		}

		return sum
	}

	VMULPD(polynomial(2), x, x)
	VDIVPD(polynomial(8), x, x)
	VCVTPD2PSY(x, x.AsX())
	VMOVUPS(x.AsX(), Mem{Base: values})

	ADDQ(Imm(4*floatBytes), values)
	repeat("four", fours)
	leave()
}

func squares() {
	TEXT("squaresAVX2", NOSPLIT, "func(sums *[16]float64, values *float32, sixteens int)")

	out, values, sixteens := load("sums"), load("values"), load("sixteens")

	sums := [...]reg.VecVirtual{YMM(), YMM(), YMM(), YMM()}
	for _, sum := range sums {
		VXORPD(sum, sum, sum)
	}

	Label("sixteen")

	for i, sum := range sums {
		x := YMM()
		VCVTPS2PD(Mem{Base: values, Disp: i * 4 * floatBytes}, x)
		VFMADD231PD(x, x, sum) // the square of a float32 is exact, so fusing changes nothing
	}

	ADDQ(Imm(16*floatBytes), values)
	repeat("sixteen", sixteens)

	for i, sum := range sums {
		VMOVUPD(sum, Mem{Base: out, Disp: i * vectorBytes})
	}

	leave()
}

func move() {
	TEXT("moveAVX2", NOSPLIT, "func(values, gradient, first, second *float32, eights int, constants *[9]float32)")

	at, eights := GP64(), load("eights")
	place := func(name string) Mem { return Mem{Base: load(name), Index: at, Scale: 1} }
	values, gradient, first, second := place("values"), place("gradient"), place("first"), place("second")

	c := spread("constants", 9, floatBytes, VBROADCASTSS)
	clip, stride, unbias, epsilon, faded := c[0], c[1], c[2], c[3], c[4]

	zero, unsigned := YMM(), YMM()
	VXORPS(zero, zero, zero)
	VPCMPEQD(unsigned, unsigned, unsigned)
	VPSRLD(Imm(1), unsigned, unsigned)
	XORQ(at, at)

	// decay updates a moment, and returns it in the term's register.
	decay := func(moment Mem, by, term reg.VecVirtual) {
		const notLess = 5

		other := YMM()
		VMULPS(moment, by, other)
		VADDPS(other, term, term)
		VANDPS(term, unsigned, other)
		VCMPPS(Imm(notLess), faded, other, other)
		VANDPS(other, term, term)
		VMOVUPS(term, moment)
	}

	Label("eight")

	g, m, v := YMM(), YMM(), YMM()
	VMULPS(gradient, clip, g)
	VMOVUPS(zero, gradient)
	VMULPS(g, c[6], m)
	VMULPS(g, c[8], v)
	VMULPS(g, v, v)
	decay(first, c[5], m)
	decay(second, c[7], v)

	VSQRTPS(v, v)
	VMULPS(unbias, v, v)
	VADDPS(epsilon, v, v)
	VMULPS(stride, m, m)
	VDIVPS(v, m, m)
	VMOVUPS(values, v)
	VSUBPS(m, v, v)
	VMOVUPS(v, values)

	ADDQ(Imm(vectorBytes), at)
	repeat("eight", eights)
	leave()
}

// gaussian is a loop over four numbers of an action at a time.
type gaussian struct {
	at, fours                 reg.Register
	action, means, precisions Mem
}

func loadGaussian() gaussian {
	g := gaussian{at: GP64(), fours: load("fours")}
	g.action, g.means, g.precisions = g.place("action", floatBytes), g.place("means", floatBytes), g.place("precisions", 8)
	XORQ(g.at, g.at)

	return g
}

func (g gaussian) place(name string, size uint8) Mem {
	return Mem{Base: load(name), Index: g.at, Scale: size}
}

// begin starts the loop, and returns how many deviations the numbers are from their means.
func (g gaussian) begin() (z reg.VecVirtual) {
	z = YMM()

	Label("four")
	VMOVUPS(g.action, z.AsX())
	VSUBPS(g.means, z.AsX(), z.AsX())
	VCVTPS2PD(z.AsX(), z)
	VMULPD(g.precisions, z, z)

	return z
}

func (g gaussian) end() {
	ADDQ(Imm(4), g.at)
	repeat("four", g.fours)
}

func distance() {
	TEXT("distanceAVX2", NOSPLIT, "func(sums *[4]float64, action, means *float32, precisions *float64, fours int)")

	g, sums := loadGaussian(), YMM()
	VXORPD(sums, sums, sums)

	z := g.begin()
	VMULPD(z, z, z)
	VADDPD(z, sums, sums)
	g.end()

	VMOVUPD(sums, Mem{Base: load("sums")})
	leave()
}

func derive() {
	TEXT("deriveAVX2", NOSPLIT,
		"func(out, gradient, action, means *float32, precisions *float64, fours int, constants *[3]float64)")

	g, c := loadGaussian(), spread("constants", 3, 8, VBROADCASTSD)
	out, gradient := g.place("out", floatBytes), g.place("gradient", floatBytes)
	byLogProb, byEntropy, one := c[0], c[1], c[2]

	z, slope := g.begin(), YMM()
	VMULPD(byLogProb, z, slope)
	VMULPD(g.precisions, slope, slope)
	VCVTPD2PSY(slope, slope.AsX())
	VMOVUPS(slope.AsX(), out)

	VMULPD(z, z, z)
	VSUBPD(one, z, z)
	VMULPD(byLogProb, z, z)
	VADDPD(byEntropy, z, z)
	VCVTPD2PSY(z, z.AsX())
	VADDPS(gradient, z.AsX(), z.AsX())
	VMOVUPS(z.AsX(), gradient)

	g.end()
	leave()
}
