// Package ask gets usable answers of a model, and pays for each of them once.
//
// It implements [llm.Model] over a gateway and the lake's cache. A request is looked up under its hash, and is claimed
// while it is out, so that an equal one waits for it. What comes back is checked, and stored before anyone sees it.
// Where a request is about several texts, each answer is stored by itself, so it does not matter which texts meet.
package ask

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

// Mode says what becomes of a request that the cache has no answer to.
type Mode int

const (
	// Online sends it.
	Online Mode = iota

	// Offline fails it as [llm.NotCached].
	Offline

	// Estimating is like Offline, but counts what the request would take as if it had been spent.
	Estimating
)

// Config describes a role.
type Config struct {
	gateway.Config

	// Scope stands for the gateway in the keys of answers. By default it is the base URL.
	Scope string
}

// Identity returns all that the role's answers depend on.
func (c Config) Identity() [2]string {
	return [2]string{cmp.Or(c.Scope, strings.TrimRight(strings.TrimSpace(c.BaseURL), "/")), c.Model}
}

// Memory is the answers that a run has or waits for. All of its roles share it, as two may name the same model.
type Memory struct {
	*answers.Cache

	mutex   sync.Mutex
	flights map[answers.Key]*flight
}

// NewMemory returns one that starts with what a cache has.
func NewMemory(cache *answers.Cache) *Memory {
	return &Memory{Cache: cache, flights: map[answers.Key]*flight{}}
}

// Role is one model for the length of a run. Its limits and budgets are shared by all who ask it.
type Role struct {
	config  Config
	mode    Mode
	client  *gateway.Client
	memory  *Memory
	schemas sync.Map // *typed.Schema by its text

	// unstored bounds the requests that are out or whose answers are being stored, which a kill would lose.
	unstored *semaphore.Weighted
}

// NewRole returns a role, which the caller must Close. It touches neither the network nor the cache.
func NewRole(config Config, memory *Memory, mode Mode) *Role {
	config.Concurrency = cmp.Or(config.Concurrency, gateway.DefaultConcurrency)

	return &Role{
		config: config, mode: mode, client: gateway.New(config.Config), memory: memory,
		unstored: semaphore.NewWeighted(2 * int64(config.Concurrency)),
	}
}

// Ready returns an error if the role will need a key, and has none.
func (r *Role) Ready() error {
	if r.mode == Offline {
		return nil
	}

	return r.client.Ready()
}

// Room returns how many calls at once keep the role busy, although some of them only wait or read the cache.
func (r *Role) Room() int {
	const least = 64

	return max(3*r.config.Concurrency, least)
}

// Close closes the role's connections.
func (r *Role) Close() {
	r.client.Close()
}

// Observer is told what a [llm.Model] does, from many goroutines at once.
type Observer interface {
	Spent(usage llm.Usage)

	// Failed is called, with the caller's context, for each answer that cannot be had.
	Failed(ctx context.Context, failure *llm.Failure)
}

// For returns the role as one caller uses it.
func (r *Role) For(observer Observer) llm.Model {
	return &model{Role: r, observer: observer}
}

type model struct {
	*Role

	observer Observer
}

func (m *model) Name() string { return m.config.Model }

// schema returns nil for no text.
func (r *Role) schema(text string) (*typed.Schema, error) {
	if text == "" {
		return nil, nil
	}

	if known, ok := r.schemas.Load(text); ok {
		return known.(*typed.Schema), nil
	}

	compiled, err := typed.Compile(text)
	if err != nil {
		return nil, fmt.Errorf("the schema of an answer: %w", err)
	}

	r.schemas.Store(text, compiled)

	return compiled, nil
}
