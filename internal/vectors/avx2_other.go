//go:build !amd64 || purego

package vectors

const noAVX2 = "vectors: built without AVX2"

func hasAVX2() bool { return false }

func scoreOneAVX2(*tile, *byte, int, []byte) { panic(noAVX2) }

func scoreFourAVX2(_ *tile, _, _, _, _ *byte, _ int, _ []byte) { panic(noAVX2) }

func nearOneAVX2(uint32, *byte, int, []byte) uint32 { panic(noAVX2) }

func nearFourAVX2(_ uint32, _, _, _, _ *byte, _ int, _ []byte) uint32 { panic(noAVX2) }
