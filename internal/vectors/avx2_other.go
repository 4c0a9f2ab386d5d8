//go:build !amd64 || purego

package vectors

func hasAVX2() bool { return false }

func scoreOneAVX2(*tile, *byte, int, []byte) { panic("vectors: built without AVX2") }

func scoreFourAVX2(_ *tile, _, _, _, _ *byte, _ int, _ []byte) { panic("vectors: built without AVX2") }
