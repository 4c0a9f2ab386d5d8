package forks

import "slices"

// Example is a reply, and whether it is one to learn from or to avoid.
type Example struct {
	Reply

	Good bool
}

// Examples labels replies by their trials, which are good from the threshold up. It returns them in the order of
// their trials, and for each trial why it gives none. With lastOnly, only a trial's last reply is looked at.
//
// A reply in a good trial that is not fit to carry loss gets no label. Neither does an action that good and bad trials
// both took after the same context, since it did not decide between them. Equal replies are labelled once.
func Examples(trials []Trial, threshold float64, lastOnly bool) ([]Example, []Miss) {
	var (
		steps    []step
		examples []Example
	)

	missed := make(misses, len(trials))

	for i, t := range trials {
		from := len(steps)
		if steps, missed[i] = appendSteps(steps, i, t), (Miss{Other: -1}); lastOnly {
			steps = steps[:from+len(keepLast(steps[from:], t))]
		}

		if len(steps) == from {
			missed[i].Reason = Unfit
		}
	}

	sortSteps(steps)

	for replies := range runs(steps, byContext) {
		for alike := range runs(replies, byAction) {
			examples = label(examples, alike, threshold, missed)
		}
	}

	for _, example := range examples {
		missed[example.Trial] = Miss{Other: -1}
	}

	slices.SortFunc(examples, func(a, b Example) int { return a.compare(b.Reply) })

	return examples, missed
}

// keepLast removes in place all steps but that of the trial's last generated message, which may have none.
func keepLast(steps []step, t Trial) []step {
	last := len(t.Messages) - 1
	for last >= 0 && !t.Messages[last].Generated {
		last--
	}

	return slices.DeleteFunc(steps, func(s step) bool { return s.Message != last })
}

// label appends the examples among replies that take one action after one context.
func label(examples []Example, alike []step, threshold float64, missed misses) []Example {
	good := alike[0].score >= threshold

	if other := slices.IndexFunc(alike, func(s step) bool { return s.score >= threshold != good }); other >= 0 {
		for _, s := range alike {
			if s.score >= threshold == good {
				missed.raise(s.Trial, Contradicted, alike[other].Trial)
			} else {
				missed.raise(s.Trial, Contradicted, alike[0].Trial)
			}
		}

		return examples
	}

	for equal := range runs(alike, byText) {
		first := -1

		for _, s := range equal {
			switch {
			case s.grade < whole, good && s.grade < fit:
				missed.raise(s.Trial, s.hindrance(), -1)
			case first >= 0:
				missed.raise(s.Trial, Duplicate, first)
			default:
				first, examples = s.Trial, append(examples, Example{s.Reply, good})
			}
		}
	}

	return examples
}
