package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/release/target"
)

// ErrUnpublished marks a lock that the lake has, and some target has not.
var ErrUnpublished = errors.New("the lock is not published everywhere")

// Delivery says whether a target holds the current lock.
type Delivery struct {
	Target string `json:"target"`
	Error  string `json:"error,omitempty"`
}

// Publication is the current lock, and where it has gone.
type Publication struct {
	Lock    Current    `json:"lock"`
	Targets []Delivery `json:"targets"`
}

// Publish brings all of an agent's targets up to date. If some fail, it returns both the publication and
// [ErrUnpublished]. Force replaces whatever they hold.
func (s Store) Publish(ctx context.Context, name string, force bool) (*Publication, error) {
	agent, err := Find(context.WithoutCancel(ctx), s.Catalog, name)
	if err != nil {
		return nil, err
	}

	var (
		p        = &publisher{Store: s, agent: agent, force: force}
		done     = &Publication{Targets: make([]Delivery, len(agent.Targets))}
		group    sync.WaitGroup
		failures []string
	)

	// A target that hangs must not keep a rollback from the others.
	for i, to := range agent.Targets {
		group.Go(func() {
			done.Targets[i].Target = to
			if err := p.deliver(ctx, to); err != nil {
				done.Targets[i].Error = err.Error()
			}
		})
	}

	group.Wait()

	for _, delivery := range done.Targets {
		if delivery.Error != "" {
			failures = append(failures, "\n  - "+delivery.Target+": "+delivery.Error)
		}
	}

	if done.Lock = p.agent.Current(); len(failures) > 0 {
		return done, fmt.Errorf("%w:%s", ErrUnpublished, strings.Join(failures, ""))
	}

	return done, nil
}

// AddTarget has an agent's lock published to a [target.Canonical] from now on, if it can be published there now. The
// caller must then [Store.Publish], as the lock may have changed in between.
func (s Store) AddTarget(ctx context.Context, name, to string, force bool) error {
	agent, err := Find(ctx, s.Catalog, name)
	if err != nil {
		return err
	}

	if err := (&publisher{Store: s, agent: agent, force: force}).deliver(ctx, to); err != nil {
		return fmt.Errorf("cannot publish to %s: %w", to, err)
	}

	_, err = s.record(ctx, name, func(agent *Agent) (string, any, error) {
		if slices.Contains(agent.Targets, to) {
			return "", nil, nil
		}

		return TargetAddedKind, Body{Target: to}, nil
	})

	return err
}

// RemoveTarget ends the publishing to a target, and leaves what it holds.
func (s Store) RemoveTarget(ctx context.Context, name, to string) error {
	if _, err := Find(ctx, s.Catalog, name); err != nil {
		return err
	}

	_, err := s.record(ctx, name, func(agent *Agent) (string, any, error) {
		if !slices.Contains(agent.Targets, to) {
			return "", nil, fmt.Errorf("%w target %s for %s, which has %q", lake.ErrUnknown, to, name, agent.Targets)
		}

		return TargetRemovedKind, Body{Target: to}, nil
	})

	return err
}

type publisher struct {
	Store

	force bool

	// mutex guards the catalog, and agent, which is the latest that was seen.
	mutex sync.Mutex
	agent *Agent
}

func (p *publisher) deliver(ctx context.Context, to string) error {
	return target.Update(ctx, to, func(found []byte) ([]byte, error) { return p.wanted(ctx, found) })
}

// wanted reads the lake after the target was read. So a lock there that this lake has made is never newer than its own.
func (p *publisher) wanted(ctx context.Context, found []byte) ([]byte, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()

	if err := p.Lake.Refresh(ctx, p.Catalog); err != nil {
		return nil, err
	}

	agent, err := Find(ctx, p.Catalog, p.agent.Name)
	if err != nil {
		return nil, err
	}

	p.agent = agent

	if err := agent.mayReplace(found); err != nil && !p.force {
		return nil, lake.Refusef("%v; `release publish --force` replaces that", err)
	}

	return agent.Current().encode()
}
