package jinja

import (
	"slices"
	"testing"
)

func TestSpansFromAreThoseThatEndAfterAnOffset(t *testing.T) {
	var spans []Span

	for count := range 30 {
		for offset := range 3*count + 1 {
			want := slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.End <= offset })
			if got := SpansFrom(spans, offset); !slices.Equal(got, want) {
				t.Fatalf("of %d spans from %d: got %v, want %v", count, offset, got, want)
			}
		}

		spans = append(spans, Span{Start: 3 * count, End: 3*count + 2})
	}
}
