//go:build !purego

package vectors

import "golang.org/x/sys/cpu"

func hasAVX2() bool { return cpu.X86.HasAVX2 }

// scoreOneAVX2 is scorePortable, into the first row of a tile. There must be at least one panel.
//
//go:noescape
func scoreOneAVX2(scores *tile, query0 *byte, codeBytes int, panels []byte)

// scoreFourAVX2 fills all four rows.
//
//go:noescape
func scoreFourAVX2(scores *tile, query0, query1, query2, query3 *byte, codeBytes int, panels []byte)

// nearOneAVX2 is nearPortable, but may set more bits: a difference is cut off at 16 bits and a sum wraps at 32, and
// both only make a distance smaller. There must be at least one panel.
//
//go:noescape
func nearOneAVX2(limit uint32, query0 *byte, codeBytes int, panels []byte) (near uint32)

// nearFourAVX2 sets the bits of any of four queries.
//
//go:noescape
func nearFourAVX2(limit uint32, query0, query1, query2, query3 *byte, codeBytes int, panels []byte) (near uint32)
