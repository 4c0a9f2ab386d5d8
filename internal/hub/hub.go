// Package hub reads what a model says about its text, which is its tokenizer, chat templates and special tokens, from
// a folder or from the Hugging Face hub. It shares the cache and the environment variables of huggingface_hub.
package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Model holds what transformers' AutoTokenizer would read.
type Model struct {
	// Revision is the commit that all files came from, if they came from the hub.
	Revision string

	// Tokenizer is the content of tokenizer.json, as UTF-8.
	Tokenizer []byte

	// Templates are by name, such as "default" and "tool_use".
	Templates map[string]string

	// SpecialTokens are the variables that transformers gives a template, such as bos_token.
	SpecialTokens map[string]string

	// StopIDs end a reply. They are those of generation_config.json, or else of config.json.
	StopIDs []int32

	// Warnings are for the user: that a cached copy stood in for the hub, say.
	Warnings []string
}

// Options are those of [Load].
type Options struct {
	// ReadOnly keeps what is fetched out of the cache.
	ReadOnly bool

	// pause, if not zero, replaces the first wait before a request is tried again.
	pause time.Duration
}

// Load reads the model that ref names: a folder, a tokenizer's file, or NAME[@REVISION] on the hub. What is on disk
// comes first. A file brings the rest of its folder only if it is named tokenizer.json.
func Load(ctx context.Context, ref string, options Options) (*Model, error) {
	model, err := load(ctx, ref, options)
	if err != nil {
		return nil, fmt.Errorf("tokenizer %q: %w", ref, err)
	}

	return model, nil
}

func load(ctx context.Context, ref string, options Options) (*Model, error) {
	path := expandHome(ref)

	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return readModel(ctx, folder(path))
	case err == nil && filepath.Base(path) == tokenizerFile:
		return readModel(ctx, folder(filepath.Dir(path)))
	case err == nil:
		return readModel(ctx, loneFile(path))
	case isPath(ref) && errors.Is(err, fs.ErrNotExist):
		return nil, absentError("there is no such folder or file")
	case isPath(ref):
		return nil, err
	}

	repo, err := parseRepo(ref)
	if err != nil {
		return nil, err
	}

	if parent, _, ok := strings.Cut(ref, "/"); ok && !strings.Contains(ref, "@") && isFolder(parent) {
		return nil, absentError(fmt.Sprintf("there is no such folder in %s; for the model on the hub, write %s@main",
			parent, ref))
	}

	return loadRepo(ctx, repo, options)
}

// absentError is fs.ErrNotExist in other words.
type absentError string

func (e absentError) Error() string      { return string(e) }
func (absentError) Is(target error) bool { return target == fs.ErrNotExist }

// isPath reports whether ref is written as only a path would be.
func isPath(ref string) bool {
	name, _, _ := strings.Cut(ref, "@")

	return !strings.Contains(name, "://") &&
		(strings.IndexAny(name, "./~") == 0 || strings.ContainsAny(name, `\:`) || strings.Count(name, "/") > 1 ||
			strings.HasSuffix(name, "/") || strings.HasSuffix(name, ".json"))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)

	return err == nil && info.IsDir()
}

// expandHome does for a leading ~ what a shell would have done.
func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+"/", "~/") {
		return filepath.Join(home, path[1:])
	}

	return path
}
