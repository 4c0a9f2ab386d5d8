package lake

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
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

// Attach stores files for the next version of a dataset, and returns them under the same keys. Content that the
// latest version has already is not stored again.
func (l *Lake) Attach(
	ctx context.Context, c *Catalog, name string, contents map[string][]byte,
) (map[string]File, error) {
	latest, err := c.Latest(ctx, name)
	if err != nil {
		return nil, err
	}

	files, byHash := map[string]File{}, map[string]File{}

	for _, file := range cmp.Or(latest, &Summary{}).Attachments {
		byHash[file.Hash] = file
	}

	for attached, content := range contents {
		hash := fmt.Sprintf("sha256:%x", sha256.Sum256(content))

		file, known := byHash[hash]
		if known {
			err = l.Check(ctx, file)
		}

		if !known || errors.Is(err, ErrDamaged) {
			file = File{
				Path: path.Join(datasetsFolder, name, "attachments", uniqueName()), Bytes: int64(len(content)), Hash: hash,
			}
			err = l.store.PutIfAbsent(ctx, file.Path, content)
		}

		if err != nil {
			return nil, fmt.Errorf("storing the attachment %s: %w", attached, err)
		}

		files[attached], byHash[hash] = file, file
	}

	return files, nil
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
