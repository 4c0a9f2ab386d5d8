// Package inspect reads samples of a training export back, as stretches of text that carry loss or do not.
package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/tokenizer"
	"github.com/rowmill/rowmill/internal/unfit"
)

// Loss is what training does with a stretch.
type Loss string

// The kinds of loss.
const (
	Context  Loss = "none"
	Trained  Loss = "trained"
	Rejected Loss = "rejected" // is made less likely, by a preference
	Mixed    Loss = "mixed"    // is a character of which only some tokens are trained
)

// Sample is one row of an export.
type Sample struct {
	Split string `json:"split"`

	// Row counts from 0 within the split.
	Row int64 `json:"row"`

	// Trajectories are the ids of those that the sample was made of. A pair has two.
	Trajectories []string `json:"trajectory_ids"`

	Reward *float64 `json:"reward,omitempty"`

	// Tokens and TrainedTokens are 0 in a format of text.
	Tokens        int `json:"tokens,omitempty"`
	TrainedTokens int `json:"trained_tokens,omitempty"`

	Stretches []Stretch `json:"stretches"`
}

// Stretch is a run of tokens with the same loss, or one part of a message.
type Stretch struct {
	Loss Loss `json:"loss"`

	// Label says whose part of a message it is.
	Label string `json:"label,omitempty"`
	Text  string `json:"text"`

	// Pieces divide the text of tokens.
	Pieces []Piece `json:"pieces,omitempty"`
}

// Piece is one token, or the few that it takes to end on a whole character.
type Piece struct {
	IDs  []int32 `json:"ids"`
	Text string  `json:"text"`

	// Added tells a marker of the tokenizer's from text that only spells one.
	Added bool `json:"added,omitempty"`
}

// ErrUnfit marks a request that the dataset cannot answer.
var ErrUnfit = unfit.Errorf("cannot inspect")

// Export is a version that a training sink wrote.
type Export struct {
	// Format is the sink and its format, such as "sft/tokens".
	Format string

	lake       *lake.Lake
	version    *lake.Version
	layout     layout
	vocabulary *vocabulary // nil if there is no tokenizer
}

// Open prepares to read a version, with the tokenizer that is attached to it.
func Open(ctx context.Context, from *lake.Lake, version *lake.Version) (*Export, error) {
	e := &Export{Format: version.About[about.Format], lake: from, version: version}

	if e.layout = layoutOf(version.About); e.layout.tokens == nil && e.layout.messages == nil {
		return nil, fmt.Errorf("%w %s: only what the sinks sft, preference and rl write has a mask to show; "+
			`to see its rows, use: rowmill sql 'from "%s" limit 5'`, ErrUnfit, version.Ref(), version.Ref())
	}

	if _, attached := version.Attachments[about.Tokenizer]; !attached {
		return e, nil
	}

	text, err := from.Attachment(ctx, version, about.Tokenizer)
	if err != nil {
		return nil, err
	}

	return e, e.UseTokenizer(text)
}

// LacksTokenizer reports whether the export has ids and nothing to decode them with. Its text is then the ids.
func (e *Export) LacksTokenizer() bool {
	return e.layout.tokens != nil && e.vocabulary == nil
}

// UseTokenizer takes the content of a tokenizer.json.
func (e *Export) UseTokenizer(text []byte) error {
	parsed, err := tokenizer.Parse(text)
	if err != nil {
		return err
	}

	e.vocabulary = newVocabulary(parsed)

	return nil
}

// Choice picks samples: those that fit Split and Trajectory, where they are set, past the first Skip of them.
type Choice struct {
	Split, Trajectory string
	Skip, Count       int64
}

// Samples returns the chosen samples, with those of the split "train" first. It reads no more than it must to find
// them, and so checks the files' sizes but not their hashes.
func (e *Export) Samples(ctx context.Context, choice Choice) ([]Sample, error) {
	splits, err := e.splits(choice.Split)
	if err != nil {
		return nil, err
	}

	s := &search{lake: e.lake, choice: choice}

	for _, split := range splits {
		if err := s.inSplit(ctx, e.version, split); err != nil {
			return nil, err
		}
	}

	samples := make([]Sample, len(s.found))

	for i, r := range s.found {
		if samples[i], err = e.sample(r); err != nil {
			return nil, fmt.Errorf("%s, %s row %d: %w", e.version.Ref(), r.split, r.number, err)
		}
	}

	return samples, nil
}

func (e *Export) splits(chosen string) ([]string, error) {
	names := slices.Sorted(maps.Keys(e.version.SplitRows()))

	switch train := slices.Index(names, "train"); {
	case slices.Contains(names, chosen):
		return []string{chosen}, nil
	case chosen != "":
		return nil, fmt.Errorf("%w %s: it has no split %q%s", ErrUnfit, e.version.Ref(), chosen, suggest.Hint(chosen, names))
	case train > 0:
		return slices.Concat(names[train:train+1], names[:train], names[train+1:]), nil
	default:
		return names, nil
	}
}

func (e *Export) sample(r row) (Sample, error) {
	if !gjson.Valid(r.json) {
		return Sample{}, fmt.Errorf("its file is %w; run 'rowmill verify'", lake.ErrDamaged)
	}

	fields := gjson.Parse(r.json)
	sample := Sample{Split: r.split, Row: r.number, Trajectories: trajectoriesOf(fields)}

	if reward := fields.Get("reward"); reward.Type == gjson.Number {
		sample.Reward = &reward.Num
	}

	if e.layout.messages != nil {
		sample.Stretches = append(toolsOf(fields), e.layout.messages(fields)...)

		return sample, nil
	}

	tokens, err := e.layout.tokens(fields)
	if err != nil {
		return Sample{}, err
	}

	for _, t := range tokens {
		if sample.Tokens++; t.loss == Trained {
			sample.TrainedTokens++
		}
	}

	sample.Stretches, err = e.vocabulary.stretches(tokens)

	return sample, err
}
