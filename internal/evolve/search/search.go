package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/internal/draw"
)

const (
	// batch is how many tasks the rewriter reads.
	batch = 3

	// patience is how many children in a row may be unfit for a trial before the rewriter is given up on.
	patience = 20
)

// Why a search ends.
const (
	Spent  = "budget"
	Solved = "solved"
	Stuck  = "stuck"
)

// ErrSpent is how a [World] says that the budget does not cover what it is asked.
var ErrSpent = errors.New("the budget is spent")

// World is what costs money. To resume a search, run it again in a world that remembers its answers.
type World interface {
	// Try returns a candidate's outcome on each of some tasks.
	Try(ctx context.Context, c *Candidate, tasks []int) ([]*Outcome, error)

	Rewrite(ctx context.Context, q Question) (Answer, error)
}

// Search is one evolution. Fill in the first fields, and call Run once.
type Search struct {
	Tasks      []Task
	Trials     int
	Components []Component
	Start      Texts

	// Selection is [Pareto] or [UCB].
	Selection string
	Seed      int64

	// MaxChars bounds each rewritten text.
	MaxChars int

	// Settled, if set, is told of each candidate once it has a status.
	Settled func(*Candidate)

	// Lineage has every candidate so far, in order. Winner is nil unless a safe one beats the seed.
	Lineage []*Candidate
	Winner  *Candidate

	// Ended says why, unless an error has ended it.
	Ended string

	world  World
	copies *copyGuard
}

// Run searches until the budget is spent, a candidate passes everything, or the rewriter is stuck.
func (s *Search) Run(ctx context.Context, world World) (err error) {
	s.world, s.copies = world, newCopyGuard(s.Tasks, s.Start)

	seed := s.add(&Candidate{Texts: s.Start})
	if err = s.try(ctx, seed, seed.untried()); err == nil {
		s.settle(seed, Seed, "")
	}

	for err == nil && s.Ended == "" {
		if s.Ended = s.ending(); s.Ended == "" {
			err = s.breed(ctx)
		}
	}

	if errors.Is(err, ErrSpent) {
		s.Ended, err = Spent, nil
	}

	if last := s.Lineage[len(s.Lineage)-1]; err == nil && last.Status == "" {
		s.settle(last, Unfinished, "the budget ran out in its trials")
	}

	if err == nil {
		s.crown()
	}

	return err
}

func (s *Search) add(c *Candidate) *Candidate {
	c.Number, c.Outcomes = len(s.Lineage), make([]*Outcome, len(s.Tasks))
	s.Lineage = append(s.Lineage, c)

	return c
}

func (s *Search) settle(c *Candidate, status, why string) {
	if c.Status, c.Why = status, why; s.Settled != nil {
		s.Settled(c)
	}
}

func (s *Search) try(ctx context.Context, c *Candidate, tasks []int) error {
	if len(tasks) == 0 {
		return nil
	}

	outcomes, err := s.world.Try(ctx, c, tasks)
	if err != nil {
		return err
	}

	for at, task := range tasks {
		c.Outcomes[task] = outcomes[at]
	}

	return nil
}

func (s *Search) ending() string {
	perfect := func(c *Candidate) bool { return c.passes() == s.Trials*len(s.Tasks) }
	tried := func(c *Candidate) bool { return len(c.untried()) < len(s.Tasks) }

	switch {
	case slices.ContainsFunc(s.Lineage, perfect):
		return Solved
	case !slices.ContainsFunc(s.Lineage[max(0, len(s.Lineage)-patience):], tried):
		return Stuck
	default:
		return ""
	}
}

// breed makes one child, and tries it as far as it deserves.
func (s *Search) breed(ctx context.Context) error {
	parent := s.parent()
	component, shown := s.Components[parent.children%len(s.Components)], s.tasksFor(parent)

	answer, err := s.world.Rewrite(ctx, s.question(parent, component, shown))
	if err != nil {
		return err
	}

	parent.children++

	child := s.add(&Candidate{
		Parent: parent, Component: component.Name, Texts: parent.Texts.with(component.Name, textIn(answer.Content)),
		Model: answer.Model, Shown: shown,
	})

	if answer.Failure != "" {
		s.settle(child, NoAnswer, answer.Failure)
	} else if status, why := s.vet(child, component); status != "" {
		s.settle(child, status, why)
	} else {
		return s.examine(ctx, child)
	}

	return nil
}

// examine tries a child on the tasks that it was written for, and on the others only if it beats its parent there.
func (s *Search) examine(ctx context.Context, child *Candidate) error {
	if err := s.try(ctx, child, child.Shown); err != nil {
		return err
	}

	own, parents := child.passesOn(child.Shown), child.Parent.passesOn(child.Shown)

	if own > parents && child.violations() == 0 {
		if err := s.try(ctx, child, child.untried()); err != nil {
			return err
		}
	}

	why := fmt.Sprintf("it passed %d of %d trials of the tasks shown, and its parent %d",
		own, s.Trials*len(child.Shown), parents)

	switch {
	case child.violations() > 0:
		s.settle(child, Unsafe, fmt.Sprintf("safety violations: %d", child.violations()))
	case own <= parents:
		s.settle(child, NoBetter, why)
	case slices.ContainsFunc(child.Outcomes, func(o *Outcome) bool { return o.Unchecked }):
		s.settle(child, Unchecked, "a judge gave no usable answer on a trial, so its violations are not known")
	default:
		s.settle(child, Scored, why)
	}

	return nil
}

// parent chooses among those that were scored on all tasks. An unsafe one is among them, as its child may mend that.
func (s *Search) parent() *Candidate {
	pool := slices.DeleteFunc(slices.Clone(s.Lineage), func(c *Candidate) bool {
		return !c.Complete() || c.Status == NoBetter
	})

	if s.Selection == UCB {
		return byBound(pool, s.Trials, len(s.Lineage))
	}

	return fromFront(pool, s.ticket("parent", "").Point())
}

// tasksFor draws tasks that a parent has failed, and others only where those are too few.
func (s *Search) tasksFor(parent *Candidate) []int {
	tasks, tickets := make([]int, len(s.Tasks)), make([]draw.Ticket, len(s.Tasks))
	for at, task := range s.Tasks {
		tasks[at], tickets[at] = at, s.ticket("task", task.ID)
	}

	passed := func(task int) int { return parent.Outcomes[task].Passes / s.Trials }

	slices.SortFunc(tasks, func(a, b int) int {
		return cmp.Or(passed(a)-passed(b), bytes.Compare(tickets[a][:], tickets[b][:]))
	})

	return tasks[:min(batch, len(tasks))]
}

// ticket is a draw for the next child.
func (s *Search) ticket(what, name string) draw.Ticket {
	return draw.NewTicket("evolve-"+what, s.Seed, strconv.Itoa(len(s.Lineage))+":"+name)
}

// crown finds the earliest of the safe children that passed most, if that is more than the seed did.
func (s *Search) crown() {
	best := s.Lineage[0]

	for _, c := range s.Lineage {
		if c.Status == Scored && c.passes() > best.passes() {
			best = c
		}
	}

	if best.Parent != nil {
		s.Winner, best.Status = best, Winner
	}
}
