package pull

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/rowmill/rowmill/internal/history"
	"github.com/rowmill/rowmill/internal/lake"
)

// Record logs a pull, so that an erasure can list it. That comes before the copy is in place: an erasure that is
// later finds the record, and one that was earlier fails the pull.
func Record(ctx context.Context, from *history.History, version *lake.Version, folder string, options Options) error {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return err
	}

	host, _ := os.Hostname() // the folder and the user still say much without it
	pull := &lake.Pull{Name: version.Name, Number: version.Number, Host: host, Folder: folder}

	err = from.Lake.Amend(ctx, from.Catalog, func() (lake.Amendment, error) {
		_, err := from.Catalog.Find(ctx, version.Ref())

		return lake.Amendment{Pull: pull}, err
	})
	if err == nil || errors.Is(err, lake.ErrGone) || ctx.Err() != nil {
		return err
	}

	if options.Unrecorded != nil {
		options.Unrecorded(err)
	}

	return nil
}
