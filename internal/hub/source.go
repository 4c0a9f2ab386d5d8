package hub

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	tokenizerFile  = "tokenizer.json"
	templateFolder = "additional_chat_templates"
	templateSuffix = ".jinja"
)

// source has a model's files.
type source interface {
	// read takes a path with slashes. Its error is fs.ErrNotExist if the model has no such file.
	read(ctx context.Context, name string) ([]byte, error)

	// templates returns the names of the files in templateFolder that end in templateSuffix.
	templates(ctx context.Context) ([]string, error)
}

// folder is a model on disk.
type folder string

func (f folder) read(_ context.Context, name string) ([]byte, error) {
	path := filepath.Join(string(f), filepath.FromSlash(name))

	content, err := os.ReadFile(path)

	// A snapshot that was copied out of a cache without its blobs is full of these.
	if _, notLink := os.Readlink(path); errors.Is(err, fs.ErrNotExist) && notLink == nil {
		return nil, errors.New(name + " is a link to a file that is missing")
	}

	return content, err
}

func (f folder) templates(context.Context) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(string(f), templateFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	var names []string

	for _, entry := range entries {
		if isTemplateName(entry.Name()) && !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}

	return names, nil
}

// isTemplateName passes over hidden files, such as those that macOS leaves beside others, and anything with a path.
func isTemplateName(name string) bool {
	return strings.HasSuffix(name, templateSuffix) && name[0] != '.' && !strings.ContainsAny(name, `/\`) &&
		filepath.IsLocal(name)
}

// loneFile is a tokenizer under a name of its own. The files beside it may well belong to another model.
type loneFile string

func (f loneFile) read(_ context.Context, name string) ([]byte, error) {
	if name != tokenizerFile {
		return nil, fs.ErrNotExist
	}

	return os.ReadFile(string(f))
}

func (loneFile) templates(context.Context) ([]string, error) { return nil, nil }
