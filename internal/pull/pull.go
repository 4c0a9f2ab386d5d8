// Package pull writes a version of a dataset to a folder that trainers can read.
package pull

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/internal/card"
	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
)

// Options says what a pulled folder gets besides the usual.
type Options struct {
	// Arrow adds the rows of an export of tokens once more, in the layout that Hugging Face's load_from_disk reads.
	Arrow bool

	// Unrecorded, if set, is told why the lake could not take the record of the pull, as a read-only one cannot.
	Unrecorded func(cause error)
}

const dataFolder = "data"

// Version writes a checked copy of a version to a folder that is empty or does not exist: the shards in data/, the
// attachments, the card and the trainers' settings. If it fails, it leaves none of them there.
func Version(ctx context.Context, from *history.History, version *lake.Version, folder string, options Options) error {
	if options.Arrow {
		if err := checkTokens(version); err != nil {
			return err
		}
	}

	run, err := from.Find(ctx, version.RunID)
	if err != nil {
		return err
	}

	return stage(folder, func(out *os.Root) error {
		p := puller{lake: from.Lake, version: version, out: out}
		if err := p.copyFiles(ctx); err != nil {
			return err
		}

		if options.Arrow {
			if err := p.writeArrow(ctx); err != nil {
				return err
			}
		}

		for name, content := range card.Files(version, &run.Record, options.Arrow) {
			if err := p.write(name, content); err != nil {
				return err
			}
		}

		return Record(ctx, from, version, folder, options)
	})
}

// stage lets fill write to a hidden folder, and moves what it wrote into place only if all went well.
func stage(folder string, fill func(*os.Root) error) error {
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

	root, err := os.OpenRoot(staging)
	if err != nil {
		return err
	}

	if err := errors.Join(fill(root), root.Close()); err != nil {
		return err
	}

	return moveAll(staging, folder)
}

// moveAll moves the shards last, so that a folder that has them is whole.
func moveAll(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}

	for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == dataFolder }) {
		if err := os.Rename(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}

	return os.Rename(filepath.Join(from, dataFolder), filepath.Join(to, dataFolder))
}

// puller writes the files of one version.
type puller struct {
	lake    *lake.Lake
	version *lake.Version
	out     *os.Root
}

func (p puller) copyFiles(ctx context.Context) error {
	if err := p.out.Mkdir(dataFolder, 0o777); err != nil {
		return err
	}

	shards, numbered := p.version.Shards(), map[string]int{}
	digits := max(5, len(strconv.Itoa(len(shards))))

	for _, shard := range shards {
		name := fmt.Sprintf("%s/%s-%0*d.%s", dataFolder, shard.Split, digits, numbered[shard.Split], p.version.Format)
		if err := p.copy(ctx, name, shard.File); err != nil {
			return err
		}

		numbered[shard.Split]++
	}

	for name, file := range p.version.Attachments {
		if err := p.copy(ctx, name, file); err != nil {
			return err
		}
	}

	return nil
}

func (p puller) copy(ctx context.Context, name string, file lake.File) error {
	return p.create(name, func(out io.Writer) error { return p.lake.Copy(ctx, out, file) })
}

func (p puller) write(name string, content []byte) error {
	return p.create(name, func(out io.Writer) error {
		_, err := out.Write(content)

		return err
	})
}

// create writes a new file. It never replaces one, as it might where the file system does not tell capitals apart.
func (p puller) create(name string, fill func(io.Writer) error) error {
	name = filepath.FromSlash(name)
	if err := p.out.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}

	file, err := p.out.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}

	return errors.Join(fill(file), file.Close())
}
