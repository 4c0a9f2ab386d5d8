package forks

// explain gives each trial at the fork the reason that holds if it ends in no pair.
func (f *fork) explain(missed misses) {
	var scores, means extremes

	for _, a := range f.actions {
		means.add(scored{a.mean, a.steps[0].Trial, a.steps[0].action})

		for _, s := range a.steps {
			scores.add(scored{s.score, s.Trial, s.action})
		}
	}

	for _, a := range f.actions {
		var wordings extremes
		for _, s := range a.steps {
			wordings.add(scored{s.score, s.Trial, s.text})
		}

		ranked := means.rivalOf(a.mean, a.steps[0].action, f.margin) >= 0

		for i := range a.steps {
			s := &a.steps[i]

			if rival := scores.rivalOf(s.score, s.action, f.margin); rival >= 0 {
				reason, other := a.reasonFor(s, ranked, rival)
				missed.raise(s.Trial, reason, other)
			} else if rival := wordings.rivalOf(s.score, s.text, f.margin); rival >= 0 {
				missed.raise(s.Trial, SameAction, rival)
			}
		}
	}
}

// reasonFor is for a step whose rival did something else. The action is ranked if its mean differs from another's.
func (a *action) reasonFor(s *step, ranked bool, rival int) (reason Reason, other int) {
	switch {
	case a.wins && s == a.best, a.loses && s == a.worst:
		return OverMaxPairs, -1
	case s.grade == unwritable:
		return Unwritable, -1
	case a.wins:
		return Duplicate, a.best.Trial
	case a.loses:
		return Duplicate, a.worst.Trial
	case ranked:
		return Unfit, rival
	default:
		return Contradicted, rival
	}
}

// scored is a trial's score, and the kind of thing that the trial did.
type scored struct {
	score float64
	trial int
	kind  key
}

// extremes finds the highest and the lowest score among all kinds but one, without a pass over them.
type extremes struct {
	// lows holds negated scores.
	highs, lows podium
}

func (e *extremes) add(s scored) {
	e.highs.add(s)
	e.lows.add(scored{-s.score, s.trial, s.kind})
}

// rivalOf returns a trial of another kind whose score differs by the margin, or -1.
func (e *extremes) rivalOf(score float64, kind key, margin float64) int {
	if high := e.highs.without(kind); high != nil && exceeds(high.score, score, margin) {
		return high.trial
	}

	if low := e.lows.without(kind); low != nil && exceeds(score, -low.score, margin) {
		return low.trial
	}

	return -1
}

// podium holds the highest score, and the highest of any other kind than that one's.
type podium struct {
	top [2]scored
	n   int
}

func (p *podium) add(s scored) {
	switch {
	case p.n == 0:
		p.top[0], p.n = s, 1
	case s.kind == p.top[0].kind:
		if s.score > p.top[0].score {
			p.top[0] = s
		}
	case s.score > p.top[0].score:
		p.top, p.n = [2]scored{s, p.top[0]}, 2
	case p.n == 1 || s.score > p.top[1].score:
		p.top[1], p.n = s, 2
	}
}

func (p *podium) without(kind key) *scored {
	for i := range p.n {
		if p.top[i].kind != kind {
			return &p.top[i]
		}
	}

	return nil
}
