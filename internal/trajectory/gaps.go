package trajectory

import (
	"slices"
	"strings"
)

// The kinds of gaps.
const (
	CutAttribute      = "cut_attribute"
	DroppedAttributes = "dropped_attributes"
	IndexGap          = "index_gap"
	MissingMessages   = "missing_messages"
	UnreadMessage     = "unread_message"
	OmittedPart       = "omitted_part"
	ShortContext      = "short_context"
	InferredContext   = "inferred_context"
	CompactedContext  = "compacted_context"
	RestatedMessage   = "restated_message"
	MissingSystem     = "missing_system_prompt"
	UnfinishedReply   = "unfinished_reply"
	MismatchedResult  = "mismatched_result"
	MissingResult     = "missing_result"
	ResultWithoutCall = "result_without_call"
	UnknownOutcome    = "unknown_outcome"
	RetypedJSON       = "retyped_json"
	UnreadTokenIDs    = "unread_token_ids"
	WithheldTokenIDs  = "withheld_token_ids"
	WithdrawnSkills   = "withdrawn_skills"
)

// GapKinds returns all kinds of gaps.
func GapKinds() []string {
	return []string{
		CutAttribute, DroppedAttributes, IndexGap, MissingMessages, UnreadMessage, OmittedPart, ShortContext,
		InferredContext, CompactedContext, RestatedMessage, MissingSystem, UnfinishedReply, MismatchedResult,
		MissingResult, ResultWithoutCall, UnknownOutcome, RetypedJSON, UnreadTokenIDs, WithheldTokenIDs, WithdrawnSkills,
	}
}

// Gap returns an entry of [Trajectory.Gaps]. The detail must not quote the record.
func Gap(kind, detail string) string { return kind + ": " + detail }

// GapKind returns the kind of an entry of [Trajectory.Gaps].
func GapKind(gap string) string {
	kind, _, _ := strings.Cut(gap, ":")

	return kind
}

// AddGap records why the trajectory is incomplete.
func (t *Trajectory) AddGap(kind, detail string) { t.Gaps = append(t.Gaps, Gap(kind, detail)) }

// FirstGap returns the detail of the first gap of a kind.
func (t *Trajectory) FirstGap(kind string) (string, bool) {
	for _, gap := range t.Gaps {
		if detail, found := strings.CutPrefix(gap, Gap(kind, "")); found {
			return detail, true
		}
	}

	return "", false
}

// Overlook takes the messages for whole if all that they lack is of the given kinds of gaps. A message does not say
// which gap is its own, so one gap of another kind that may make a message incomplete leaves them all as they are.
func (t *Trajectory) Overlook(kinds []string) {
	found := false

	for _, gap := range t.Gaps {
		switch kind := GapKind(gap); kind {
		case UnfinishedReply, MissingResult, UnknownOutcome, RetypedJSON, UnreadTokenIDs, WithheldTokenIDs, WithdrawnSkills:
		default:
			if found = true; !slices.Contains(kinds, kind) {
				return
			}
		}
	}

	for i := 0; found && i < len(t.Messages); i++ {
		t.Messages[i].Incomplete = false
	}
}

// Without returns the gaps that are not of a kind.
func Without(gaps []string, kind string) []string {
	return slices.DeleteFunc(slices.Clone(gaps), func(gap string) bool { return GapKind(gap) == kind })
}

// distinct removes all but the first of equal strings.
func distinct(all []string) []string {
	seen := make(map[string]bool, len(all))

	return slices.DeleteFunc(all, func(text string) bool {
		again := seen[text]
		seen[text] = true

		return again
	})
}
