package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// Pull writes a checked copy of a version to a folder that is empty or does not exist: the shards in data/, and a
// README.md by which Hugging Face's load_dataset opens them. If it fails, it leaves no shard there.
func (l *Lake) Pull(ctx context.Context, version *Version, folder string) error {
	switch held, err := os.ReadDir(folder); {
	case len(held) > 0:
		return fmt.Errorf("%s is not empty; pull into a new folder, so that no old shard is mixed in", folder)
	case errors.Is(err, fs.ErrNotExist):
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}

		defer os.Remove(folder) // succeeds only if nothing was pulled
	case err != nil:
		return err
	}

	staging := filepath.Join(folder, ".unfinished")
	if err := os.Mkdir(staging, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	shards, numbered := version.Shards(), map[string]int{}
	digits := max(5, len(strconv.Itoa(len(shards))))

	for _, shard := range shards {
		name := fmt.Sprintf("%s-%0*d.%s", shard.Split, digits, numbered[shard.Split], version.Format)
		if err := l.pullFile(ctx, shard.File, filepath.Join(staging, name)); err != nil {
			return err
		}

		numbered[shard.Split]++
	}

	if err := os.WriteFile(filepath.Join(folder, "README.md"), card(version), 0o666); err != nil {
		return err
	}

	return os.Rename(staging, filepath.Join(folder, "data"))
}

func (l *Lake) pullFile(ctx context.Context, file File, path string) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}

	return errors.Join(l.copyChecked(ctx, out, file), out.Close())
}
