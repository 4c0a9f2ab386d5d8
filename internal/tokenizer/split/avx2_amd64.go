//go:build !purego

package split

import "golang.org/x/sys/cpu"

func hasAVX2() bool { return cpu.X86.HasAVX2 }

// classifyAVX2 gives each byte of a text a bit in each of the marks. They are set, in this order, for ASCII's letters,
// digits, the space, its other white space, line breaks, the apostrophe, and bytes that are not ASCII.
//
//go:noescape
func classifyAVX2(text *[64]byte, marks *[7]uint64)
