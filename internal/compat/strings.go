package compat

import "slices"

func (s shape) lengths() counts {
	return s.counts(func(n *node) (*int, *int) { return n.MinLength, n.MaxLength })
}

func (c claim) stringsWithin(inner, outer shape) []Finding {
	found := c.countsWithin("Length", inner.lengths(), outer.lengths())

	formats := collect(inner, formatOf)
	for _, format := range collect(outer, formatOf) {
		if checkable(format) && !slices.Contains(formats, format) {
			found = append(found, c.changed("format", append(formats, "none")[0], format)...)
		}
	}

	for _, pattern := range collect(outer, patternOf) {
		found = append(found, c.patternWithin(inner, pattern)...)
	}

	return found
}

func (c claim) patternWithin(inner shape, pattern string) []Finding {
	patterns := collect(inner, patternOf)
	if slices.Contains(patterns, pattern) {
		return nil
	}

	example, outcome := escape(patterns, inner.lengths().least, pattern)

	switch {
	case outcome == trapped:
		return nil
	case outcome == escaped && inner.accepts(example):
		return c.lost(brief(example) + ", as the pattern changed")
	default:
		return undecided("the pattern changed, and the two cannot be compared")
	}
}
