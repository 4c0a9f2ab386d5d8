package privacy

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/dialect"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Spans filters the spans of one input, one after another.
type Spans struct {
	*Filter

	// Neighbours mostly share their resource, so the last one is remembered as it was and as it became.
	resource, filtered span.Attributes
}

// Spans returns a filter of spans, for one goroutine.
func (f *Filter) Spans() *Spans { return &Spans{Filter: f} }

// Apply filters a span in place, but for its resource, which it replaces.
func (f *Spans) Apply(s *span.Span) {
	s.Content = f.level

	if !slices.Equal(s.Resource, f.resource) {
		f.resource, f.filtered = s.Resource, slices.Clone(s.Resource)
		f.redactAll(f.filtered)
		f.abridgeAll(f.filtered)
	}

	s.Resource = f.filtered
	s.Name, s.Scope, s.StatusMessage = f.text(s.Name), f.text(s.Scope), f.text(s.StatusMessage)
	changed := f.redactAll(s.Attributes)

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

func (f *Filter) redactAll(attributes span.Attributes) (changed bool) {
	for i, a := range attributes {
		attributes[i].Value = f.Field(a.Key, a.Value)

		// The position keeps two redacted keys apart.
		if key := f.text(a.Key); key != a.Key {
			attributes[i].Key = key + "#" + strconv.Itoa(i)
		}

		changed = changed || attributes[i] != a
	}

	return changed
}

// abridgeSpan reads the span in its dialect and states it anew, so that text in a layout that is not understood
// cannot slip through.
func (f *Filter) abridgeSpan(s *span.Span) {
	var restated span.Attributes

	switch dialect.KindOf(s) {
	case dialect.Model:
		call := new(dialect.Reader).ModelCall(s)
		call.Input, call.Output = f.abridgeTurns(call.Input), f.abridgeTurns(call.Output)
		call.Tools = abridgeTools(call.Tools)
		restated = dialect.RestateCall(call)
	case dialect.Tool:
		run := dialect.ToolRun(s)
		if run.Call = f.abridgeCall(run.Call); run.Result != nil {
			run.Result = new(f.abridgeResult(*run.Result))
		}

		restated = dialect.RestateRun(run)
	}

	s.Attributes = slices.DeleteFunc(s.Attributes, func(a span.Attribute) bool {
		_, replaced := restated.Lookup(a.Key)

		return replaced || dialect.HoldsContent(a.Key) && !f.fields.Knows(a.Key)
	})
	f.abridgeAll(s.Attributes)

	s.Attributes = append(s.Attributes, restated...)
	s.Name, s.StatusMessage = label(s.Name), placeholder(s.StatusMessage)

	for i := range s.Events {
		s.Events[i].Name = label(s.Events[i].Name)
		f.abridgeAll(s.Events[i].Attributes)
	}
}

// abridgeAll replaces, below the full level, every value that is not known to be a number, an id or a name.
func (f *Filter) abridgeAll(attributes span.Attributes) {
	if f.level == trajectory.FullContent {
		return
	}

	for i, a := range attributes {
		if !f.fields.Knows(a.Key) && !isNumberOrBool(a.Value) && (!namesThing(a.Key) || !isName(a.Value)) {
			attributes[i].Value = placeholder(a.Value)
		}
	}
}

// namesThing reports whether a key says that its value comes from a program's own vocabulary.
func namesThing(key string) bool {
	switch key {
	case "service.name", "gen_ai.operation.name", "gen_ai.provider.name", "gen_ai.system", "llm.model_name",
		"llm.provider", "llm.system", "tool.name", "gen_ai.tool.name":
		return true
	}

	switch strings.ToLower(key[strings.LastIndexAny(key, "._")+1:]) {
	case "id", "kind", "type", "model", "version", "release", "status", "method", "environment":
		return true
	default:
		return false
	}
}
