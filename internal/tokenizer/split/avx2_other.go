//go:build !amd64 || purego

package split

func hasAVX2() bool { return false }

func classifyAVX2(*[64]byte, *[7]uint64) { panic("split: built without AVX2") }
