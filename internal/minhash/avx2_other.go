//go:build !amd64 || purego

package minhash

func widestKernel() kernel { return portable }

func lowerAVX2(_, _, _ *[block]uint32, _ []uint64) { panic("minhash: built without AVX2") }

func lowerAVX512(_, _, _ *[wideBlock]uint32, _ []uint64) { panic("minhash: built without AVX-512") }
