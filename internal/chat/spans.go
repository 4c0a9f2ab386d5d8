package chat

import (
	"iter"
	"slices"
	"sort"

	"github.com/rowmill/rowmill/internal/jinja"
)

// spansIn returns the spans that have a byte from start up to end.
func spansIn(spans []jinja.Span, start, end int) []jinja.Span {
	spans = jinja.SpansFrom(spans, start)

	return spans[:sort.Search(len(spans), func(i int) bool { return spans[i].Start >= end })]
}

// gapsFrom yields the template's own stretches of an output from an offset on, each with where it starts.
func gapsFrom(out jinja.Output, offset int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for _, span := range jinja.SpansFrom(out.Spans, offset) {
			if span.Start > offset && !yield(offset, out.Text[offset:span.Start]) {
				return
			}

			offset = span.End
		}

		yield(offset, out.Text[offset:])
	}
}

// gapBefore returns the template's own text before the span of that index, and where it starts. The index after the
// last stands for the end of the output.
func gapBefore(out jinja.Output, span int) (int, []byte) {
	start, end := 0, len(out.Text)

	if span > 0 {
		start = out.Spans[span-1].End
	}

	if span < len(out.Spans) {
		end = out.Spans[span].Start
	}

	return start, out.Text[start:end]
}

// gapAfter returns the template's own text after the last span of an origin. It reports false if there is no such span.
func gapAfter(out jinja.Output, from jinja.Origin) (string, bool) {
	for i, span := range slices.Backward(out.Spans) {
		if span.From == from {
			_, gap := gapBefore(out, i+1)

			return string(gap), true
		}
	}

	return "", false
}

// sharedPrefix counts the leading values that two lists have in common.
func sharedPrefix[T comparable](a, b []T) int {
	n := min(len(a), len(b))

	for i := range n {
		if a[i] != b[i] {
			return i
		}
	}

	return n
}
