package runner

import (
	"context"
	"crypto/rand"
	"os"
	"strings"

	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
)

// claim makes this the only process that runs the job's trials, and gives it a scratch folder. Two would pay twice,
// and leave a choice between two results.
//
// Each announces itself and then looks for others, so of two that start together at least one gives up.
func (r *run) claim(ctx context.Context) (release func(), err error) {
	prefix := "trials-" + label.Hash(r.Key)[:16] + "-"
	id := prefix + rand.Text()

	heartbeat, err := r.lake.Announce(ctx, id)
	if err != nil {
		return nil, err
	}

	release = func() {
		_ = os.RemoveAll(r.scratch) // An agent may have left what cannot be removed.

		heartbeat.Close(ctx)
	}

	if err = r.beAlone(ctx, prefix, id); err == nil {
		r.scratch, err = os.MkdirTemp("", "rowmill-")
	}

	if err == nil {
		err = heartbeat.Claim(ctx, lake.Claim{Versions: []string{r.items.version.Ref()}, Scratch: r.scratch})
	}

	if err != nil {
		release()

		return nil, err
	}

	return release, nil
}

func (r *run) beAlone(ctx context.Context, prefix, id string) error {
	processes, err := r.lake.Processes(ctx)
	if err != nil {
		return err
	}

	for other, process := range processes {
		switch {
		case other == id || !strings.HasPrefix(other, prefix):
		case process.Alive:
			return lake.Refusef("another process is running %s; wait for it. One that died on another machine "+
				"counts for ten minutes", r.Name)
		default:
			process.RemoveScratch()
		}
	}

	return r.lake.Refresh(ctx, r.catalog)
}
