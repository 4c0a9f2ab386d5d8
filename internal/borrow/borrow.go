// Package borrow views bytes as a string, and a string as bytes, without a copy.
package borrow

import "unsafe"

// String shares the memory of some bytes, which must not change while it is in use.
func String(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// Bytes shares the memory of a string. No one may write to them.
func Bytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
