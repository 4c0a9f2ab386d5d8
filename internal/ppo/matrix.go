package ppo

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"
)

//go:generate go run -tags generate ./gen -out avx2_amd64.s

// product is a·b, where b has k rows of n numbers. A has m rows of k, or if it is flipped, k rows of m.
//
// Each of its sums is taken in order, so a row's bits depend neither on the other rows nor on threads. B is never
// flipped: gonum then takes dot products, whose order of summing depends on where in memory the numbers lie.
type product struct {
	a, b    []float32
	m, k, n int
	flipped bool
}

// addPortably adds the product to c.
func (p product) addPortably(c []float32) {
	layout, stride := blas.NoTrans, p.k
	if p.flipped {
		layout, stride = blas.Trans, p.m
	}

	gonum.Implementation{}.Sgemm(layout, blas.NoTrans, p.m, p.n, p.k, 1, p.a, stride, p.b, p.n, 1, c, p.n)
}

// transpose writes the columns of a matrix with so many rows as the rows of another.
func transpose(to, from []float32, rows int) {
	width := len(from) / rows

	for i := range rows {
		for j, value := range from[i*width:][:width] {
			to[j*rows+i] = value
		}
	}
}

// squash replaces each number by its tanh, to within 1e-6. It is Lambert's continued fraction, cut off after eleven
// terms, as math.Tanh would take longer than the products do.
func squash(values []float32) {
	const saturated = 7.6

	for i, value := range values {
		x := float64(value)
		if x > saturated {
			x = saturated
		} else if x < -saturated {
			x = -saturated
		}

		s := x * x
		above := 13749310575 + s*(1964187225+s*(64324260+s*(675675+s*(2145+s))))
		below := 13749310575 + s*(6547290750+s*(413513100+s*(7567560+s*(45045+s*66))))
		values[i] = float32(x * above / below)
	}
}

// sized returns a slice of n elements, in the same memory if that has room.
func sized[T any](buffer []T, n int) []T {
	return slices.Grow(buffer[:0], n)[:n]
}

// rowOf returns one row of a matrix.
func rowOf[T any](matrix []T, row, width int) []T {
	return matrix[row*width:][:width]
}
