package compat

import (
	"math"
	"strconv"
)

// counts is the range of a length, or of a number of items or properties.
type counts struct{ least, most int }

func (r counts) empty() bool { return r.least > r.most }

func (s shape) counts(keywords func(*node) (least, most *int)) counts {
	r := counts{0, math.MaxInt}

	for _, n := range s.nodes {
		least, most := keywords(n)
		if least != nil {
			r.least = max(r.least, *least)
		}

		if most != nil {
			r.most = min(r.most, *most)
		}
	}

	return r
}

// countsWithin compares the keywords min<what> and max<what>.
func (c claim) countsWithin(what string, inner, outer counts) []Finding {
	written := func(count int) string {
		if count == math.MaxInt {
			return "none"
		}

		return strconv.Itoa(count)
	}

	var found []Finding

	if outer.least > inner.least {
		found = c.changed("min"+what, inner.least, outer.least)
	}

	if outer.most < inner.most {
		found = append(found, c.changed("max"+what, written(inner.most), written(outer.most))...)
	}

	return found
}
