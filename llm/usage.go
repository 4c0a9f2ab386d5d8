package llm

// Usage counts what was asked of a model, and what that cost.
type Usage struct {
	// Calls counts every request that was sent, and Retries those of them that repeated one after a fault.
	Calls   int64 `json:"calls"`
	Retries int64 `json:"retries"`

	// Cached counts the answers that took no request: those that the lake had, or that an equal request brought.
	Cached int64 `json:"cached"`

	// Failures counts the answers that could not be had.
	Failures int64 `json:"failures"`

	// InputTokens includes those that the gateway had cached, and OutputTokens includes reasoning.
	InputTokens  int64 `json:"input_tokens"`
	OutputTokens int64 `json:"output_tokens"`

	// EstimatedCalls counts the calls whose tokens the gateway did not report, and that were guessed from their length.
	EstimatedCalls int64 `json:"estimated_calls,omitempty"`

	// Cost is nil where the role has no prices.
	Cost *float64 `json:"cost"`
}

// Plus returns the sum of two. Its cost is that of those which have one.
func (u Usage) Plus(other Usage) Usage {
	u.Calls += other.Calls
	u.Retries += other.Retries
	u.Cached += other.Cached
	u.Failures += other.Failures
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.EstimatedCalls += other.EstimatedCalls

	if u.Cost == nil {
		u.Cost = other.Cost
	} else if other.Cost != nil {
		u.Cost = new(*u.Cost + *other.Cost)
	}

	return u
}
