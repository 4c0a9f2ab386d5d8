package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/internal/lake"
)

func (n *notes) examineLake(ctx context.Context, url string) {
	opened, err := lake.Open(ctx, url)
	if err != nil {
		n.addf("read", Failed, "%v", err)

		return
	}

	where := opened.Locate(lake.File{})

	switch datasets, err := countDatasets(ctx, opened); {
	case err != nil:
		n.addf("read", Failed, "%v", err)
	case datasets == 0:
		n.addf("read", OK, "%s has no datasets yet", where)
	default:
		n.addf("read", OK, "%s has a format that this build knows, and a sound log (datasets: %d)", where, datasets)
	}

	if opened.Remote() {
		err = writeToBucket(ctx, url)
	} else {
		err = writeToFolder(ctx, where)
	}

	if err != nil {
		n.addf("write", Failed, "%v", err)
	} else {
		n.addf("write", OK, "a file can be written, and a second writer of its name is turned away")
	}
}

func countDatasets(ctx context.Context, opened *lake.Lake) (int, error) {
	catalog, err := opened.Catalog(ctx)
	if err != nil {
		return 0, err
	}

	datasets, err := catalog.Datasets(ctx)

	return len(datasets), err
}

func writeToBucket(ctx context.Context, url string) error {
	bucket, err := lake.ConnectBucket(ctx, url)
	if err != nil {
		return err
	}

	return writeOnce(ctx, bucket)
}

// writeToFolder writes in a folder of its own, inside the lake's or else the nearest one above it that exists.
func writeToFolder(ctx context.Context, folder string) error {
	trial, err := os.MkdirTemp(folder, ".rowmill-doctor-")

	if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder {
		return writeToFolder(ctx, parent)
	}

	if err != nil {
		return fmt.Errorf("nothing can be written in %s: %w; mend that, or choose another --lake",
			folder, errors.Unwrap(err))
	}

	return errors.Join(writeOnce(ctx, lake.Folder(trial)), os.RemoveAll(trial))
}

// writeOnce writes twice under one name, which is one that `gc` deletes if this process is killed before it can.
func writeOnce(ctx context.Context, store lake.Store) error {
	name := "work/unfinished/" + strings.ToLower(rand.Text()) + ".probe"

	if err := store.PutIfAbsent(ctx, name, []byte("first")); err != nil {
		return err
	}

	err := store.PutIfAbsent(ctx, name, []byte("second"))

	switch {
	case err == nil:
		err = errors.New("the store let a second writer replace a file, so runs could undo each other; use another")
	case errors.Is(err, fs.ErrExist):
		err = nil
	}

	return errors.Join(err, store.Delete(context.WithoutCancel(ctx), name))
}
