package adoption

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/lake"
)

// Write writes an asset's file below a folder, and returns its path. It replaces another content only if told to. No
// link in the folder can lead the file out of it.
func Write(c *adopted.Candidate, folder string, replace bool) (string, error) {
	name := filepath.FromSlash(c.File())
	path := filepath.Join(folder, name)

	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}

	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()

	switch there, err := root.ReadFile(name); {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case err == nil && string(there) != c.Content && !replace:
		return "", lake.Refusef("%s is there already, with another content; --force replaces it", path)
	}

	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return "", err
	}

	return path, root.WriteFile(name, []byte(c.Content), 0o666)
}
