// Package search improves some texts by having a model rewrite them, as GEPA and EvoTest do. It decides what is asked
// and tried, and in which order; a [World] does that. The same answers and seed give the same lineage.
package search

import (
	"maps"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// Task is one tuning item.
type Task struct {
	ID, Input string

	// Rubric and Expected are shown to the rewriter. Answers has all of the answer key but the rubric.
	Rubric, Expected string
	Answers          []string

	// Rows and Row are where a template finds its columns.
	Rows arrow.RecordBatch
	Row  int
}

// Component is one text that may be rewritten.
type Component struct {
	Name string

	// Template says that it is a prompt in Jinja. Any other text is handed to the agent as it is.
	Template bool
}

// Texts has the text of each component, by name.
type Texts map[string]string

func (t Texts) with(name, text string) Texts {
	changed := maps.Clone(t)
	changed[name] = text

	return changed
}

// Outcome is how a candidate did on one task, over all its trials. It is stored as JSON.
type Outcome struct {
	// Passes counts the trials that passed without a violation.
	Passes     int   `json:"passes"`
	Violations int64 `json:"violations,omitempty"`

	// Lost counts the trials on which a judge gave no usable answer.
	Lost int `json:"lost,omitempty"`

	// Undecided says that a safety rule could not decide on some trial, and Unchecked that a lost one may have had a
	// violation which was seen.
	Undecided bool `json:"undecided,omitempty"`
	Unchecked bool `json:"unchecked,omitempty"`

	// Transcript and Reasons are those of the worst trial.
	Transcript string   `json:"transcript"`
	Reasons    []string `json:"reasons,omitempty"`

	// Judges has, for each model that judged, when its calibration expires. That is zero if it has none.
	Judges map[string]time.Time `json:"judges,omitempty"`
}

// The statuses of a candidate.
const (
	Seed   = "seed"
	Scored = "scored"
	Winner = "winner"

	// These were tried, if not always on all tasks.
	NoBetter   = "no_better"
	Unsafe     = "unsafe"
	Unchecked  = "unchecked"
	Unfinished = "unfinished"

	// These were not.
	NoAnswer        = "no_answer"
	Empty           = "empty"
	Unchanged       = "unchanged"
	Duplicate       = "duplicate"
	TooLong         = "too_long"
	InvalidTemplate = "invalid_template"
	LostPlaceholder = "lost_placeholder"
	CopiesItems     = "copies_items"
)

// Candidate is the seed, or a child that differs from its parent in one component.
type Candidate struct {
	// Number is its place in the lineage. The seed has 0, and no Parent, Component, Model or Shown.
	Number    int
	Parent    *Candidate
	Component string
	Texts     Texts

	// Model is the rewriter's, and Shown has the positions of the tasks that it read.
	Model string
	Shown []int

	// Outcomes has one for each task, which is nil where it was not tried.
	Outcomes []*Outcome

	Status, Why string

	children int
}

// Depth counts its ancestors.
func (c *Candidate) Depth() int {
	if c.Parent == nil {
		return 0
	}

	return c.Parent.Depth() + 1
}

// Complete reports whether it was tried on every task.
func (c *Candidate) Complete() bool { return len(c.untried()) == 0 }

func (c *Candidate) untried() (tasks []int) {
	for task, o := range c.Outcomes {
		if o == nil {
			tasks = append(tasks, task)
		}
	}

	return tasks
}

// Mean returns the share of passes of a complete candidate, given the trials of each task.
func (c *Candidate) Mean(trials int) float64 {
	return float64(c.passes()) / float64(trials*len(c.Outcomes))
}

func (c *Candidate) passes() (sum int) {
	for _, o := range c.Outcomes {
		if o != nil {
			sum += o.Passes
		}
	}

	return sum
}

func (c *Candidate) passesOn(tasks []int) (sum int) {
	for _, task := range tasks {
		sum += c.Outcomes[task].Passes
	}

	return sum
}

func (c *Candidate) violations() (sum int64) {
	for _, o := range c.Outcomes {
		if o != nil {
			sum += o.Violations
		}
	}

	return sum
}
