package lake

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// attachmentPath has nothing that any system takes for a way out of a folder, or for a hidden file.
var attachmentPath = regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)*$`)

// checkPaths is all that the log's entries are held to. What a pulled folder keeps for itself may grow, and must not
// make an older lake unreadable.
func checkPaths[T any](files map[string]T) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !attachmentPath.MatchString(name) {
			return fmt.Errorf("an attachment needs a relative path of letters, digits, _, . and -, not %q", name)
		}
	}

	return nil
}

// CheckAttachments returns an error unless the files can lie in a pulled folder, under the paths that are their keys.
func CheckAttachments[T any](files map[string]T) error {
	if err := checkPaths(files); err != nil {
		return err
	}

	// Some file systems do not tell capitals apart.
	taken := map[string]bool{"data": true, "arrow": true, "loader": true, "readme.md": true}

	byFolded := func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

	for _, name := range slices.SortedFunc(maps.Keys(files), byFolded) {
		for at := strings.ToLower(name); at != "."; at = path.Dir(at) {
			if taken[at] {
				return fmt.Errorf("the attachment %q is in the way of a pulled folder's %s", name, at)
			}
		}

		taken[strings.ToLower(name)] = true
	}

	return nil
}

// Attach stores files for a version of a dataset, and returns them under the same keys. Each content is stored once.
func (l *Lake) Attach(ctx context.Context, dataset string, contents map[string][]byte) (map[string]File, error) {
	files := map[string]File{}

	for name, content := range contents {
		sum := fmt.Sprintf("%x", sha256.Sum256(content))
		files[name] = File{
			Path: path.Join(datasetsFolder, dataset, "attachments", sum), Bytes: int64(len(content)), Hash: "sha256:" + sum,
		}

		if err := l.ensure(ctx, files[name], content); err != nil {
			return nil, fmt.Errorf("storing the attachment %s: %w", name, err)
		}
	}

	return files, nil
}

// ensure stores a file that is named by its content, in place of a damaged one if need be.
func (l *Lake) ensure(ctx context.Context, file File, content []byte) error {
	if err := l.Check(ctx, file); !errors.Is(err, ErrDamaged) {
		return err
	}

	if err := l.store.PutIfAbsent(ctx, file.Path, content); !errors.Is(err, fs.ErrExist) {
		return err
	}

	// Either the file is damaged, or it was missing and another run has just stored it.
	if err := l.Check(ctx, file); !errors.Is(err, ErrDamaged) {
		return err
	}

	if err := l.store.Delete(ctx, file.Path); err != nil {
		return err
	}

	if err := l.store.PutIfAbsent(ctx, file.Path, content); !errors.Is(err, fs.ErrExist) {
		return err
	}

	return nil
}

// Attachment returns the checked content of one of a version's attachments, or [ErrUnknown].
func (l *Lake) Attachment(ctx context.Context, version *Version, name string) ([]byte, error) {
	file, attached := version.Attachments[name]
	if !attached {
		return nil, fmt.Errorf("%w attachment %s of %s", ErrUnknown, name, version.Ref())
	}

	var content bytes.Buffer

	content.Grow(int(file.Bytes))

	if err := l.Copy(ctx, &content, file); err != nil {
		return nil, err
	}

	return content.Bytes(), nil
}
