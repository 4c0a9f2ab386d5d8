package trajectory

import (
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
)

// Definition describes a tool to the model. JSON is in OpenAI's layout.
type Definition struct {
	Name, JSON string
}

// ToolsJSON returns definitions as a JSON array.
func ToolsJSON(tools []Definition) string {
	texts := make([]string, len(tools))
	for i, tool := range tools {
		texts[i] = tool.JSON
	}

	return "[" + strings.Join(texts, ",") + "]"
}

// toolset is the definitions that a model call was given. Their order does not count.
type toolset struct {
	tools []Definition
	json  string
}

// toolsets holds each different toolset of a run once.
type toolsets struct {
	all []*toolset

	// whole is the JSON of all definitions, once union has been called.
	whole string
}

// of returns the one toolset with these definitions, or nil if there are none.
func (s *toolsets) of(tools []Definition) *toolset {
	if len(tools) == 0 {
		return nil
	}

	for _, known := range slices.Backward(s.all) {
		if slices.Equal(known.tools, tools) {
			return known
		}
	}

	for _, known := range s.all {
		if sameTools(known.tools, tools) {
			return known
		}
	}

	s.all = append(s.all, &toolset{tools: tools, json: ToolsJSON(tools)})

	return s.all[len(s.all)-1]
}

func sameTools(a, b []Definition) bool {
	sum := func(tools []Definition) (sum uint64) {
		for _, tool := range tools {
			sum += jsontext.Fingerprint(tool.JSON)
		}

		return sum
	}

	return len(a) == len(b) && sum(a) == sum(b)
}

// union returns the JSON of every tool's first definition, or nothing if the log has none.
func (s *toolsets) union() string {
	switch len(s.all) {
	case 0:
		return ""
	case 1:
		s.whole = s.all[0].json

		return s.whole
	}

	var tools []Definition

	seen := map[string]bool{}

	for _, set := range s.all {
		for _, tool := range set.tools {
			if !seen[tool.Name] {
				seen[tool.Name], tools = true, append(tools, tool)
			}
		}
	}

	s.whole = ToolsJSON(tools)

	return s.whole
}

// ownTools returns [Message.Tools]. It must be called after union, and for parents first.
//
// Some logs list the tools only once, so a call that lists none keeps those of the call before it on its path. A
// first call that lists none, in a run whose other calls do, had none unless it used one.
func (s *toolsets) ownTools(n *node) string {
	if n.tools == nil {
		n.tools = n.parent.tools
	}

	switch {
	case !n.generated || s.whole == "":
		return ""
	case n.tools != nil && n.tools.json != s.whole:
		return n.tools.json
	case n.tools == nil && n.caller == nil:
		return "[]"
	default:
		return ""
	}
}
