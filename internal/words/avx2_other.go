//go:build !amd64 || purego

package words

func hasAVX2() bool { return false }

func hasAVX512() bool { return false }

func foldASCIIAVX2([]byte, string) int { panic("words: built without AVX2") }

func findEdgesAVX2([]uint16, []byte) int { panic("words: built without AVX2") }

func findEdgesAVX512([]uint16, []byte) int { panic("words: built without AVX-512") }

func hashWordsBMI2([]uint64, *uint16, *byte, *[hashBlock][2]uint64, uint64) {
	panic("words: built without BMI2")
}

func sumGramsAVX512(_, _ []uint64, _ int) { panic("words: built without AVX-512") }

func squeezeAVX2([]byte, string, *[256][8]byte) int { panic("words: built without AVX2") }
