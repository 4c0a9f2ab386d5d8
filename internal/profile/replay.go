package profile

import (
	"iter"
	"maps"
	"slices"
)

// state is a ledger, replayed up to a version.
type state struct {
	user    User
	version int

	// byKey has the observations of all versions, in order.
	byKey map[string][]*Observation

	memory
}

// memory is what a version has that does not follow from its evidence, and so what a rollback restores.
type memory struct {
	held map[string]holding

	// undone are the rollbacks that are in force.
	undone []*Decision
}

// holding is the value that stands for a key, and the confirmation that it has, if any.
type holding struct {
	value     string
	confirmed *Decision
}

func (m memory) clone() memory { return memory{maps.Clone(m.held), slices.Clone(m.undone)} }

// step is what made a version: new evidence or a decision.
type step struct {
	observations []*Observation
	decisions    []*Decision
}

func (l *Ledger) start() *state {
	s := &state{user: l.User, byKey: map[string][]*Observation{}, memory: memory{held: map[string]holding{}}}

	for _, o := range l.Observations {
		if o.Version > 0 {
			s.byKey[o.Key] = append(s.byKey[o.Key], o)
		}
	}

	return s
}

func (l *Ledger) steps() map[int]step {
	steps := map[int]step{}

	for _, o := range l.Observations {
		if made := steps[o.Version]; o.Version > 0 {
			steps[o.Version] = step{append(made.observations, o), nil}
		}
	}

	for _, d := range l.Decisions {
		made := steps[d.Version]
		steps[d.Version] = step{made.observations, append(made.decisions, d)}
	}

	return steps
}

// replay takes a state through the versions up to the last, and yields what made each. An erasure may have left gaps
// in their numbers.
func (l *Ledger) replay(s *state, last int) iter.Seq[step] {
	return func(yield func(step) bool) {
		steps := l.steps()
		versions, past := slices.Sorted(maps.Keys(steps)), []memory{s.clone()}

		for _, version := range versions {
			if version > last {
				return
			}

			s.version = version

			for _, d := range steps[version].decisions {
				if d.Kind == Confirm {
					s.confirm(d)
				} else {
					upTo, _ := slices.BinarySearch(versions[:len(past)-1], *d.To+1)
					s.memory = past[upTo].clone()
					s.undone = append(s.undone, d)
				}
			}

			for key := range s.byKey {
				s.settle(key)
			}

			if past = append(past, s.clone()); !yield(steps[version]) {
				return
			}
		}
	}
}

func (l *Ledger) at(version int) *state {
	s := l.start()
	for range l.replay(s, version) {
		continue
	}

	s.version = version

	return s
}

// confirm does nothing where the value's evidence has been erased.
func (s *state) confirm(d *Decision) {
	if s.tally(d.Key)[d.Value] != nil {
		s.held[d.Key] = holding{d.Value, d}
	}
}

// setAside returns the status of an observation that a decision has put out of count, or nothing.
func (s *state) setAside(o *Observation) string {
	confirmed := s.held[o.Key].confirmed

	switch {
	case slices.ContainsFunc(s.undone, func(d *Decision) bool { return *d.To < o.Version && o.Version <= d.Seen }):
		return RolledBack
	case confirmed != nil && o.Version <= confirmed.Seen && o.Value != confirmed.Value:
		return Rejected
	default:
		return ""
	}
}

// tally returns a claim for each value of a key that has evidence.
func (s *state) tally(key string) map[string]*Claim {
	var threshold Threshold

	claims, runs := map[string]*Claim{}, map[string]bool{}

	for _, o := range s.byKey[key] {
		aside := s.setAside(o)
		if o.Version > s.version || aside == RolledBack {
			continue
		}

		// A run whose value was rejected has still happened, and so lessens the share of the others.
		if o.Channel == Habit {
			runs[o.run()], threshold = true, o.Threshold
		}

		if aside == "" {
			if claims[o.Value] == nil {
				claims[o.Value] = &Claim{Value: o.Value}
			}

			claims[o.Value].Evidence = append(claims[o.Value].Evidence, o)
		}
	}

	for _, claim := range claims {
		claim.weigh(len(runs), threshold)
	}

	return claims
}

// entry sets a key's other values against the one that is held. Those of the highest rank are its rivals, unless it
// outranks them.
func (s *state) entry(key string) Entry {
	claims, held := s.tally(key), s.held[key]
	e, top := Entry{Key: key, Stands: claims[held.value], Confirmed: held.confirmed}, 0

	if delete(claims, held.value); e.Stands != nil {
		top = e.Stands.rank
	}

	for _, claim := range claims {
		top = max(top, claim.rank)
	}

	for _, value := range slices.Sorted(maps.Keys(claims)) {
		switch claim := claims[value]; claim.rank {
		case 0:
		case top:
			e.Rivals = append(e.Rivals, *claim)
		default:
			e.Outranked = append(e.Outranked, *claim)
		}
	}

	return e
}

// settle changes the value that is held for a key, where that takes no person.
func (s *state) settle(key string) {
	switch e := s.entry(key); {
	case e.Confirmed != nil:
	case len(e.Rivals) == 1 && (e.Stands == nil || e.Rivals[0].rank > rank(e.Stands.Channel)):
		s.held[key] = holding{value: e.Rivals[0].Value}
	case len(e.Rivals) == 0 && e.Stands != nil && e.Stands.rank == 0:
		delete(s.held, key) // the habit has lapsed
	}
}

func (s *state) profile() *Profile {
	p := &Profile{User: s.user, Version: s.version, Entries: []Entry{}}

	for _, key := range slices.Sorted(maps.Keys(s.byKey)) {
		if e := s.entry(key); !e.isEmpty() {
			p.Entries = append(p.Entries, e)
		}
	}

	return p
}
