//go:build !purego

package minhash

import "golang.org/x/sys/cpu"

func hasAVX2() bool { return cpu.X86.HasAVX2 }

// lowerAVX2 is lowerPortable, with all the lanes in registers at once.
//
//go:noescape
func lowerAVX2(minima, factors, offsets *[block]uint32, grams []uint64)
