package lock

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rowmill/rowmill/internal/evaluator"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/specs"
)

type fileKeys struct {
	Agent    string `spec:"agent,required" pattern:"[A-Za-z0-9][A-Za-z0-9_.-]*"`
	HighRisk bool   `spec:"high_risk"`

	// A part may be empty, but not absent: what was forgotten could change without making a new release.
	Model      *partKeys      `spec:"model"`
	Harness    *partKeys      `spec:"harness"`
	Prompts    *partKeys      `spec:"prompts"`
	Tools      *partKeys      `spec:"tools"`
	Runtime    *partKeys      `spec:"runtime"`
	Evaluation evaluationKeys `spec:"evaluation,required"`
}

type partKeys struct {
	Files    []string          `spec:"files"`
	Exclude  []string          `spec:"exclude"`
	Values   map[string]string `spec:"values"`
	Datasets []string          `spec:"datasets"`
}

type evaluationKeys struct {
	Items      string   `spec:"items,required"`
	Evaluators []string `spec:"evaluators"`
}

// Read hashes all that a release's file names, with its datasets as the catalog has them. Whatever is wrong with the
// file, or with what it names, is returned as [specs.Problems].
func Read(ctx context.Context, catalog *lake.Catalog, file string) (*Lock, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, specs.Problems{{Pos: specs.Pos{File: file}, Message: cause(err).Error()}}
	}

	var keys fileKeys

	document, problems := specs.ParseDocument(file, text, "a release", &keys)
	if len(problems) > 0 {
		return nil, problems.Err()
	}

	r := &reader{catalog: catalog, document: document, folder: filepath.Dir(file), own: filepath.Base(file)}
	entries := map[Part][]Entry{
		Model:      r.part(ctx, Model, keys.Model),
		Harness:    r.part(ctx, Harness, keys.Harness),
		Prompts:    r.part(ctx, Prompts, keys.Prompts),
		Tools:      r.part(ctx, Tools, keys.Tools),
		Runtime:    r.part(ctx, Runtime, keys.Runtime),
		Evaluation: r.evaluation(ctx, keys.Evaluation),
	}

	if err := errors.Join(ctx.Err(), r.fault); err != nil {
		return nil, err
	}

	if len(r.problems) > 0 {
		return nil, r.problems.Err()
	}

	locked := New(keys.Agent, entries)
	locked.HighRisk = keys.HighRisk

	return locked, nil
}

// reader goes on after a problem, so that all are reported at once.
type reader struct {
	catalog  *lake.Catalog
	document *specs.Document

	// folder is that of the release's file, and own is that file's name.
	folder, own string

	problems specs.Problems

	// fault is the lake's, and no fault of the file.
	fault error
}

func (r *reader) problemf(key, format string, args ...any) {
	r.problems.Addf(r.document.Locate(key), format, args...)
}

// itemKey returns the key of an item in a list.
func itemKey(part Part, list string, i int) string {
	return fmt.Sprintf("%s.%s.%d", part, list, i)
}

func (r *reader) part(ctx context.Context, part Part, keys *partKeys) []Entry {
	entries := []Entry{}

	if keys == nil {
		r.problemf("", "a release needs the key %q; if the agent has nothing of the kind, write %s: {}", part, part)
		return entries
	}

	for i, pattern := range keys.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			r.problemf(itemKey(part, "exclude", i), "%q is not a valid pattern", pattern)
		}
	}

	for i, pattern := range keys.Files {
		files, err := r.files(ctx, pattern, keys.Exclude)
		if err != nil {
			r.problemf(itemKey(part, "files", i), "%v", err)
		}

		entries = append(entries, files...)
	}

	for key, value := range keys.Values {
		entries = append(entries, Entry{Kind: Value, Name: key, SHA256: digestText(value), Value: value})
	}

	for i, ref := range keys.Datasets {
		entries = r.addDataset(ctx, entries, itemKey(part, "datasets", i), Dataset, ref)
	}

	return entries
}

func (r *reader) files(ctx context.Context, pattern string, exclude []string) ([]Entry, error) {
	names, err := find(ctx, r.folder, pattern, r.own, exclude)
	if err != nil {
		return nil, err
	}

	entries := make([]Entry, len(names))

	for i, name := range names {
		if entries[i], err = fileEntry(ctx, r.folder, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, cause(err))
		}
	}

	return entries, nil
}

func (r *reader) evaluation(ctx context.Context, keys evaluationKeys) []Entry {
	entries := r.addDataset(ctx, nil, "evaluation.items", Items, keys.Items)

	for i, pattern := range keys.Evaluators {
		key := itemKey(Evaluation, "evaluators", i)

		names, err := find(ctx, r.folder, pattern, r.own, nil)
		if err != nil {
			r.problemf(key, "%v", err)
		}

		for _, name := range names {
			entries = r.addEvaluator(entries, key, name)
		}
	}

	return entries
}

func (r *reader) addEvaluator(entries []Entry, key, name string) []Entry {
	loaded, err := evaluator.Load(filepath.Join(r.folder, name))
	if problems, inFile := errors.AsType[specs.Problems](err); inFile {
		r.problems = append(r.problems, problems...)
		return entries
	} else if err != nil {
		r.problemf(key, "%v", err)
		return entries
	}

	return r.addOnce(entries, key, Entry{
		Kind: Evaluator, Name: loaded.Name, SHA256: loaded.SHA256, Value: fmt.Sprintf("%s@%d", loaded.Name, loaded.Version),
	})
}

func (r *reader) addDataset(ctx context.Context, entries []Entry, key string, kind Kind, ref string) []Entry {
	version, err := r.catalog.Describe(ctx, ref)

	switch {
	case errors.Is(err, lake.ErrUnknown):
		r.problemf(key, "%v", err)
	case err != nil:
		r.fault = err
	default:
		return r.addOnce(entries, key, DatasetEntry(kind, version))
	}

	return entries
}

func (r *reader) addOnce(entries []Entry, key string, entry Entry) []Entry {
	if slices.ContainsFunc(entries, func(other Entry) bool { return other.Compare(entry) == 0 && other != entry }) {
		r.problemf(key, "this is a second version of the %s %s; keep one", entry.Kind, entry.Name)
	}

	return append(entries, entry)
}

// DatasetEntry returns the entry of a version. Its hash covers the rows and the attached files, such as a policy's
// weights, but not the version's number.
func DatasetEntry(kind Kind, version *lake.Summary) Entry {
	content := version.ContentSHA256
	for _, name := range slices.Sorted(maps.Keys(version.Attachments)) {
		content += fmt.Sprintf("\x00%s %s", version.Attachments[name].Hash, name)
	}

	if len(version.Attachments) > 0 {
		content = digestText(content)
	}

	return Entry{Kind: kind, Name: version.Name, SHA256: content, Value: version.Ref()}
}

// cause returns an error without the path, which the message has already.
func cause(err error) error {
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return failed.Err
	}

	return err
}
