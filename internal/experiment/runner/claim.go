package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"

	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/lake"
)

// Claim makes a process the only one that runs some trials. Two would pay twice, and leave a choice between two
// results.
type Claim struct {
	// Scratch is a folder that goes with the claim.
	Scratch string

	heartbeat *lake.Heartbeat
}

// NewClaim claims the work that a key stands for, keeps its items from `gc`, and refreshes the catalog.
//
// Each process announces itself and then looks for others, so of two that start together at least one gives up.
func NewClaim(
	ctx context.Context, in *lake.Lake, catalog *lake.Catalog, name, key string, items *lake.Version,
) (*Claim, error) {
	prefix := "trials-" + label.Hash(key)[:16] + "-"
	id := prefix + rand.Text()

	heartbeat, err := in.Announce(ctx, id)
	if err != nil {
		return nil, err
	}

	c := &Claim{heartbeat: heartbeat}

	if err = errors.Join(beAlone(ctx, in, name, prefix, id), in.Refresh(ctx, catalog)); err == nil {
		c.Scratch, err = os.MkdirTemp("", "rowmill-")
	}

	if err == nil {
		err = heartbeat.Claim(ctx, lake.Claim{Versions: []string{items.Ref()}, Scratch: c.Scratch})
	}

	if err != nil {
		c.Release(ctx)

		return nil, err
	}

	return c, nil
}

// Release ends the claim.
func (c *Claim) Release(ctx context.Context) {
	_ = os.RemoveAll(c.Scratch) // An agent may have left what cannot be removed.

	c.heartbeat.Close(ctx)
}

func beAlone(ctx context.Context, in *lake.Lake, name, prefix, id string) error {
	processes, err := in.Processes(ctx)
	if err != nil {
		return err
	}

	for other, process := range processes {
		switch {
		case other == id || !strings.HasPrefix(other, prefix):
		case process.Alive:
			return lake.Refusef("another process is running %s; wait for it. One that died on another machine "+
				"counts for ten minutes", name)
		default:
			process.RemoveScratch()
		}
	}

	return nil
}
