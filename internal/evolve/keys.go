package evolve

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/evolve/search"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

// setup returns a hash of all that a trial depends on besides its components and its item, as the files are now.
func (f *File) setup() (string, error) {
	fixed := f.armWith(func(string) string { return "" })
	fixed.Concurrency, fixed.Args.At = 0, specs.Pos{}

	described, err := json.Marshal(fixed)
	if err != nil {
		return "", err
	}

	parts := []string{string(described), f.identity(fixed.Role)}

	for _, file := range slices.DeleteFunc(fixed.Files(""), func(file string) bool { return file == "" }) {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", f.problem("arm", "%v", err)
		}

		parts = append(parts, string(content))
	}

	for _, file := range f.Evaluators {
		e, err := evaluator.Load(file)
		if err != nil {
			return "", err
		}

		parts = append(parts, e.SHA256, f.identity(e.Role))
	}

	return label.Hash(parts...), nil
}

// identity says which model a role is, as the keys of stored answers do.
func (f *File) identity(role string) string {
	m := f.Models[role]

	return label.Hash(cmp.Or(m.CacheScope, m.BaseURL), m.Model)
}

// rewriter returns a hash of all that an answer depends on besides its question.
func (f *File) rewriter() string {
	settings, _ := json.Marshal([]any{f.Rewriter.Temperature, f.Rewriter.MaxTokens}) // They are numbers.

	return label.Hash(search.Brief, f.identity(f.Rewriter.Role), string(settings))
}

// searchKey stands for all that the lineage depends on. The budget only says where that ends.
func (r *run) searchKey() string {
	settings := fmt.Sprint(r.Evolve, r.Trials, r.MaxChars, r.Seed, " ", r.Selection)

	return label.Hash(append([]string{r.Name, r.candidateKey(r.start), r.rewriter(), settings}, r.items.digests...)...)
}

func (r *run) candidateKey(texts search.Texts) string {
	described, _ := json.Marshal(texts) // They are strings.

	return label.Hash(r.setupKey, string(described))
}

// verify refuses to go on once the agent or an evaluator has changed, as scores would no longer be comparable.
func (r *run) verify(context.Context) error {
	now, err := r.setup()
	if err == nil && now != r.setupKey {
		return lake.Refusef("a file of the arm or of an evaluator has changed while %s ran; put it back to go on", r.Name)
	}

	return err
}

func keyOf(parts ...string) answers.Key {
	return sha256.Sum256([]byte("evolve " + label.Hash(parts...)))
}

// recall fills a value from the lake's answers, and reports whether it is there.
func (r *run) recall(ctx context.Context, key answers.Key, into any) (bool, error) {
	value, found, err := r.store.Get(ctx, key)
	if err != nil || !found {
		return false, err
	}

	return true, json.Unmarshal(value, into)
}

// entry returns a value as it is stored. Erasing any of the tasks deletes it.
func (r *run) entry(key answers.Key, value any, tasks ...int) (answers.Entry, error) {
	stored, err := json.Marshal(value)
	entry := answers.Entry{Key: key, Value: stored}

	for _, task := range slices.Compact(slices.Sorted(slices.Values(tasks))) {
		entry.Rows = append(entry.Rows, r.items.rowIDs[task])
	}

	return entry, err
}
