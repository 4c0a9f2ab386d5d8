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
	width, i := len(from)/rows, 0

	// With one row at a time, each number would go to another line of the cache.
	for ; i+4 <= rows; i += 4 {
		a, b, c, d := rowOf(from, i, width), rowOf(from, i+1, width), rowOf(from, i+2, width), rowOf(from, i+3, width)

		for j := range a {
			four := (*[4]float32)(to[j*rows+i:])
			four[0], four[1], four[2], four[3] = a[j], b[j], c[j], d[j]
		}
	}

	for ; i < rows; i++ {
		for j, value := range rowOf(from, i, width) {
			to[j*rows+i] = value
		}
	}
}

// These make Lambert's continued fraction for tanh, cut off after eleven terms.
const (
	p0, p1, p2, p3, p4 = 13749310575, 1964187225, 64324260, 675675, 2145
	q1, q2, q3, q4, q5 = 6547290750, 413513100, 7567560, 45045, 66

	saturated = 7.6
)

// squashPortably replaces each number by its tanh, to within 1e-6. math.Tanh would take longer than the products do.
func squashPortably(values []float32) {
	for i, value := range values {
		x := float64(value)
		if x > saturated {
			x = saturated
		} else if x < -saturated {
			x = -saturated
		}

		s := x * x
		above := p0 + s*(p1+s*(p2+s*(p3+s*(p4+s))))
		below := p0 + s*(q1+s*(q2+s*(q3+s*(q4+s*q5))))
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
