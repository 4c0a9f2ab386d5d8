// Package gateway is the client of one role for an OpenAI-compatible gateway.
//
// It keeps to the role's limits and budgets, repeats a request after a passing fault, and tells a fault that costs one
// request (an [*llm.Failure]) from one that must stop the run (any other error). It knows no cache or schema.
package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/prices"
	"github.com/rowmill/rowmill/llm"
)

// What holds where a [Config] does not say.
const (
	DefaultConcurrency = 8

	defaultRetries = 6
	defaultTimeout = 10 * time.Minute
)

// Config describes a role. A limit that is nil or 0 is not given, except that a budget may point to 0.
type Config struct {
	Role, BaseURL, Model string

	// KeyVariable names the environment variable that holds the key. Without it, none is sent.
	KeyVariable string

	// AnswersAs lists the other names under which the gateway may answer.
	AnswersAs []string

	Concurrency                        int
	RequestsPerMinute, TokensPerMinute int64

	Price               *prices.Price
	MaxCalls, MaxTokens *int64
	MaxCost             *float64

	// Timeout is for one attempt.
	Timeout time.Duration
	Retries *int

	// Format says how a schema is sent: json_schema, json_object or none. Otherwise it is the first of them that works.
	Format string
}

// Cost returns what tokens cost, or nil if the role has no prices. The input includes those that are cached.
func (c Config) Cost(input, cached, output int64) *float64 {
	if c.Price == nil {
		return nil
	}

	return new(c.Price.Cost(input, cached, output))
}

// Client sends the requests of one role in one run. It is safe for many goroutines.
type Client struct {
	config  Config
	retries int

	key    key
	keyErr error

	http    *http.Client
	gate    *gate
	dialect *dialect
	health  *health
}

// New returns a client. It reads the environment, and touches no network.
func New(config Config) *Client {
	config.BaseURL = strings.TrimSpace(config.BaseURL)
	config.Concurrency = cmp.Or(config.Concurrency, DefaultConcurrency)
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)

	c := &Client{
		config:  config,
		retries: *cmp.Or(config.Retries, new(defaultRetries)),
		http:    newHTTPClient(config.Concurrency),
		gate:    newGate(config),
		dialect: newDialect(config.Format),
		health:  &health{},
	}
	c.key, c.keyErr = readKey(config.KeyVariable)

	return c
}

// String names the role, which keeps the key out of any message that prints a client.
func (c *Client) String() string { return fmt.Sprintf("model %q", c.config.Role) }

// Ready reports a key that is missing or cannot be sent.
func (c *Client) Ready() error {
	if c.keyErr != nil {
		return fmt.Errorf("%s: %w", c, c.keyErr)
	}

	return nil
}

// Close ends the connections that are idle.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Chat returns a reply that is whole, is no refusal, and has content or calls a tool. It calls spend, which may be nil,
// once for each request that it sends.
func (c *Client) Chat(ctx context.Context, chat llm.Chat, spend func(llm.Usage)) (llm.Reply, error) {
	request, err := newChatRequest(chat)
	if err != nil {
		return llm.Reply{}, fmt.Errorf("%s: %w", c, err)
	}

	got, err := c.do(ctx, request, spend)
	if err != nil {
		return llm.Reply{}, err
	}

	return llm.Reply{Content: got.content, Calls: got.calls, Model: got.model}, nil
}

// Embed returns a vector for each text, from one request. Dimensions may be 0, for the model's own.
func (c *Client) Embed(
	ctx context.Context, texts []string, dimensions int, spend func(llm.Usage),
) ([]llm.Embedding, error) {
	if len(texts) == 0 {
		return nil, nil
	}

	got, err := c.do(ctx, embedRequest{texts, dimensions}, spend)
	if err != nil {
		return nil, err
	}

	embeddings := make([]llm.Embedding, len(texts))
	for i, vector := range got.vectors {
		embeddings[i] = llm.Embedding{Vector: vector, Model: got.model}
	}

	return embeddings, nil
}
