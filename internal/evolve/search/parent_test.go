package search

import (
	"math"
	"slices"
	"testing"
)

func scored(parent *Candidate, children int, passes ...int) *Candidate {
	c := &Candidate{Parent: parent, children: children}
	for _, count := range passes {
		c.Outcomes = append(c.Outcomes, &Outcome{Passes: count})
	}

	return c
}

// The lists of the four tasks are {A, B}, {B, E}, {C} and {A, B, C, D, E}. B dominates A, and C dominates D.
func TestParentsAreDrawnByTheListsThatTheyAreOn(t *testing.T) {
	pool := []*Candidate{
		scored(nil, 0, 2, 0, 0, 0),
		scored(nil, 0, 2, 2, 0, 0),
		scored(nil, 0, 1, 1, 2, 0),
		scored(nil, 0, 1, 1, 1, 0),
		scored(nil, 0, 0, 2, 1, 0),
	}

	drawn := make([]int, len(pool))
	for point := range 700 {
		drawn[slices.Index(pool, fromFront(pool, (float64(point)+0.5)/700))]++
	}

	if want := []int{0, 300, 200, 0, 200}; !slices.Equal(drawn, want) {
		t.Errorf("got %v, want %v", drawn, want)
	}
}

func TestEqualsStayOnTheFrontAndTheBestAtNothingIsOffIt(t *testing.T) {
	if got := frontWeights([][]int{{2, 0}, {2, 0}, {1, 1}, {0, 2}}); !slices.Equal(got, []int{1, 1, 0, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestBounds(t *testing.T) {
	for _, c := range []struct {
		score                  float64
		depth, nodes, children int
		want                   float64
	}{
		{0.5, 0, 1, 0, 1.332555},  // 0.5 + √ln 2
		{0.25, 0, 4, 2, 0.929778}, // 0.25 + √(ln 4 / 3)
		{0.5, 1, 4, 1, 1.166044},  // 0.5 + 0.8 √(ln 4 / 2)
		{0.5, 2, 4, 0, 1.253542},  // 0.5 + 0.64 √ln 4
	} {
		if got := bound(c.score, c.depth, c.nodes, c.children); math.Abs(got-c.want) > 1e-6 {
			t.Errorf("%+v: got %f", c, got)
		}
	}

	root := scored(nil, 2, 1, 0, 0, 0)
	child := scored(root, 1, 1, 1, 0, 0)
	grandchild := scored(child, 0, 1, 0, 1, 0)
	pool := []*Candidate{root, child, grandchild}

	if byBound(pool, 1, 4) != grandchild {
		t.Error("1.254 is the highest bound")
	}

	if grandchild.children = 1; byBound(pool, 1, 4) != child {
		t.Error("a child brings the grandchild's bound down to 1.033, below 1.166")
	}
}
