package tokenize

import (
	"maps"
	"sync"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/chat"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Tokens encodes the trajectories of one step. It is safe for concurrent use.
type Tokens struct {
	options Options
	model   *chat.Model
	description

	// idle holds the maskers that no goroutine is using. A sync.Pool would throw their warm caches away.
	mutex sync.Mutex
	idle  []*chat.Masker
}

// description is what a dataset keeps of how it was encoded.
type description struct {
	about, facts map[string]string
	attachments  map[string][]byte
}

// Describe adds the tokenizer and the template to what the sink says of its dataset.
func (t *Tokens) Describe(sink *dag.Sink) {
	sink.About, sink.Facts = merged(sink.About, t.about), merged(sink.Facts, t.facts)
	sink.Attachments = merged(sink.Attachments, t.attachments)
}

func merged[V any](into, from map[string]V) map[string]V {
	if into == nil {
		return maps.Clone(from)
	}

	maps.Copy(into, from)

	return into
}

// Encode calls write with each token sample of one trajectory, or writes nothing and returns why. A sample is valid
// only during its call.
func (t *Tokens) Encode(samples []trajectory.Sample, out dag.Shards, write func(chat.Sample) error) (*dag.Drop, error) {
	masker := t.take()
	defer t.giveBack(masker)

	masks, why := masker.Mask(samples)
	if why != nil {
		return &dag.Drop{Reason: why.Reason, Detail: why.Detail}, nil
	}

	measureTrajectory(out, masks)

	for sample := range masks.Samples() {
		measureSample(out, sample)

		if err := write(sample); err != nil {
			return nil, err
		}
	}

	return nil, nil
}

func (t *Tokens) take() *chat.Masker {
	t.mutex.Lock()
	defer t.mutex.Unlock()

	if len(t.idle) == 0 {
		return t.model.NewMasker()
	}

	masker := t.idle[len(t.idle)-1]
	t.idle = t.idle[:len(t.idle)-1]

	return masker
}

func (t *Tokens) giveBack(masker *chat.Masker) {
	t.mutex.Lock()
	defer t.mutex.Unlock()

	t.idle = append(t.idle, masker)
}
