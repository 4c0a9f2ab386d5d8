package served

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/unfit"
	"github.com/rowmill/rowmill/llm"
	"github.com/rowmill/rowmill/specs"
)

// An agent is waiting, so a role that does not say otherwise gets less patience than in a run.
const (
	embedTimeout = 10 * time.Second
	embedRetries = 1
)

// Embedding names the role that embeds tasks. Without Models there is none.
type Embedding struct {
	// Models is any file that has `models`, and Params replace the defaults of its params.
	Models, Role string
	Params       map[string]string
}

// embedder asks the gateway directly: an answer stored in the lake would outlast the erasure of whoever asked.
// A nil one gives no vectors.
type embedder struct {
	client *gateway.Client

	// ofCases accepts the names of the model that embedded the cases.
	ofCases    gateway.Config
	dimensions int

	// shortens says that the model's own vectors are longer than the cases'. Other models may refuse a length.
	shortens atomic.Bool
}

func newEmbedder(e Embedding, of *cases, warn func(string)) (*embedder, error) {
	model := of.index.VectorModel(of.tenant)

	switch {
	case e.Models == "":
		if model != "" {
			warn(fmt.Sprintf("the vectors of %s are not used; name a role for %q with --models", of.source, model))
		}

		return nil, nil
	case model == "":
		return nil, unfit.Errorf("the cases in %s have no vectors from `embed`; leave out --models", of.source)
	}

	config, err := e.config()
	if err != nil {
		return nil, err
	}

	if !config.Accepts(model) {
		return nil, lake.Refusef("the cases in %s were embedded by %q, and the role %q is %q. Their vectors cannot be "+
			"compared; list that name in `answers_as` if it is the same model", of.source, model, e.Role, config.Model)
	}

	client := gateway.New(config)
	config.Model = model

	return &embedder{client: client, ofCases: config, dimensions: of.dimensions}, client.Ready()
}

func (e Embedding) config() (gateway.Config, error) {
	text, err := os.ReadFile(e.Models)
	if err != nil {
		return gateway.Config{}, unfit.Errorf("%w", err)
	}

	models, problems := specs.ParseModels(e.Models, text, e.Params)
	if err := problems.Err(); err != nil {
		return gateway.Config{}, err
	}

	role, found := models[e.Role]
	if !found {
		return gateway.Config{}, unfit.Errorf("--role: the `models` of %s have no role %q%s", e.Models, e.Role,
			suggest.Hint(e.Role, slices.Sorted(maps.Keys(models))))
	}

	config := engine.GatewayConfig(e.Role, role)
	config.Timeout, config.Retries = cmp.Or(config.Timeout, embedTimeout), cmp.Or(config.Retries, new(embedRetries))

	return config, nil
}

func (e *embedder) embed(ctx context.Context, task string) ([]float64, error) {
	if e == nil || strings.TrimSpace(task) == "" {
		return nil, nil
	}

	shortens := e.shortens.Load()

	got, err := e.ask(ctx, task, shortens)
	if err == nil && !shortens && len(got.Vector) > e.dimensions {
		got, err = e.ask(ctx, task, true)
		e.shortens.Store(err == nil)
	}

	switch {
	case err != nil:
		return nil, fmt.Errorf("embedding the task: %w", err)
	case !e.ofCases.Accepts(got.Model) || len(got.Vector) != e.dimensions:
		return nil, lake.Refusef("the task's vector has %d numbers from %q, and those of the cases have %d from %q",
			len(got.Vector), got.Model, e.dimensions, e.ofCases.Model)
	}

	vector := make([]float64, len(got.Vector))
	for i, x := range got.Vector {
		vector[i] = float64(x)
	}

	return vector, nil
}

func (e *embedder) ask(ctx context.Context, task string, shortened bool) (llm.Embedding, error) {
	dimensions := 0
	if shortened {
		dimensions = e.dimensions
	}

	embeddings, err := e.client.Embed(ctx, []string{task}, dimensions, nil)
	if err != nil {
		return llm.Embedding{}, err
	}

	return embeddings[0], nil
}

func (e *embedder) close() {
	if e != nil {
		e.client.Close()
	}
}
