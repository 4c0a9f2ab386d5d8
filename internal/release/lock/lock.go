// Package lock says what a release of an agent is: six parts, each with a hash that is the same on any machine.
//
// Lakes keep these hashes, so the way they are made, which docs/releases.md defines, can never change.
package lock

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Part names one of the six.
type Part string

// The parts.
const (
	Model      Part = "model"
	Harness    Part = "harness"
	Prompts    Part = "prompts"
	Tools      Part = "tools"
	Runtime    Part = "runtime"
	Evaluation Part = "evaluation"
)

// Parts returns all six, in the order in which they are shown.
func Parts() []Part {
	return []Part{Model, Harness, Prompts, Tools, Runtime, Evaluation}
}

// Hashes has the SHA-256 of each part. Two releases of an agent are the same if these are equal.
type Hashes struct {
	Model      string `json:"model"`
	Harness    string `json:"harness"`
	Prompts    string `json:"prompts"`
	Tools      string `json:"tools"`
	Runtime    string `json:"runtime"`
	Evaluation string `json:"evaluation"`
}

// Of returns one of them.
func (h Hashes) Of(part Part) string {
	return [...]string{h.Model, h.Harness, h.Prompts, h.Tools, h.Runtime, h.Evaluation}[slices.Index(Parts(), part)]
}

// Differing returns the parts whose hashes are not the other's.
func (h Hashes) Differing(other Hashes) []Part {
	return slices.DeleteFunc(Parts(), func(part Part) bool { return h.Of(part) == other.Of(part) })
}

// Kind says what an entry stands for.
type Kind string

// The kinds of entries. Only the evaluation baseline has the last two, and it has no others.
const (
	File      Kind = "file"
	Value     Kind = "value"
	Dataset   Kind = "dataset"
	Items     Kind = "items"
	Evaluator Kind = "evaluator"
)

// Entry is one thing in a part.
type Entry struct {
	Kind Kind `json:"kind"`

	// Name is a file's path from the release's file, a value's key, or the name of a dataset or an evaluator.
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`

	// Value is a value's text, or the NAME@VERSION of a dataset or an evaluator. A part's hash does not cover it.
	Value string `json:"value,omitempty"`
}

// Compare orders entries by kind and name.
func (e Entry) Compare(other Entry) int {
	return cmp.Or(cmp.Compare(e.Kind, other.Kind), cmp.Compare(e.Name, other.Name))
}

// InLake reports whether the entry is a version of a dataset.
func (e Entry) InLake() bool {
	return e.Kind == Dataset || e.Kind == Items
}

// Lock is the content of a release.
type Lock struct {
	Agent  string `json:"agent"`
	Hashes Hashes `json:"hashes"`

	// Entries are in the order of [Entry.Compare].
	Entries map[Part][]Entry `json:"entries,omitempty"`

	// HighRisk is what the file declares. No hash covers it.
	HighRisk bool `json:"high_risk"`
}

// New returns the lock of some entries, which it sorts in place.
func New(agent string, entries map[Part][]Entry) *Lock {
	for part, some := range entries {
		slices.SortFunc(some, Entry.Compare)
		entries[part] = slices.Compact(some)
	}

	return &Lock{Agent: agent, Entries: entries, Hashes: Hashes{
		Model:      digest(entries[Model]),
		Harness:    digest(entries[Harness]),
		Prompts:    digest(entries[Prompts]),
		Tools:      digest(entries[Tools]),
		Runtime:    digest(entries[Runtime]),
		Evaluation: digest(entries[Evaluation]),
	}}
}

func digest(entries []Entry) string {
	h := sha256.New()
	for _, entry := range entries {
		fmt.Fprintf(h, "%s %s %s\x00", entry.Kind, entry.SHA256, entry.Name)
	}

	return hex.EncodeToString(h.Sum(nil))
}

func digestText(text string) string {
	sum := sha256.Sum256([]byte(text))

	return hex.EncodeToString(sum[:])
}
