//go:build !purego

package minhash

import "golang.org/x/sys/cpu"

func widestKernel() kernel {
	switch {
	case cpu.X86.HasAVX512F:
		return avx512
	case cpu.X86.HasAVX2:
		return avx2
	default:
		return portable
	}
}

// lowerAVX2 is lowerPortable, with all the lanes in registers at once.
//
//go:noescape
func lowerAVX2(minima, factors, offsets *[block]uint32, grams []uint64)

// lowerAVX512 is lowerAVX2 for twice as many lanes.
//
//go:noescape
func lowerAVX512(minima, factors, offsets *[wideBlock]uint32, grams []uint64)
