//go:build !linux

package main

// oneCore returns the start of a command that runs Go code on one thread at a time. Only Linux can pin it.
func oneCore() []string { return []string{"env", "GOMAXPROCS=1"} }
