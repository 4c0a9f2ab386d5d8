//go:build !purego

package ppo

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

const (
	// The routines for one row fill so many of its numbers at once.
	wide   = 64
	narrow = 8

	// A tile has so many rows. It takes up to depth terms at once, whose part of b then fits the first cache.
	tileRows = 4
	depth    = 192

	columnsAVX2   = 16
	columnsAVX512 = 32

	cacheLine = 64
)

func hasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }

// addTo adds the product to c. It rounds once for each term, where addPortably rounds twice.
func (p product) addTo(c []float32) {
	switch {
	case !hasAVX2():
		p.addPortably(c)
	case cpu.X86.HasAVX512F:
		p.addByTiles(c, columnsAVX512)
	default:
		p.addByTiles(c, columnsAVX2)
	}
}

// addByTiles gives the same bits with tiles of either width, as do the routines for the rows and columns left over.
func (p product) addByTiles(c []float32, width int) {
	p.a, p.b, c = p.a[:p.m*p.k], p.b[:p.k*p.n], c[:p.m*p.n]
	rows, columns := p.m-p.m%tileRows, p.n-p.n%width

	if rows > 0 && columns > 0 {
		p.addTiles(c, rows, columns, width)
	}

	p.addRows(c, 0, rows, columns)
	p.addRows(c, rows, p.m, 0)
}

// strides returns how far apart in a the rows are, and the terms of one row.
func (p product) strides() (down, along int) {
	if p.flipped {
		return 1, p.m
	}

	return p.k, 1
}

// addTiles fills the first rows and columns.
func (p product) addTiles(c []float32, rows, columns, width int) {
	var room [(depth + 1) * columnsAVX512]float32

	// A vector that lies across two lines of the cache takes twice as long to load.
	panel := &room[-uintptr(unsafe.Pointer(&room))%cacheLine/floatBytes]
	down, along := p.strides()

	for l := 0; l < p.k; l += depth {
		terms := min(depth, p.k-l)

		for j := 0; j < columns; j += width {
			if width == columnsAVX512 {
				packAVX512(panel, &p.b[l*p.n+j], p.n, terms)
			} else {
				packAVX2(panel, &p.b[l*p.n+j], p.n, terms)
			}

			for i := 0; i < rows; i += tileRows {
				if to, from := &c[i*p.n+j], &p.a[i*down+l*along]; width == columnsAVX512 {
					addTileAVX512(to, from, panel, along, terms, down, p.n)
				} else {
					addTileAVX2(to, from, panel, along, terms, down, p.n)
				}
			}
		}
	}
}

// addRows fills a range of rows, from column j on.
func (p product) addRows(c []float32, from, to, j int) {
	down, along := p.strides()

	for ; j+wide <= p.n; j += wide {
		for i := from; i < to; i++ {
			addWideAVX2(&c[i*p.n+j], &p.a[i*down], &p.b[j], along, p.n, p.k)
		}
	}

	for ; j < p.n; j += narrow {
		var lanes [narrow]int32
		for lane := range min(narrow, p.n-j) {
			lanes[lane] = -1
		}

		for i := from; i < to; i++ {
			addNarrowAVX2(&c[i*p.n+j], &p.a[i*down], &p.b[j], along, p.n, p.k, &lanes)
		}
	}
}

// vectors returns how many whole vectors of so many lanes the assembly can take of n numbers.
func vectors(n, lanes int) int {
	if !hasAVX2() {
		return 0
	}

	return n / lanes
}

// squash has the bits of squashPortably.
func squash(values []float32) {
	fours := vectors(len(values), 4)
	if fours > 0 {
		squashAVX2(&values[0], fours, &[...]float64{-saturated, saturated, p0, p1, p2, p3, p4, 1, p0, q1, q2, q3, q4, q5})
	}

	squashPortably(values[4*fours:])
}

// squares has the bits of squaresPortably.
func squares(values []float32) float64 {
	var sums [squareLanes]float64

	sixteens := vectors(len(values), squareLanes)
	if sixteens > 0 {
		squaresAVX2(&sums, &values[0], sixteens)
	}

	return squaresPortably(sums, values[squareLanes*sixteens:])
}

// move has the bits of movePortably.
func (s stride) move(t tensor, first, second []float32) {
	eights := vectors(len(t.values), 8)
	if eights > 0 {
		moveAVX2(&t.values[0], &t.gradient[0], &first[0], &second[0], eights, &[...]float32{
			s.clip, s.length, s.unbias, epsilon, faded, firstDecay, 1 - firstDecay, secondDecay, 1 - secondDecay,
		})
	}

	s.movePortably(t, first, second, 8*eights)
}

// distance has the bits of distancePortably.
func (g *gaussian) distance(action []float32) float64 {
	var sums [4]float64

	fours := vectors(len(g.means), 4)
	if action = action[:len(g.means)]; fours > 0 {
		distanceAVX2(&sums, &action[0], &g.means[0], &g.precisions[0], fours)
	}

	return g.distancePortably(sums, action, 4*fours)
}

// derive has the bits of derivePortably.
func (g *gaussian) derive(out, action []float32, byLogProb, byEntropy float64) {
	fours := vectors(len(g.means), 4)
	if out, action = out[:len(g.means)], action[:len(g.means)]; fours > 0 {
		deriveAVX2(&out[0], &g.logStd.gradient[0], &action[0], &g.means[0], &g.precisions[0], fours,
			&[...]float64{byLogProb, byEntropy, 1})
	}

	g.derivePortably(out, action, byLogProb, byEntropy, 4*fours)
}

// addWideAVX2 adds a[l*aStride] times b[l*bStride:] to c, for each l below k, which is at least 1.
//
//go:noescape
func addWideAVX2(c, a, b *float32, aStride, bStride, k int)

// addNarrowAVX2 is the same, and touches only the lanes that are negative.
//
//go:noescape
func addNarrowAVX2(c, a, b *float32, aStride, bStride, k int, lanes *[8]int32)

// packAVX2 copies a tile's columns from k rows of b, to lie one after another.
//
//go:noescape
func packAVX2(panel, b *float32, bStride, k int)

//go:noescape
func packAVX512(panel, b *float32, bStride, k int)

// addTileAVX2 adds a[i*aDown+l*aStride] times row l of the panel to c[i*cDown:], for each row i of a tile.
//
//go:noescape
func addTileAVX2(c, a, panel *float32, aStride, k, aDown, cDown int)

//go:noescape
func addTileAVX512(c, a, panel *float32, aStride, k, aDown, cDown int)

// squashAVX2 takes the two bounds, and then the coefficients above and below the line, from the lowest power up.
//
//go:noescape
func squashAVX2(values *float32, fours int, constants *[14]float64)

//go:noescape
func squaresAVX2(sums *[16]float64, values *float32, sixteens int)

//go:noescape
func moveAVX2(values, gradient, first, second *float32, eights int, constants *[9]float32)

//go:noescape
func distanceAVX2(sums *[4]float64, action, means *float32, precisions *float64, fours int)

//go:noescape
func deriveAVX2(out, gradient, action, means *float32, precisions *float64, fours int, constants *[3]float64)
