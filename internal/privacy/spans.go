package privacy

import (
	"slices"
	"strconv"

	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Spans filters the spans of one input, one after another.
type Spans struct {
	*Filter

	// Neighbours mostly share their resource, so the last one is remembered as it was and as it became.
	resource, filtered span.Attributes

	echoes span.Echoes[field]
}

// Spans returns a filter of spans, for one goroutine.
func (f *Filter) Spans() *Spans { return &Spans{Filter: f} }

// Apply filters a span in place, but for its resource, which it replaces.
func (f *Spans) Apply(s *span.Span) {
	s.Content = f.level

	if !slices.Equal(s.Resource, f.resource) {
		f.resource, f.filtered = s.Resource, slices.Clone(s.Resource)
		f.redactAll(f.filtered)

		if f.level != trajectory.FullContent {
			f.abridgeAll(f.filtered, nil)
		}
	}

	s.Resource = f.filtered
	s.Name, s.Scope, s.StatusMessage = f.text(s.Name), f.text(s.Scope), f.text(s.StatusMessage)
	changed := f.redactOwn(s)

	for i := range s.Events {
		s.Events[i].Name = f.text(s.Events[i].Name)
		changed = f.redactAll(s.Events[i].Attributes) || changed
	}

	// Recorded tokens spell out what was removed, or is about to be.
	if changed || f.level != trajectory.FullContent {
		withholdTokens(s.Attributes)

		for _, event := range s.Events {
			withholdTokens(event.Attributes)
		}
	}

	if f.level != trajectory.FullContent {
		f.abridgeSpan(s)
	}
}

func withholdTokens(attributes span.Attributes) {
	for i, a := range attributes {
		attributes[i].Value = message.WithholdTokens(a.Key, a.Value)
	}
}

// redactOwn is [Filter.redactAll] for a span's own attributes, which may repeat those of an earlier one.
func (f *Spans) redactOwn(s *span.Span) (changed bool) {
	if f.redactor == nil {
		return false
	}

	f.echoes.Begin(s)
	defer f.echoes.End(s.Size())

	for i, a := range s.Attributes {
		earlier, _ := f.echoes.Earlier(a.Key)
		made := f.redactField(a, earlier)
		f.echoes.Keep(a.Key, made)

		changed = replace(s.Attributes, i, made.key, made.redacted) || changed
	}

	return changed
}

func (f *Filter) redactAll(attributes span.Attributes) (changed bool) {
	for i, a := range attributes {
		changed = replace(attributes, i, f.text(a.Key), f.Field(a.Key, a.Value)) || changed
	}

	return changed
}

// replace gives an attribute its redacted key and value, and reports whether that changed it.
func replace(attributes span.Attributes, i int, key, value string) bool {
	a := attributes[i]

	// The position keeps two redacted keys apart.
	if key != a.Key {
		key += "#" + strconv.Itoa(i)
	}

	attributes[i] = span.Attribute{Key: key, Value: value}

	return attributes[i] != a
}
