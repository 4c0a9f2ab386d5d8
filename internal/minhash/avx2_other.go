//go:build !amd64 || purego

package minhash

func hasAVX2() bool { return false }

func lowerAVX2(_, _, _ *[block]uint32, _ []uint64) { panic("minhash: built without AVX2") }
