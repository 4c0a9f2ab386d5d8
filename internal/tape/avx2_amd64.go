//go:build !purego

package tape

import "golang.org/x/sys/cpu"

//go:generate go run -tags generate ./gen -out avx2_amd64.s

// skim moves on through a string, over plain text and escapes of two bytes, and notes those. It may stop anywhere
// between them.
func (t *Tape) skim(at int) int {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasBMI2 {
		return at
	}

	noted := len(t.escapes)
	end, count := skimAVX2(t.text, at, t.escapes[noted:cap(t.escapes)], &unescaped)
	t.escapes = t.escapes[:noted+count]

	return end
}

// skimAVX2 takes 32 bytes at once, and stops near the end of the text or when escapes is full.
//
//go:noescape
func skimAVX2(text []byte, at int, escapes []uint32, unescaped *[256]byte) (end, count int)
