//go:build !amd64 || purego

package tape

func (t *Tape) skim(at int) int { return at }
