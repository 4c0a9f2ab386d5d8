package lake

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"
)

const (
	derivedFolder = workFolder + "/derived"
	publishedHash = "sha256:"
)

// Derivation is work that is made of one published file alone, and is worth keeping for as long as that is.
//
// Unlike a task's, its files are not read to be checked before they are used. They must carry checksums of their own.
type Derivation struct {
	workspace Workspace
	key       string
}

// Derived returns a derivation from a file. The key stands for everything else that it depends on.
func (l *Lake) Derived(from File, key string) Derivation {
	prefix := derivedFolder + "/" + strings.TrimPrefix(from.Hash, publishedHash) + "-"

	return Derivation{workspace: Workspace{lake: l, prefix: prefix}, key: key}
}

// DerivedFrom returns the [File.Hash] of the file that the one at a path was derived from, if it is such a one.
func DerivedFrom(path string) (hash string, ok bool) {
	name, derived := strings.CutPrefix(path, derivedFolder+"/")
	hash, _, named := strings.Cut(name, "-")

	return publishedHash + hash, derived && named
}

// Files returns the files that were last made, which may be gone or damaged since, or else nil.
func (d Derivation) Files(ctx context.Context) ([]File, error) {
	content, err := d.workspace.lake.get(ctx, d.workspace.markerPath(d.key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	var done marker
	if body, intact := unwrap(content); err != nil || !intact || json.Unmarshal(body, &done) != nil {
		return nil, err
	}

	return done.Files, nil
}

// Make writes one file for each suffix. It returns the files that count, which are an earlier attempt's if those are
// whole.
func (d Derivation) Make(ctx context.Context, suffixes []string, write func([]io.Writer) error) ([]File, error) {
	// This takes away the marker of damaged files, which would otherwise keep the new ones from being recorded.
	made, err := d.workspace.Result(ctx, d.key)
	if made == nil && err == nil {
		made, err = d.attempt(ctx, suffixes, write)
	}

	if err != nil {
		return nil, err
	}

	var files []File

	err = json.Unmarshal(made, &files)

	return files, err
}

func (d Derivation) attempt(ctx context.Context, suffixes []string, write func([]io.Writer) error) ([]byte, error) {
	attempt := d.workspace.Begin(d.key)
	defer attempt.Close(ctx)

	var (
		writers []*FileWriter
		outs    []io.Writer
	)

	for _, suffix := range suffixes {
		w, err := attempt.CreateWork(ctx, suffix)
		if err != nil {
			return nil, err
		}

		writers, outs = append(writers, w), append(outs, w)
	}

	err := write(outs)

	files := make([]File, len(writers))
	for i := 0; i < len(writers) && err == nil; i++ {
		files[i], err = writers[i].Finish()
	}

	if err != nil {
		return nil, err
	}

	result, err := json.Marshal(files)
	if err != nil {
		return nil, err
	}

	return attempt.Finish(ctx, result)
}
