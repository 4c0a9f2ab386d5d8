package hub

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// cache is one model's folder in the cache of huggingface_hub:
//
//	blobs/HASH             the content of a file
//	snapshots/COMMIT/FILE  a link to its blob, or a copy where there are no links
//	.no_exist/COMMIT/FILE  empty; says that the commit has no such file
//	refs/REVISION          the commit that a branch or a tag was last seen at
//
// Each is renamed into place, and all writers of a blob or a snapshot write the same, so no lock is needed.
type cache string

var errNotCached = errors.New("not in the cache")

func newCache(root, name string) cache {
	return cache(filepath.Join(root, "models--"+strings.ReplaceAll(name, "/", "--")))
}

func (c cache) path(parts ...string) string {
	return filepath.Join(string(c), filepath.FromSlash(strings.Join(parts, "/")))
}

// find returns the snapshot of a revision, if it has a tokenizer.
func (c cache) find(revision string) (snapshot, bool) {
	s := snapshot{c, revision}

	if !commitHash.MatchString(revision) {
		content, _ := os.ReadFile(c.path("refs", revision)) // one that cannot be read names no commit
		if s.commit = strings.TrimSpace(string(content)); !commitHash.MatchString(s.commit) {
			return snapshot{}, false
		}
	}

	_, err := os.Stat(c.path("snapshots", s.commit, tokenizerFile))

	return s, err == nil
}

// snapshot is what the cache knows of one commit.
type snapshot struct {
	cache

	commit string
}

// read returns fs.ErrNotExist for a file that is known to be absent, and errNotCached if nothing is known.
func (s snapshot) read(_ context.Context, name string) ([]byte, error) {
	path := s.path("snapshots", s.commit, name)
	content, err := os.ReadFile(path)
	blob, _ := os.Readlink(path) // a copy has no hash to be checked against

	switch missing := errors.Is(err, fs.ErrNotExist); {
	case blob != "" && (missing || err == nil && !matches(content, filepath.Base(blob))):
		return nil, fmt.Errorf("%s is not as it was fetched; a run that reaches the hub replaces it", path)
	case missing && !s.lacks(name):
		return nil, errNotCached
	default:
		return content, err
	}
}

func (s snapshot) lacks(name string) bool {
	info, err := os.Stat(s.path(".no_exist", s.commit, name))

	return err == nil && !info.IsDir()
}

func (s snapshot) templates(ctx context.Context) ([]string, error) {
	return folder(s.path("snapshots", s.commit)).templates(ctx)
}

// file is what the hub answered for one path.
type file struct {
	name    string
	absent  bool
	content []byte
	hash    string // has been checked, and names the blob
}

// save takes files in the order in which they were read. The tokenizer, which was first, is written last, so that
// [cache.find] never finds a snapshot that a crash left without its template.
func (s snapshot) save(revision string, files []file) error {
	for _, f := range slices.Backward(files) {
		if err := s.saveFile(f); err != nil {
			return err
		}
	}

	if known, _ := s.find(revision); known == s {
		return nil
	}

	return writeWhole(s.path("refs", revision), []byte(s.commit))
}

func (s snapshot) saveFile(f file) error {
	if f.absent {
		return writeWhole(s.path(".no_exist", s.commit, f.name), nil)
	}

	if err := writeWhole(s.path("blobs", f.hash), f.content); err != nil {
		return err
	}

	path := s.path("snapshots", s.commit, f.name)
	blob := filepath.FromSlash(strings.Repeat("../", 2+strings.Count(f.name, "/")) + "blobs/" + f.hash)

	if replace(path, func(draft string) error { return os.Symlink(blob, draft) }) != nil {
		return writeWhole(path, f.content)
	}

	return nil
}

func writeWhole(path string, content []byte) error {
	return replace(path, func(draft string) error {
		out, err := os.Create(draft)
		if err != nil {
			return err
		}

		_, err = out.Write(content)

		return errors.Join(err, out.Sync(), out.Close())
	})
}

// replace has a draft made beside path, and renames it.
func replace(path string, create func(draft string) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}

	draft := path + "." + rand.Text()[:8] + ".incomplete"
	defer os.Remove(draft)

	if err := create(draft); err != nil {
		return err
	}

	return os.Rename(draft, path)
}

// contentHash is what the hub tags a file with: Git's id of it, or the SHA-256 of a large one.
var contentHash = regexp.MustCompile(`^(?:[0-9a-f]{40}|[0-9a-f]{64})$`)

// matches is false if the tag is a hash, and not that of the content.
func matches(content []byte, tag string) bool {
	switch {
	case !contentHash.MatchString(tag):
		return true
	case len(tag) == 2*sha256.Size:
		return fmt.Sprintf("%x", sha256.Sum256(content)) == tag
	default:
		return gitID(content) == tag
	}
}

func gitID(content []byte) string {
	h := sha1.New()
	fmt.Fprintf(h, "blob %d\x00", len(content))
	h.Write(content)

	return hex.EncodeToString(h.Sum(nil))
}
