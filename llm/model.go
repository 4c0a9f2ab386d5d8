package llm

import "context"

// Model is a role of the spec, as one step uses it. It is safe for many goroutines, and works only while the step runs.
//
// An answer that the lake has is returned without a request, and equal requests in flight are sent once. An error is
// either a [*Failure], which costs the rows that were asked about, or else must fail the run.
type Model interface {
	// Name returns the model that the role asks for.
	Name() string

	// Chat returns a usable reply: one that is whole, is no refusal, and has content or calls a tool. With a Schema its
	// content is JSON that the schema accepts, for which the model is given one chance to repair it.
	Chat(ctx context.Context, chat Chat) (Reply, error)

	// ChatEach is like Chat for each text, as a user's message after the shared ones, but sends one request for all
	// that the lake has no answer to. The shared chat has no Tools, and its MaxTokens is for each text.
	ChatEach(ctx context.Context, shared Chat, texts []Text) ([]Result[Reply], error)

	// Embed returns a vector for each text, and sends one request for all that the lake has none for. Dimensions may
	// be 0, for the model's own.
	Embed(ctx context.Context, texts []Text, dimensions int) ([]Result[Embedding], error)
}

// Text is one of several that go into a request.
type Text struct {
	// Row is the _id of the row that it was made of. Erasing that row deletes the stored answer.
	Row string

	Text string
}

// Result is what came of one [Text]: a value, unless there is a failure.
type Result[T any] struct {
	Value   T
	Failure *Failure
}

// Embedding is a text as a vector, all of whose numbers are finite.
type Embedding struct {
	Vector []float32

	// Model is as in [Reply].
	Model string
}
