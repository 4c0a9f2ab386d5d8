package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowmill/rowmill/internal/arm"
	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/gateway"
)

// openArms readies the arms that have trials to run, so that one which is done need not be on this machine.
func (r *run) openArms(missing []trial) (arms []*arm.Arm, closeAll func(), err error) {
	setting := arm.Setting{Items: r.items.schema, Roles: map[string]*gateway.Client{}}
	for name, model := range r.Models {
		setting.Roles[name] = gateway.New(engine.GatewayConfig(name, model))
	}

	arms = make([]*arm.Arm, len(r.Arms))

	for at := range r.Arms {
		if !slices.ContainsFunc(missing, func(t trial) bool { return t.arm == at }) {
			continue
		}

		if arms[at], err = arm.Open(&r.Arms[at].Spec, setting); err != nil {
			return nil, nil, r.mistake(r.Arms[at].Name, err)
		}
	}

	return arms, func() {
		for _, client := range setting.Roles {
			client.Close()
		}
	}, nil
}

// ended is a trial that has a record, or else was skipped.
type ended struct {
	trial

	record  *record
	skipped *arm.Skipped

	// earlier counts its tries that went unanswered before this one.
	earlier int64
}

// runTrials starts trials strictly in order, so a fast arm does not run ahead of a slow one. After an error it starts
// no more and stops those that are running, but still stores those that have ended.
func (r *run) runTrials(ctx context.Context, arms []*arm.Arm, missing []trial) error {
	if len(missing) == 0 {
		return nil
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	slots, room := make([]chan struct{}, len(arms)), 0

	for at, a := range arms {
		if a != nil {
			slots[at], room = make(chan struct{}, a.Concurrency()), room+a.Concurrency()
		}
	}

	done := make(chan ended, room)

	go func() {
		var running sync.WaitGroup

		for _, t := range missing {
			if !acquire(ctx, slots[t.arm]) {
				break
			}

			running.Go(func() {
				defer func() { <-slots[t.arm] }()

				if e, err := r.try(ctx, arms[t.arm], t); err != nil {
					stop(err)
				} else {
					done <- e
				}
			})
		}

		running.Wait()
		close(done)
	}()

	k := newKeeper(r, len(missing))
	k.keepAll(context.WithoutCancel(ctx), done, stop)

	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	return k.neverReplied()
}

func acquire(ctx context.Context, slots chan<- struct{}) bool {
	select {
	case slots <- struct{}{}:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// try makes one attempt, and checks the state that it has left. The id is new each time, so nothing that an
// interrupted attempt has done can be taken for this one's.
func (r *run) try(ctx context.Context, a *arm.Arm, t trial) (ended, error) {
	earlier, err := r.unansweredTries(ctx, t)
	if err != nil {
		return ended{}, err
	}

	rec := &record{ID: strings.ToLower(rand.Text()), StartedAt: time.Now().UTC().Truncate(time.Millisecond)}
	dir := filepath.Join(r.scratch, rec.ID)

	if err := os.Mkdir(dir, 0o700); err != nil {
		return ended{}, err
	}
	defer os.RemoveAll(dir)

	request := arm.Request{Item: t.item.Item, Trial: t.number, Seed: t.seed(), ID: rec.ID, Dir: dir}
	request.Assets = r.assets[t.arm]

	reply, err := a.Try(ctx, request)
	if skipped, is := errors.AsType[*arm.Skipped](err); is {
		return ended{trial: t, skipped: skipped, earlier: earlier}, nil
	} else if err != nil {
		return ended{}, fmt.Errorf("arm %s: %w", r.Arms[t.arm].Name, err)
	}

	if rec.Reply = *reply; earlier > 0 {
		rec.Retries = new(earlier + *cmp.Or(rec.Retries, new(int64)))
	}

	rec.Checks, err = r.checkState(ctx, t, rec, request.Variables(), a.Redact)

	return ended{trial: t, record: rec}, err
}
