package lock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// maxFiles bounds what one path or pattern may stand for, as the log keeps a line for each file of each release.
const maxFiles = 10_000

// isLitter reports whether tools leave a file or folder of this name in one checkout and not in another.
func isLitter(name string) bool {
	switch name {
	case ".git", ".hg", ".svn", ".env", ".venv", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache",
		".ruff_cache", ".ipynb_checkpoints", ".DS_Store", "Thumbs.db":
		return true
	default:
		return false
	}
}

// find returns the files that a path or a pattern stands for, as paths from the folder with slashes. What is named
// outright always counts. Below that, litter, lakes and the file own are left out, as is whatever is excluded.
func find(ctx context.Context, folder, given, own string, exclude []string) ([]string, error) {
	if path.IsAbs(given) || filepath.IsAbs(given) {
		return nil, fmt.Errorf("%s would be elsewhere on another machine; give its path from the release's file", given)
	}

	if given == "" {
		return nil, errors.New("the path is empty")
	}

	w := &walker{folder: folder, own: own, exclude: exclude}
	start := path.Clean(given)

	// A name such as [id].ts is no pattern if there is such a file.
	if _, err := os.Lstat(filepath.Join(folder, start)); err != nil && strings.ContainsAny(start, "*?[{") {
		if start, w.pattern = doublestar.SplitPattern(start); !doublestar.ValidatePattern(w.pattern) {
			return nil, fmt.Errorf("%q is not a valid pattern", given)
		}
	}

	if err := w.visit(ctx, start, "", w.pattern == "", nil); err != nil {
		return nil, err
	}

	if len(w.found) == 0 {
		return nil, fmt.Errorf("%s stands for no file, so it would lock nothing", given)
	}

	return w.found, nil
}

type walker struct {
	folder, own string
	exclude     []string

	// pattern, if any, is matched against paths from where the walk starts.
	pattern string
	found   []string
}

// visit follows links, as their targets are what the agent reads. Below is the name from the start of the walk, wanted
// says that it or a folder above it matched, and above are the folders that it is in.
func (w *walker) visit(ctx context.Context, name, below string, wanted bool, above []fs.FileInfo) error {
	info, err := os.Stat(filepath.Join(w.folder, name))

	switch {
	case err != nil && !wanted && below != "" && errors.Is(err, fs.ErrNotExist):
		return nil // A broken link that the pattern does not ask for.
	case err != nil:
		return fmt.Errorf("%s: %w", name, cause(err))
	case info.IsDir() && slices.ContainsFunc(above, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }):
		return fmt.Errorf("%s is a link to a folder that it is in; exclude it", name)
	case info.IsDir():
		return w.visitFolder(ctx, name, below, wanted, append(above, info))
	case !wanted:
		return nil
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder; exclude it", name)
	case len(w.found) == maxFiles:
		return fmt.Errorf("this is more than %d files; lock an archive, a lock file or an image's digest", maxFiles)
	default:
		w.found = append(w.found, name)
		return ctx.Err()
	}
}

func (w *walker) visitFolder(ctx context.Context, name, below string, wanted bool, above []fs.FileInfo) error {
	children, err := os.ReadDir(filepath.Join(w.folder, name))
	if err != nil {
		return fmt.Errorf("%s: %w", name, cause(err))
	}

	if below != "" && isLake(children) {
		return nil
	}

	for _, child := range children {
		name, below := path.Join(name, child.Name()), path.Join(below, child.Name())
		wanted := wanted || doublestar.MatchUnvalidated(w.pattern, below)

		if w.skips(name) || !wanted && !w.reachesInto(below) {
			continue
		}

		if err := w.visit(ctx, name, below, wanted, above); err != nil {
			return err
		}
	}

	return nil
}

// reachesInto reports whether the pattern may match something inside a folder.
func (w *walker) reachesInto(below string) bool {
	return strings.Contains(w.pattern, "**") || strings.Count(below, "/") < strings.Count(w.pattern, "/")
}

func (w *walker) skips(name string) bool {
	return name == w.own || isLitter(path.Base(name)) || slices.ContainsFunc(w.exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Clean(pattern), name)
	})
}

func isLake(children []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == name })
	}

	return has("lake.json") && has("log")
}
