package trajectory

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/internal/redact"
)

// record takes the tokens of the turn that generated the node. Of equal retries, the first that has any counts.
func (n *node) record(turn *Turn) {
	if n.recorded.Completion == nil && n.tokenGap == "" {
		n.recorded, n.tokenGap = turn.Recorded, turn.TokenGap
	}
}

// joinRecorded gives a message that was split into items the tokens of the one item that has any.
func (t *Turn) joinRecorded(items []*Turn) {
	for _, item := range items {
		t.TokenGap = cmp.Or(t.TokenGap, item.TokenGap)

		switch {
		case item.Recorded.Completion == nil:
		case t.Recorded.Completion == nil:
			t.Recorded = item.Recorded
		default:
			t.Recorded, t.TokenGap = Recorded{}, Gap(UnreadTokenIDs, "several items of one reply have their own")

			return
		}
	}
}

// finishRecorded gives generated messages their tokens. Ids spell out all that the model read and wrote, so they go
// wherever any of that was redacted.
func (b *builder) finishRecorded() {
	if !slices.ContainsFunc(b.nodes, func(n *node) bool { return n.recorded.Completion != nil || n.tokenGap != "" }) {
		return
	}

	exposed, inTools := make([]bool, len(b.Messages)), redact.Marked(b.Tools)

	for i, n := range b.nodes {
		m, gap := &b.Messages[i], n.tokenGap
		exposed[i] = m.Parent != nil && exposed[*m.Parent] || m.redacted() ||
			slices.ContainsFunc([]string{m.Role, m.Name, m.ToolCallID, m.Tools}, redact.Marked) ||
			slices.ContainsFunc(m.Calls, func(c Call) bool { return redact.Marked(c.ID) })

		if n.recorded.Completion != nil && (exposed[i] || inTools) {
			gap = Gap(WithheldTokenIDs, "they spell out redacted text")
		} else {
			m.Recorded = n.recorded
		}

		if gap != "" {
			b.Gaps = append(b.Gaps, gap+" in message "+strconv.Itoa(i))
		}
	}
}
