package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// claim gives its verdict once all sides have played.
type claim func() Verdict

// Verdict is a figure beside its target.
type Verdict struct {
	Work   string  `json:"work"`
	Beside string  `json:"beside"`
	Value  float64 `json:"value"`
	Unit   string  `json:"unit"`

	// Target is the least that Value should be, or with AtMost the most. With neither, the figure is only listed.
	Target float64 `json:"target,omitempty"`
	AtMost bool    `json:"at_most,omitempty"`
}

const times = "×"

func (v Verdict) listed() bool { return v.Target == 0 && !v.AtMost }

// met is false for a value that is not a number.
func (v Verdict) met() bool {
	if v.AtMost {
		return v.Value <= v.Target
	}

	return v.Value >= v.Target
}

// figure has three digits, or as many more as it takes to tell a miss from its target, or nearly all from all.
func (v Verdict) figure() string {
	for digits := 3; ; digits++ {
		rounded := v
		rounded.Value, _ = strconv.ParseFloat(strconv.FormatFloat(v.Value, 'g', digits, 64), 64)

		if rounded.met() == v.met() && (rounded.Value == 100) == (v.Value == 100) {
			return strconv.FormatFloat(rounded.Value, 'f', -1, 64) + v.Unit
		}
	}
}

func (v Verdict) goal() string {
	switch {
	case v.listed():
		return ""
	case v.AtMost && v.Target == 0:
		return "none"
	case v.AtMost:
		return fmt.Sprintf("at most %g%s", v.Target, v.Unit)
	default:
		return fmt.Sprintf("%g%s", v.Target, v.Unit)
	}
}

// measure picks one figure from what a side's rounds came to.
type measure func(Result) float64

func wallTime(r Result) float64  { return r.Seconds }
func cpuTime(r Result) float64   { return r.CPUSeconds }
func fileBytes(r Result) float64 { return float64(r.FileBytes) }

// faster claims that ours is so many times as fast as the fastest of some peers, which "%s" in beside stands for if
// there are several. A target of zero only lists the ratio.
func faster(work, beside string, target float64, by measure, ours *side, peers ...*side) claim {
	return func() Verdict {
		best := slices.MinFunc(peers, func(a, b *side) int { return cmp.Compare(by(a.result), by(b.result)) })
		v := Verdict{Work: work, Beside: beside, Value: by(best.result) / by(ours.result), Unit: times, Target: target}

		if len(peers) > 1 {
			v.Beside = fmt.Sprintf(beside, best.name)
		}

		return v
	}
}

// within claims that ours takes at most so many times what a yardstick does.
func within(work, beside string, target float64, by measure, ours, yardstick *side) claim {
	return func() Verdict {
		value := by(ours.result) / by(yardstick.result)

		return Verdict{Work: work, Beside: beside, Value: value, Unit: times, Target: target, AtMost: true}
	}
}

// accurate claims that a side finds 99% of what was planted, and drops nothing else.
func accurate(work string, ours *side) []claim {
	return []claim{
		func() Verdict {
			return Verdict{Work: work, Beside: "recall", Value: 100 * ours.result.Score.Recall(), Unit: "%", Target: 99}
		},
		func() Verdict {
			return Verdict{Work: work, Beside: "false drops", Value: float64(ours.result.Score.FalseDrops), AtMost: true}
		},
	}
}

// scales claims that Rowmill on all cores is 1.8 times as fast as on one. It returns the side that has one.
func scales(work string, ours *side) (*side, claim) {
	one := &side{name: ours.name + " on one core", command: slices.Concat(oneCore(), ours.command), check: ours.check}

	return one, faster(work, "itself on one core", 1.8, wallTime, ours, one)
}
