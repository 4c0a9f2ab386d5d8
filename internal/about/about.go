// Package about names what a training export says of itself: the entries of its About, its measures and its
// attachments. Sinks write them, and the card, the trainers' settings and inspect read them. A lake keeps them for
// good, so none may be respelled.
package about

// Format is the entry that every export has. Its value is a sink's name, a slash, and that sink's option `format`.
const Format = "format"

// CopiedTo is the fact in which a sink of any kind names a copy of its rows outside the lake.
const CopiedTo = "copied_to"

// Policy is the entry that a trained policy has. Its value is the kind of its actions.
const Policy = "policy"

// Verdict is the fact in which a sink says whether its dataset is what was asked for.
const Verdict = "verdict"

// BuiltOn is the fact that names, with spaces between them, the datasets that went into a fit other than as its
// input, such as by their attachments. Each has its version, unless the same run made it.
const BuiltOn = "built_on"

// The entry Advantages has the value PerToken in an export of rollouts that has them. Other exports lack it.
const (
	Advantages = "advantages"
	PerToken   = "per_token"
)

// The values of [Format].
const (
	SFTOpenAI   = "sft/openai"
	SFTTokens   = "sft/tokens"
	SFTTRL      = "sft/trl"
	SFTAxolotl  = "sft/axolotl"
	SFTSwift    = "sft/swift"
	SFTShareGPT = "sft/sharegpt"
	DPO         = "preference/dpo"
	KTO         = "preference/kto"
	RLPrompts   = "rl/prompts"
	RLTokens    = "rl/tokens"
)

// The entry CutAt has the value EachTurn where the loss of each line is meant to fall on its last message alone.
// Other exports lack it.
const (
	CutAt    = "cut_at"
	EachTurn = "turn"
)

// The measures of each sample's length: Tokens in an export of ids, and Bytes in one of text.
const (
	Tokens = "tokens"
	Bytes  = "bytes"
)

// Tokenizer is the attachment that decodes an export's ids.
const Tokenizer = "tokenizer/tokenizer.json"

// Withdrawn starts the name of a measure, which a skill's name ends: the samples whose context that was taken out of.
const Withdrawn = "withdrawn_skill/"
