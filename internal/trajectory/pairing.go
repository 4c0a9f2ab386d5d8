package trajectory

import (
	"cmp"
	"slices"

	"github.com/rowmill/rowmill/internal/jsontext"
)

// call is a request to run a tool, and what is known of its execution.
type call struct {
	Call

	// message holds the call. It is nil for one that only a tool's span tells of.
	message *node
	meaning meaning

	// result is the first answer in any context, and run the last span that executed the call.
	result *node
	run    *ToolRun

	// copiedIn numbers the context in which a copy of the call got that result, if it was a copy.
	copiedIn int

	attempt int
}

// meaning is equal for calls that ask for the same thing.
type meaning struct {
	name      string
	arguments uint64
}

func meaningOf(c Call) meaning { return meaning{c.Name, jsontext.Fingerprint(c.Arguments)} }

func (c *call) status() string {
	switch {
	case c.run != nil && c.run.Failure != "":
		return c.run.Failure
	case c.result != nil && (c.result.turn.Failed || SaysError(c.result.turn.Content)):
		return Error
	case c.run != nil:
		return c.run.status()
	case c.result != nil:
		return OK
	default:
		return Unknown
	}
}

// openCall is a list of calls: the nearest message's first, and each message's in order. Branches share its tail.
type openCall struct {
	*call

	next *openCall
}

func (n *node) openCalls() {
	n.caller = n

	for _, asked := range n.turn.Calls {
		n.calls = append(n.calls, &call{Call: asked, message: n, meaning: meaningOf(asked)})
	}

	for _, own := range slices.Backward(n.calls) {
		n.open = &openCall{own, n.open}
	}
}

// answeredBy returns the nearest open call with the result's id. Failing that it goes by order, among the calls of
// the nearest message that has any, and prefers the tool that the result names. It leaves a call to a result ahead
// that has its id.
func (list *openCall) answeredBy(result *Turn, caller *node, ahead []*Turn) *openCall {
	for at := list; at != nil && result.ToolCallID != ""; at = at.next {
		if at.ID == result.ToolCallID {
			return at
		}
	}

	var first *openCall

	claimed := claimedIDs(ahead)

	for at := list; at != nil && at.message == caller; at = at.next {
		switch {
		case claimed[at.ID]:
		case result.Name == "" || at.Name == result.Name:
			return at
		case first == nil:
			first = at
		}
	}

	return first
}

// claimedIDs returns the ids that results name before the assistant speaks again.
func claimedIDs(ahead []*Turn) map[string]bool {
	claimed := map[string]bool{}

	for _, turn := range ahead {
		if turn.Role == Assistant {
			break
		}

		if turn.Role == Tool && turn.ToolCallID != "" {
			claimed[turn.ToolCallID] = true
		}
	}

	return claimed
}

// without returns the list less one entry. It copies what comes before that entry, which is mostly nothing.
func (list *openCall) without(entry *openCall) *openCall {
	var head *openCall

	tail := &head
	for at := list; at != entry; at = at.next {
		*tail = &openCall{call: at.call}
		tail = &(*tail).next
	}

	*tail = entry.next

	return head
}

// pairing matches results with calls.
type pairing struct {
	// contexts counts those that have been folded.
	contexts int

	// ahead holds the turns that follow the one that is being added.
	ahead []*Turn

	// originals holds the newest call that the model made, by what a copy of it in another branch would look like.
	originals map[signature]*call
}

type signature struct {
	id string
	meaning
}

// answer pairs a new tool message with its call. Without one, something is missing before it.
func (p *pairing) answer(result *node) {
	entry := result.open.answeredBy(result.turn, result.caller, p.ahead)
	if entry == nil {
		result.incomplete = true

		return
	}

	result.answers, result.open = entry.call, result.open.without(entry)
	entry.result = cmp.Or(entry.result, result)

	// After a compaction, the model's call is answered only where it was copied to. Of several copies in one
	// context, the last is the newest call.
	original := cmp.Or(p.originals[signature{entry.ID, entry.meaning}], p.originals[signature{"", entry.meaning}])
	if original != nil && !entry.message.generated && (original.result == nil || original.copiedIn == p.contexts) {
		original.result, original.copiedIn = result, p.contexts
	}

	// A result that names another id may be that of a call which the record lacks.
	if entry.ID = cmp.Or(entry.ID, result.turn.ToolCallID); cmp.Or(result.turn.ToolCallID, entry.ID) != entry.ID {
		result.mismatched, result.incomplete = true, true
	}
}
