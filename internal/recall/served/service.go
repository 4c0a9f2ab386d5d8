// Package served answers requests to recall from a lake, and logs what it has served.
//
// A [Service] is for one tenant and one version of the cases. Only erasures, adoptions and withdrawals change what it
// says. docs/recall.md states how soon they do.
package served

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/recall"
	"github.com/rowmill/rowmill/internal/recall/receipt"
	"github.com/rowmill/rowmill/internal/unfit"
	"github.com/rowmill/rowmill/pipelines"
)

// Options are what whoever starts a service decides, and no request can change.
type Options struct {
	// Cases is NAME or NAME@VERSION.
	Cases string

	// Tenant may be nil if all cases are of one. Cases without a tenant are of the empty one.
	Tenant *string
	User   string

	// Budget is the most tokens of a reply.
	Budget int

	// Trial has the refs of candidates that are served as if they were adopted.
	Trial []string

	Embedding Embedding

	// Via is for the log, unless there is to be none.
	Via   string
	NoLog bool

	// Warn is called from any goroutine.
	Warn func(string)
}

// Request is what an asker decides.
type Request struct {
	Task        string        `json:"task"`
	Calls       []recall.Step `json:"calls"`
	Fingerprint Fingerprint   `json:"fingerprint"`
	Limit       int           `json:"limit"`

	// Run is the asker's task_run_id.
	Run string `json:"-"`
}

// Fingerprint is a [recall.Fingerprint] as a request spells it.
type Fingerprint struct {
	Kind        string   `json:"kind"`
	FailureMode string   `json:"failure_mode"`
	Tools       []string `json:"tools"`
}

// Reply is advice, with what ties it to the lake.
type Reply struct {
	// RequestID comes first, where a trace that cuts a long result still has it.
	RequestID string `json:"request_id"`

	// Source is the cases that were searched, as NAME@VERSION.
	Source string `json:"source"`

	recall.Advice
}

// RequestError is why a request got no advice.
type RequestError struct {
	RequestID string
	Kind      receipt.Failure
	Cause     error
}

func (e *RequestError) Error() string { return e.Cause.Error() }
func (e *RequestError) Unwrap() error { return e.Cause }

// MinBudget leaves room for what a reply adds to advice.
const MinBudget = recall.MinBudget + 100

// Service is safe for many goroutines.
type Service struct {
	options  Options
	memory   *memory
	embedder *embedder    // nil without a role
	log      *receipt.Log // nil with NoLog
}

// Open loads the cases. The caller must Close the service, or the last requests are not logged.
func Open(ctx context.Context, config pipelines.Config, o Options) (_ *Service, err error) {
	if o.Budget < MinBudget {
		return nil, unfit.Errorf("a budget of %d tokens is too small for a reply; give at least %d", o.Budget, MinBudget)
	}

	s := &Service{options: o}
	if s.memory, err = openMemory(ctx, config.Lake, o); err != nil {
		return nil, err
	}

	if s.embedder, err = newEmbedder(o.Embedding, s.memory.cases, o.Warn); err != nil {
		s.memory.close(ctx)

		return nil, err
	}

	if !o.NoLog {
		s.log = receipt.StartLog(ctx, logbook{config}.write, o.Warn)
	}

	return s, nil
}

// Close writes the rest of the log, also after ctx was cancelled. No request may be going on.
func (s *Service) Close(ctx context.Context) error {
	s.memory.close(ctx)
	s.embedder.close()

	if s.log == nil {
		return nil
	}

	return s.log.Close(ctx)
}

// Describe says what the service started with, for whoever did that.
func (s *Service) Describe() string { return s.memory.describe() }

// Recall answers a request. Its error is a *[RequestError].
func (s *Service) Recall(ctx context.Context, request Request) (*Reply, error) {
	r := s.newReceipt(request.Run)

	reply, err := s.answer(ctx, request, &r)
	if err = s.record(r, err); err != nil {
		return nil, err
	}

	return reply, nil
}

// Reject logs a request that could not be read, and returns its *[RequestError].
func (s *Service) Reject(run string, cause error) error {
	r := s.newReceipt(run)
	r.Failure = receipt.BadRequest

	return s.record(r, cause)
}

func (s *Service) newReceipt(run string) receipt.Receipt {
	return receipt.Receipt{
		ID: receipt.NewID(), At: time.Now().UTC(), Tenant: s.memory.tenant, Run: receipt.Key(run), Via: s.options.Via,
	}
}

// answer fills in the receipt, whether it succeeds or not.
func (s *Service) answer(ctx context.Context, request Request, r *receipt.Receipt) (*Reply, error) {
	fail := func(kind receipt.Failure, err error) (*Reply, error) {
		r.Failure = kind

		return nil, err
	}

	// The model goes first, so that what is withdrawn while it works is not served.
	vector, err := s.embedder.embed(ctx, request.Task)
	if err != nil {
		return fail(receipt.EmbeddingFailed, err)
	}

	index, source, err := s.memory.current(ctx)
	if err != nil {
		return fail(receipt.Unavailable, err)
	}

	if r.Source = source; index.VectorModel(r.Tenant) == "" {
		vector = nil // an erasure has taken the last case that had one
	}

	advice, err := index.Recall(recall.Query{
		Text: request.Task, Steps: request.Calls, Fingerprint: recall.Fingerprint(request.Fingerprint), Vector: vector,
		Tenant: r.Tenant, User: s.options.User, Limit: request.Limit, Budget: s.options.Budget - s.wrapping(source),
	})

	switch {
	case errors.Is(err, recall.ErrQuery):
		return fail(receipt.BadRequest, unfit.Errorf("%w", err))
	case err != nil:
		return fail(receipt.Unavailable, err)
	}

	for _, match := range advice.Cases {
		r.Cases = append(r.Cases, receipt.Key(match.TrajectoryID))
	}

	for i := range advice.Playbooks {
		p := &advice.Playbooks[i]
		p.OnTrial = s.memory.onTrial(p.AssetID)
		r.Assets = append(r.Assets, receipt.Asset{ID: p.AssetID, SHA256: p.ContentSHA256, OnTrial: p.OnTrial})
	}

	return &Reply{Advice: *advice, Source: source, RequestID: r.ID}, nil
}

// wrapping returns the tokens that a reply adds to advice. They must not depend on the request's random id.
func (s *Service) wrapping(source string) int {
	const keysAndID, marksOfTrial = 40, 20

	return keysAndID + int(gateway.EstimateText(source)) + marksOfTrial*min(1, len(s.options.Trial))
}

// record logs a receipt, and returns the request's failure, if it has one by then.
func (s *Service) record(r receipt.Receipt, cause error) error {
	if s.log != nil {
		if err := s.log.Add(r); err != nil {
			r.Failure, cause = receipt.Unavailable, fmt.Errorf("nothing is served that cannot be logged: %w", err)
		}
	}

	if cause == nil {
		return nil
	}

	return &RequestError{RequestID: r.ID, Kind: r.Failure, Cause: cause}
}
