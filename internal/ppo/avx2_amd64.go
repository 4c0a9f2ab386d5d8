//go:build !purego

package ppo

import "golang.org/x/sys/cpu"

// The routines fill so many numbers of a row at once.
const (
	wide   = 64
	narrow = 8
)

// addTo adds the product to c, with the bits that addPortably gives.
func (p product) addTo(c []float32) {
	if !cpu.X86.HasAVX2 {
		p.addPortably(c)

		return
	}

	a, b, down, along := p.a[:p.m*p.k], p.b[:p.k*p.n], p.k, 1
	if c = c[:p.m*p.n]; p.flipped {
		down, along = 1, p.m
	}

	j := 0

	for ; j+wide <= p.n; j += wide {
		for i := range p.m {
			addWideAVX2(&c[i*p.n+j], &a[i*down], &b[j], along, p.n, p.k)
		}
	}

	for ; j < p.n; j += narrow {
		var lanes [narrow]int32
		for lane := range min(narrow, p.n-j) {
			lanes[lane] = -1
		}

		for i := range p.m {
			addNarrowAVX2(&c[i*p.n+j], &a[i*down], &b[j], along, p.n, p.k, &lanes)
		}
	}
}

// addWideAVX2 adds a[l*aStride] times b[l*bStride:] to c, for each l below k, which is at least 1.
//
//go:noescape
func addWideAVX2(c, a, b *float32, aStride, bStride, k int)

// addNarrowAVX2 is the same, and touches only the lanes that are negative.
//
//go:noescape
func addNarrowAVX2(c, a, b *float32, aStride, bStride, k int, lanes *[8]int32)
