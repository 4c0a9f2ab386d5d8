package items

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/s3"
)

// artifact is a file that an item depends on. It has either its content or a place.
type artifact struct {
	sha256  string
	size    gjson.Result
	content gjson.Result
	place   string
}

// artifactsOf reads one artifact, a list of them, or an object of them by their places.
func artifactsOf(value gjson.Result) (all []artifact) {
	one := artifactOf(value)
	if value.Type != gjson.JSON || one.sha256 != "" || one.place != "" || one.content.Exists() {
		return []artifact{one}
	}

	for key, member := range value.ForEach {
		a := artifactOf(opened(member))

		if key.Type == gjson.String && member.Type == gjson.String {
			a = artifact{place: key.Str, sha256: member.Str}
		} else if a.place == "" {
			a.place = key.Str
		}

		all = append(all, a)
	}

	return all
}

func artifactOf(value gjson.Result) artifact {
	if !value.IsObject() {
		return artifact{place: value.Str}
	}

	first := func(keys ...string) gjson.Result {
		for _, key := range keys {
			if found := value.Get(key); found.Type != gjson.Null {
				return found
			}
		}

		return gjson.Result{}
	}

	return artifact{
		sha256: first("sha256", "hash").Str, size: first("bytes", "size"), content: first("content", "data"),
		place: first("uri", "path", "url").Str,
	}
}

func (it *item) checkArtifacts(ctx context.Context, files *artifactFiles) {
	value := it.get(artifactsColumn)
	if isBlank(value) {
		return
	}

	for i, a := range artifactsOf(value) {
		if err := a.check(ctx, files); errors.Is(err, errUnchecked) {
			it.report(UncheckedArtifact, "%s %v", a.name(i), err)
		} else if err != nil {
			it.report(BadArtifact, "%s %v", a.name(i), err)
		}
	}
}

// name returns what to call the artifact at a position of its item. Other URLs may hold content, or credentials.
func (a artifact) name(at int) string {
	if scheme, _, isURL := strings.Cut(a.place, ":"); a.place == "" || isURL && scheme != "s3" && scheme != "file" {
		return fmt.Sprint("artifact ", at+1)
	}

	return fmt.Sprintf("%.200q", a.place)
}

var errUnchecked = errors.New("cannot be checked")

// check returns an error that follows the artifact's name.
func (a artifact) check(ctx context.Context, files *artifactFiles) error {
	if strings.TrimSpace(a.sha256) == "" {
		return fmt.Errorf("%w: it has no `sha256`", errUnchecked)
	}

	want, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(a.sha256)), "sha256:"))
	if err != nil || len(want) != sha256.Size {
		return errors.New("has a hash that is not the 64 digits of a SHA-256")
	}

	candidates, err := a.sums(ctx, files)
	if err != nil {
		return err
	}

	for _, got := range candidates {
		if got.sha256 != [sha256.Size]byte(want) {
			continue
		}

		if a.size.Type == gjson.Number && a.size.Int() != got.size {
			return fmt.Errorf("has %d bytes, not the recorded number", got.size)
		}

		return nil
	}

	return fmt.Errorf("has the hash %x, not the recorded one", candidates[0].sha256)
}

// sum describes some bytes.
type sum struct {
	sha256 [sha256.Size]byte
	size   int64
}

// sums returns those of what the artifact may be. Inline content may be text or base64, and a match settles which.
func (a artifact) sums(ctx context.Context, files *artifactFiles) ([]sum, error) {
	content := a.content.String()

	switch inline, isData := strings.CutPrefix(a.place, "data:"); {
	case a.content.Exists():
	case isData:
		_, content, _ = strings.Cut(inline, ",")
		if plain, err := url.PathUnescape(content); err == nil {
			content = plain
		}
	case a.place == "":
		return nil, fmt.Errorf("%w: it has neither `content` nor `uri`", errUnchecked)
	default:
		found, err := files.sum(ctx, a.place)

		return []sum{found}, err
	}

	sums := []sum{{sha256.Sum256([]byte(content)), int64(len(content))}}
	if decoded, err := base64.StdEncoding.DecodeString(content); err == nil {
		sums = append(sums, sum{sha256.Sum256(decoded), int64(len(decoded))})
	}

	return sums, nil
}

// artifactFiles reads each file once, however many items name it. It is safe for many goroutines.
type artifactFiles struct {
	sums, buckets sync.Map
}

// once returns what the first caller's work returned for a key.
func once[T any](results *sync.Map, key string, work func() (T, error)) (T, error) {
	result, _ := results.LoadOrStore(key, sync.OnceValues(work))

	return result.(func() (T, error))()
}

func (f *artifactFiles) sum(ctx context.Context, place string) (sum, error) {
	found, err := once(&f.sums, place, func() (sum, error) {
		switch scheme, _, isURL := strings.Cut(place, "://"); {
		case !isURL:
			return sumOfFile(place)
		case scheme == "s3":
			return f.sumOfObject(ctx, place)
		case scheme == "file":
			if parsed, err := url.Parse(place); err == nil && (parsed.Host == "" || parsed.Host == "localhost") {
				return sumOfFile(parsed.Path)
			}
		}

		return sum{}, fmt.Errorf("%w: only paths and s3:// URLs are read", errUnchecked)
	})

	switch {
	case err == nil || errors.Is(err, errUnchecked):
		return found, err
	case errors.Is(err, fs.ErrNotExist):
		return found, errors.New("does not exist")
	default:
		return found, fmt.Errorf("%w: %w", errUnchecked, err)
	}
}

func sumOfFile(path string) (sum, error) {
	// Opening a pipe would wait for ever, and a device may never end.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return sum{}, fmt.Errorf("%w: it is no regular file", errUnchecked)
	}

	file, err := os.Open(path)
	if err != nil {
		return sum{}, err
	}
	defer file.Close()

	return sumOf(file)
}

func (f *artifactFiles) sumOfObject(ctx context.Context, place string) (sum, error) {
	name, key, err := s3.Parse(place)
	if err != nil {
		return sum{}, err
	}

	bucket, err := once(&f.buckets, name, func() (*s3.Bucket, error) { return s3.Connect(ctx, name) })
	if err != nil {
		return sum{}, err
	}

	info, err := bucket.Stat(ctx, key)
	if err != nil {
		return sum{}, err
	}

	object := bucket.Open(ctx, info)
	defer object.Close()

	return sumOf(io.NewSectionReader(object, 0, info.Bytes))
}

func sumOf(content io.Reader) (sum, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, content)

	return sum{[sha256.Size]byte(hash.Sum(nil)), size}, err
}
