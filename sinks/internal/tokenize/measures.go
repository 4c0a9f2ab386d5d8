package tokenize

import (
	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/chat"
)

// The measures that every sample has a value of, and the one that every trajectory has.
const (
	tokens        = about.Tokens
	trainedTokens = "trained_tokens"
	unsplitTokens = "unsplit_tokens"
)

// The measures that count the messages of a trajectory which no sample trains. A trajectory with none gives no value.
const (
	tooLong    = "turns_too_long"
	noContext  = "turns_without_context"
	superseded = "turns_before_rewrite"
)

// The measures that count the trained messages of a sample that have a remark. A sample with none gives no value.
const (
	recorded         = "turns_with_recorded_ids"
	noStop           = "turns_without_stop_token"
	impliedReasoning = "turns_with_implied_reasoning"
	cut              = "turns_cut_from_prompt"
	emptyReasoning   = "turns_with_empty_reasoning"
	lostReasoning    = "turns_that_lost_reasoning"
	lostTools        = "turns_that_lost_tools"
	spelledControl   = "turns_that_spell_control_tokens"
)

func measureTrajectory(out dag.Shards, masks *chat.Masks) {
	out.Measure(unsplitTokens, int64(masks.Unsplit))
	measureIfAny(out, tooLong, masks.TooLong)
	measureIfAny(out, noContext, masks.NoContext)
	measureIfAny(out, superseded, masks.Superseded)
}

func measureSample(out dag.Shards, sample chat.Sample) {
	trained := 0
	for _, turn := range sample.Turns {
		trained += turn.End - turn.Start
	}

	out.Measure(tokens, int64(len(sample.IDs)))
	out.Measure(trainedTokens, int64(trained))

	measureIfAny(out, recorded, countTurns(sample, chat.Recorded))
	measureIfAny(out, noStop, countTurns(sample, chat.NoStop))
	measureIfAny(out, impliedReasoning, countTurns(sample, chat.ImpliedReasoning))
	measureIfAny(out, cut, countTurns(sample, chat.Cut))
	measureIfAny(out, emptyReasoning, countTurns(sample, chat.EmptyReasoning))
	measureIfAny(out, lostReasoning, countTurns(sample, chat.LostReasoning))
	measureIfAny(out, lostTools, countTurns(sample, chat.LostTools))
	measureIfAny(out, spelledControl, countTurns(sample, chat.SpelledControl))
}

func countTurns(sample chat.Sample, with chat.Remarks) (n int) {
	for _, turn := range sample.Turns {
		if turn.Remarks&with != 0 {
			n++
		}
	}

	return n
}

func measureIfAny(out dag.Shards, name string, n int) {
	if n > 0 {
		out.Measure(name, int64(n))
	}
}
