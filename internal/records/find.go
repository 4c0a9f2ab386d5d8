// Package records finds a source's input files, cuts them into pieces that can be read apart, and frames the
// records in them.
//
// [Find] lists the files and [Divide] makes tasks of them. Each [Task] is surveyed, which gives its pieces, and
// each [Piece] can then be read any number of times.
package records

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rowmill/rowmill/internal/s3"
)

// File is an input file. Only [Find] knows where files are kept; all the rest goes through Open.
type File struct {
	// Name is the FILE in the ids of its rows. No two files of one source share it.
	Name string
	Size int64

	// Path is the path that it was found by, with slashes: what the user wrote, and then what lies below that.
	// A pipe has none.
	Path string

	// Named is set if a path names this very file, rather than a folder or a pattern that it is in.
	Named bool

	// Pipe, if set, is the path of a pipe, or "-" for standard input. It has no content until [File.Fill].
	Pipe string

	Open func() (Content, error)

	// object is nil unless the file is in a bucket.
	object *remote
}

// Content is an open file.
type Content interface {
	io.ReaderAt
	io.Closer
}

// Listing is what [Find] found.
type Listing struct {
	Files []File

	// PassedOver names what was left out for its name alone, although it might hold data.
	PassedOver []string

	// Problems has, for each of the paths, nil or the reason why it gives no files. That is fs.ErrNotExist if it may give
	// some at another time or on another machine.
	Problems []error
}

// Find lists the files of each path in turn, those of a folder or a pattern sorted by name. A file comes only once.
//
// The error is that of a bucket which could not be asked. Its objects can be read for as long as ctx lasts.
func Find(ctx context.Context, paths []string) (Listing, error) {
	f := finder{ctx: ctx, seen: map[string]bool{}, buckets: map[string]*s3.Bucket{}}

	for _, each := range paths {
		if f.Problems = append(f.Problems, f.addAsTyped(each)); f.failure != nil {
			return Listing{}, f.failure
		}
	}

	f.separateNames()
	slices.Sort(f.PassedOver)
	f.PassedOver = slices.Compact(f.PassedOver)

	return f.Listing, nil
}

type finder struct {
	Listing

	ctx     context.Context
	buckets map[string]*s3.Bucket
	failure error

	// places has the absolute path of each file, and seen has those paths without links.
	places []string
	seen   map[string]bool

	// matches gathers the files of one path.
	matches []match

	// unnamed counts the pipes that have no name of their own.
	unnamed int
}

type match struct {
	name, given, place, real string
	size                     int64
	object                   *remote
}

// absentError is the problem of a path that has nothing to read.
type absentError struct{ error }

func (absentError) Is(target error) bool { return target == fs.ErrNotExist }

func absentf(format string, args ...any) error {
	return absentError{fmt.Errorf(format, args...)}
}

var errLake = errors.New("is a lake; to read one of its datasets, give `dataset` to a read step")

func isPattern(given string) bool {
	return strings.ContainsAny(given, "*?[{")
}

func (f *finder) add(given string) error {
	f.matches = nil

	if strings.HasPrefix(given, s3Scheme) {
		return f.addObjects(given)
	}

	if scheme, _, found := strings.Cut(given, "://"); found && !strings.Contains(scheme, "/") {
		return fmt.Errorf("%s:// URLs cannot be read; give a local path, or one that starts with %s", scheme, s3Scheme)
	}

	info, err := os.Stat(given)
	named := err == nil && !info.IsDir()

	switch {
	case isStdin(given) || named && info.Mode()&fs.ModeNamedPipe != 0:
		return f.addPipe(given, info)
	case named && !info.Mode().IsRegular():
		return fmt.Errorf("%q is neither a file nor a pipe", given)
	case err == nil && isLake(given):
		return fmt.Errorf("%q %w", given, errLake)
	case named:
		err = f.enter(filepath.Dir(given), filepath.Base(given))
	case err == nil:
		err = f.enter(given, ".")
	case isPattern(given):
		err = f.glob(given)
	case errors.Is(err, fs.ErrNotExist):
		return absentf("there is no file or folder %q", given)
	}

	if err != nil {
		return fmt.Errorf("cannot list %q: %w", given, err)
	}

	if !named {
		f.matches = slices.DeleteFunc(f.matches, f.passOverBesideShards)
	}

	return f.keep(given, named)
}

// keep adds the matches of one path to the files.
func (f *finder) keep(given string, named bool) error {
	if len(f.matches) == 0 {
		return absentf("%q matches no data files", given)
	}

	slices.SortFunc(f.matches, func(a, b match) int { return strings.Compare(a.name, b.name) })

	for _, m := range f.matches {
		if !f.seen[m.real] {
			f.seen[m.real] = true
			f.places = append(f.places, m.place)
			f.Files = append(f.Files, File{
				Name: printable(m.name), Size: m.size, Path: printable(m.given), Named: named,
				Open: f.opener(m), object: m.object,
			})
		}
	}

	return nil
}

func (f *finder) opener(m match) func() (Content, error) {
	if m.object != nil {
		return m.object.opener(f.ctx)
	}

	return func() (Content, error) { return os.Open(m.place) }
}

func (f *finder) glob(given string) error {
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(given)))

	names, err := doublestar.Glob(os.DirFS(base), pattern, doublestar.WithNoFollow(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return err
	}

	literal := asksForHidden(pattern)

	for _, name := range names {
		if f.inLake(base, name) {
			continue
		}

		if literal || name == "." || !f.passOver(name) {
			if err := f.enter(base, name); err != nil {
				return err
			}
		}
	}

	return nil
}

// enter gathers a file or folder below a base.
func (f *finder) enter(base, name string) error {
	place, err := filepath.Abs(filepath.Join(base, name))
	if err != nil {
		return err
	}

	return f.visit(match{name: name, given: filepath.ToSlash(filepath.Join(base, name)), place: place}, nil)
}

// visit gathers a file, or all that is in a folder. Above has the real paths of the folders that led to it.
func (f *finder) visit(m match, above []string) error {
	info, err := os.Stat(m.place)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		f.PassedOver = append(f.PassedOver, printable(m.name))

		return nil
	}

	if err == nil && m.real == "" {
		m.real, err = filepath.EvalSymlinks(m.place)
	}

	if err != nil || slices.Contains(above, m.real) {
		return err
	}

	if !info.IsDir() {
		m.size = info.Size()
		f.matches = append(f.matches, m)

		return nil
	}

	entries, err := os.ReadDir(m.place)

	for _, entry := range entries {
		inner := match{
			name:  path.Join(m.name, entry.Name()),
			given: path.Join(m.given, entry.Name()),
			place: filepath.Join(m.place, entry.Name()),
		}
		if entry.Type()&fs.ModeSymlink == 0 {
			inner.real = filepath.Join(m.real, entry.Name())
		}

		switch {
		case err != nil || f.passOverLast(inner.name):
		case !entry.Type().IsRegular() && isLake(inner.place):
			f.PassedOver = append(f.PassedOver, printable(inner.name))
		default:
			err = f.visit(inner, append(above, m.real))
		}
	}

	return err
}

// separateNames puts as many of their folders before the names that files share as it takes to tell them apart.
func (f *finder) separateNames() {
	for changed := true; changed; {
		changed = false
		users := map[string]int{}

		for _, file := range f.Files {
			users[file.Name]++
		}

		for i, file := range f.Files {
			if users[file.Name] == 1 {
				continue
			}

			parts := strings.Split(printable(filepath.ToSlash(f.places[i])), "/")
			if longer := strings.Count(file.Name, "/") + 2; longer <= len(parts) {
				f.Files[i].Name, changed = strings.Join(parts[len(parts)-longer:], "/"), true
			}
		}
	}
}

// printable spells a name that is not UTF-8 with escapes, as ids are text.
func printable(name string) string {
	if utf8.ValidString(name) {
		return name
	}

	quoted := strconv.Quote(name)

	return quoted[1 : len(quoted)-1]
}
