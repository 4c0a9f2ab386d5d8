package dialect

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// An OpenInference span has the history twice: in indexed attributes, and in its copy of the request. A [Reader] keeps
// what it made of both for the last call, and reads only what the next one adds.

// indexedHistory is the turns of some indexed messages that had no gap.
type indexedHistory struct {
	entries []span.Attributes
	turns   []*trajectory.Turn

	// ends counts the turns up to the end of each entry.
	ends []int
}

// shared returns the part of the history that other entries start with. It can be added to.
func (h indexedHistory) shared(entries []span.Attributes) indexedHistory {
	n := 0
	for n < min(len(entries), len(h.entries)) && slices.Equal(entries[n], h.entries[n]) {
		n++
	}

	if n == 0 {
		return indexedHistory{}
	}

	return indexedHistory{entries: entries[:n], turns: slices.Clip(h.turns[:h.ends[n-1]]), ends: slices.Clip(h.ends[:n])}
}

// request is a copy of a request whose messages have been counted.
type request struct {
	messageCount

	// settings is the text less its messages, if they are a sound list of objects, and else all of it.
	text, settings string

	// The messages are then text[start:end].
	start, end int
}

// requestOf returns the request that a span has a copy of.
func (r *Reader) requestOf(a span.Attributes) *request {
	if text := a.Get("input.value"); text != r.request.text {
		r.request = r.request.followedBy(text)
	}

	return &r.request
}

func (q request) followedBy(text string) request {
	if q.start == 0 || !strings.HasPrefix(text, q.text[:q.end]) {
		list := listIn(text, "messages")
		if list.Index == 0 {
			return wholeRequest(text)
		}

		q = request{start: list.Index + 1, end: list.Index + 1}
	}

	end, closes := jsontext.Objects(text, q.end, func(item string) { q.add(gjson.Parse(item)) })

	q.text, q.settings, q.end = text, text[:q.start]+text[end:], end
	if !closes || !jsontext.Valid(q.settings) {
		return wholeRequest(text)
	}

	return q
}

func wholeRequest(text string) request {
	q, messages := request{text: text, settings: text}, listIn(text, "messages", "input", "contents")
	if strings.HasPrefix(text, "[") {
		messages = gjson.Parse(text)
	}

	messages.ForEach(func(_, item gjson.Result) bool {
		q.add(item)

		return true
	})

	return q
}
