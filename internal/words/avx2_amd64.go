//go:build !purego

package words

import "golang.org/x/sys/cpu"

func hasAVX2() bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT
}

func hasAVX512() bool {
	return hasAVX2() && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VBMI2
}

// foldASCIIAVX2 folds whole blocks of 32 bytes, stops at the first byte that is not ASCII, and returns how far it
// got. It may write to all of dst[:len(src)].
//
//go:noescape
func foldASCIIAVX2(dst []byte, src string) int

// findEdgesAVX2 is findEdgesPortable for one or more blocks of 64 bytes. It may write 8 entries more than it counts.
//
//go:noescape
func findEdgesAVX2(edges []uint16, folded []byte) int

// findEdgesAVX512 is findEdgesAVX2, but may write 32 entries more than it counts.
//
//go:noescape
func findEdgesAVX512(edges []uint16, folded []byte) int

// hashWordsBMI2 is the loop of hashWords, for one word or more.
//
//go:noescape
func hashWordsBMI2(hashes []uint64, edges *uint16, folded *byte, firstBytes *[hashBlock][2]uint64, begun uint64)

// sumGramsAVX512 gives the hashes that roll does, each straight from the n words that start at its own position. N is
// 2 or more. It works on eight at once, and so may read and write up to seven too many.
//
//go:noescape
func sumGramsAVX512(grams, words []uint64, n int)

// squeezeAVX2 is the loop of appendSqueezed for one or more blocks of 32 bytes, and returns how many bytes it keeps. It
// may write to all of dst[:len(src)].
//
//go:noescape
func squeezeAVX2(dst []byte, src string, packings *[256][8]byte) int
