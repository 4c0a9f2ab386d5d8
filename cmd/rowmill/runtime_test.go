package main

import "testing"

func TestGarbageGetsRoomByWhatCollectingCosts(t *testing.T) {
	const mib = 1 << 20

	for _, c := range []struct {
		name                string
		live, scanned, room uint64
	}{
		{"a tiny heap", 2 * mib, mib, 16 * mib},
		{"a small heap", 32 * mib, mib, 128 * mib},
		{"a heap of text", 1000 * mib, mib, 500 * mib},
		{"a heap of pointers", 1000 * mib, 1000 * mib, 4000 * mib},
	} {
		if got := c.live * uint64(gcPercent(c.live, c.scanned, 2)) / 100; got != c.room {
			t.Errorf("%s: got %d MiB, want %d", c.name, got/mib, c.room/mib)
		}
	}
}
