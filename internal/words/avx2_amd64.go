//go:build !purego

package words

import "golang.org/x/sys/cpu"

func hasAVX2() bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT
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

// squeezeAVX2 is the loop of appendSqueezed for one or more blocks of 32 bytes, and returns how many bytes it keeps. It
// may write to all of dst[:len(src)].
//
//go:noescape
func squeezeAVX2(dst []byte, src string, packings *[256][8]byte) int
