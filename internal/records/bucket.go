package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/s3"
)

const s3Scheme = "s3://"

// addObjects adds an object, those below a prefix, or those that a pattern matches. They get the names that the same
// files would have in a folder, and the same ones are passed over.
func (f *finder) addObjects(given string) error {
	name, key, err := s3.Parse(given)
	if err != nil {
		return err
	}

	if f.buckets[name] == nil && f.failure == nil {
		f.buckets[name], f.failure = s3.Connect(f.ctx, name)
	}

	if f.failure != nil {
		return f.failure
	}

	search := &bucketSearch{finder: f, bucket: f.buckets[name]}

	switch named, err := search.find(key); {
	case errors.Is(err, doublestar.ErrBadPattern):
		return fmt.Errorf("cannot list %q: %w", given, err)
	case errors.Is(err, errLake):
		return fmt.Errorf("%q %w", given, err)
	case err != nil:
		f.failure = err

		return err
	case !named && len(search.objects) == 0 && !isPattern(key):
		return absentf("there is no object or prefix %q", given)
	default:
		return f.keep(given, named)
	}
}

// bucketSearch gathers the matches of one URL.
type bucketSearch struct {
	*finder

	bucket *s3.Bucket

	// base is the folder that names start below: empty, or with a slash at its end.
	base string

	// objects are all that start with one of the prefixes, in order.
	prefixes []string
	objects  []s3.Info
}

// find tries a key as that of an object, then as a folder, and then as a pattern.
func (s *bucketSearch) find(key string) (named bool, _ error) {
	object, missing := s3.Info{}, fs.ErrNotExist

	if key != "" && !strings.HasSuffix(key, "/") {
		object, missing = s.bucket.Stat(s.ctx, key)
	}

	// A refusal settles nothing: a policy for a prefix denies the key without its slash, and a pattern may be too long.
	if s3.Passing(missing) {
		return false, missing
	}

	var err error

	// Some tools mark a folder with an empty object of its name.
	if object.Bytes == 0 {
		err = s.search(key)
	}

	switch {
	case missing == nil && len(s.objects) == 0 && (err == nil || errors.Is(err, fs.ErrPermission)):
		s.matches = []match{s.matchOf(object, path.Base(key))}

		return true, nil
	case len(s.objects) == 0 && missing != nil && !errors.Is(missing, fs.ErrNotExist) && !isPattern(key):
		return false, missing
	default:
		return false, err
	}
}

func (s *bucketSearch) search(key string) error {
	if s.base = key; key != "" && !strings.HasSuffix(key, "/") {
		s.base += "/"
	}

	switch err := s.list(""); {
	case s.isLake(""):
		return errLake
	case len(s.objects) > 0:
		return s.gather(func(string) bool { return true }, false)
	case isPattern(key) && !s3.Passing(err):
		return s.glob(strings.TrimSuffix(key, "/"))
	default:
		return err
	}
}

func (s *bucketSearch) glob(key string) error {
	base, pattern := doublestar.SplitPattern("/" + key)
	if !doublestar.ValidatePattern(pattern) {
		return doublestar.ErrBadPattern
	}

	s.base = strings.TrimPrefix(strings.TrimSuffix(base, "/")+"/", "/")

	if err := s.list(fixedPrefixes(pattern)...); err != nil {
		return err
	}

	return s.gather(func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }, asksForHidden(pattern))
}

// list lists some prefixes below the base, which are in order.
func (s *bucketSearch) list(prefixes ...string) error {
	found := make([][]s3.Info, len(prefixes))

	group, ctx := errgroup.WithContext(s.ctx)
	group.SetLimit(objectsAhead)

	s.prefixes = nil

	for i, prefix := range prefixes {
		s.prefixes = append(s.prefixes, s.base+prefix)

		group.Go(func() (err error) {
			found[i], err = s.bucket.List(ctx, s.base+prefix, "", 0)

			return err
		})
	}

	err := group.Wait()
	s.objects = slices.Concat(found...)

	return err
}

// gather takes the listed objects that match, or are in a folder that does.
func (s *bucketSearch) gather(matches func(name string) bool, hiddenToo bool) error {
	for _, object := range s.objects {
		name := strings.TrimPrefix(object.Key, s.base)
		if s.marksFolder(object) || !s.wants(name, matches, hiddenToo) {
			continue
		}

		if state, cache := besideShards(name); state || cache {
			saved, err := s.has(object.Key[:len(object.Key)-len(path.Base(name))] + datasetInfo)
			if err != nil {
				return err
			}

			if saved {
				s.noteBesideShards(name)

				continue
			}
		}

		s.matches = append(s.matches, s.matchOf(object, name))
	}

	return nil
}

// wants reports whether an object is to be read, and notes why not.
func (s *bucketSearch) wants(name string, matches func(string) bool, hiddenToo bool) bool {
	var steps []string // The folders that lead to it, and then itself.

	for i := 1; i <= len(name); i++ {
		if (i == len(name) || name[i] == '/') && name[i-1] != '/' {
			steps = append(steps, name[:i])
		}
	}

	matched := ""

	for _, step := range steps {
		if matches(step) {
			matched = step
		}
	}

	return matched != "" && !slices.ContainsFunc(steps, func(step string) bool {
		return (!hiddenToo || len(step) > len(matched)) && s.passOverLast(step) || s.passOverLake(step)
	})
}

func (s *bucketSearch) passOverLake(name string) bool {
	lake := s.isLake(name + "/")
	if lake {
		s.PassedOver = append(s.PassedOver, printable(name))
	}

	return lake
}

// isLake reports whether a folder below the base is a lake.
func (s *bucketSearch) isLake(folder string) bool {
	return s.first(s.base+folder+"lake.json") == s.base+folder+"lake.json" && s.first(s.base+folder+"log/") != ""
}

// marksFolder reports whether an object stands for a folder, as consoles, Hadoop and file gateways make them.
func (s *bucketSearch) marksFolder(object s3.Info) bool {
	return strings.HasSuffix(object.Key, "/") ||
		object.Bytes == 0 && (strings.HasSuffix(object.Key, "_$folder$") || s.first(object.Key+"/") != "")
}

// first returns the first listed key that starts with a prefix, or "".
func (s *bucketSearch) first(prefix string) string {
	at, _ := slices.BinarySearchFunc(s.objects, prefix, func(o s3.Info, key string) int { return cmp.Compare(o.Key, key) })
	if at == len(s.objects) || !strings.HasPrefix(s.objects[at].Key, prefix) {
		return ""
	}

	return s.objects[at].Key
}

// has reports whether an object exists. It asks the bucket only about one that the listing does not cover.
func (s *bucketSearch) has(key string) (bool, error) {
	if slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
		return s.first(key) == key, nil
	}

	_, err := s.bucket.Stat(s.ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}

	return err == nil, err
}

func (s *bucketSearch) matchOf(object s3.Info, name string) match {
	url, found := s.bucket.URL(object.Key), &remote{bucket: s.bucket, Info: object}

	return match{name: name, given: url, place: url, real: url, size: object.Bytes, object: found}
}

// remote is the state of an object that was found. Reading it fails once it has changed.
type remote struct {
	bucket *s3.Bucket
	s3.Info

	// index has the reads that open a large table. They are gathered while indexing is set.
	index    map[span][]byte
	indexing bool
}

func (r *remote) opener(ctx context.Context) func() (Content, error) {
	return func() (Content, error) { return r.bucket.Open(ctx, r.Info), nil }
}
