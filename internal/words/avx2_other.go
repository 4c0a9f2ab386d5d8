//go:build !amd64 || purego

package words

func hasAVX2() bool { return false }

func foldASCIIAVX2([]byte, string) int { panic("words: built without AVX2") }

func findEdgesAVX2([]uint16, []byte) int { panic("words: built without AVX2") }

func squeezeAVX2([]byte, string, *[256][8]byte) int { panic("words: built without AVX2") }
