// Package compat decides whether new schemas of tools and actions stay compatible with the callers of the old ones.
//
// Compatible means proved: every call that was valid is valid, and every result is one that was. What can be neither
// proved nor refuted is reported as undecided. docs/interfaces.md gives the rules.
package compat

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/internal/suggest"
)

// Tool is a tool or an action as its callers see it. It survives a round trip through JSON.
type Tool struct {
	Name   string          `json:"name"`
	Input  json.RawMessage `json:"input,omitempty"`
	Output json.RawMessage `json:"output,omitempty"` // nil if nothing is promised of results

	// Bare marks a schema that came without a name, and is called after its title or its file.
	Bare bool `json:"bare,omitempty"`

	// Builtin is the definition of a provider's own tool, such as a web search, which has no Input.
	Builtin json.RawMessage `json:"builtin,omitempty"`
}

// Finding is a change that breaks callers, or may. Its texts quote users' files.
type Finding struct {
	Path    string `json:"path"`    // such as refund.items[].sku, or refund->result.status
	Message string `json:"message"` // a sentence, without its full stop
	// Breaking is false where compatibility could not be decided.
	Breaking bool `json:"breaking"`
}

func (f Finding) String() string { return f.Path + ": " + f.Message }

// Compare returns what stands between the callers of the tools before and the tools after, breaking changes first.
// The two are compatible only if it returns nothing.
func Compare(before, after []Tool) []Finding {
	var found []Finding

	for _, old := range before {
		if now, ok := successor(old, before, after); ok {
			found = append(found, under(old.Name, compareTool(old, now))...)
		} else {
			found = append(found, under(old.Name, breaking("%s", removal(old, before, after)))...)
		}
	}

	return slices.Concat(
		slices.DeleteFunc(slices.Clone(found), func(f Finding) bool { return !f.Breaking }),
		slices.DeleteFunc(found, func(f Finding) bool { return f.Breaking }))
}

// successor finds a tool by its name. The only bare schema of each side is one action, whatever its files are called.
func successor(old Tool, before, after []Tool) (Tool, bool) {
	if i := slices.IndexFunc(after, func(t Tool) bool { return t.Name == old.Name }); i >= 0 {
		return after[i], true
	}

	bare := func(tools []Tool) []Tool {
		return slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool { return !t.Bare })
	}

	if now := bare(after); old.Bare && len(now) == 1 && len(bare(before)) == 1 {
		return now[0], true
	}

	return Tool{}, false
}

func removal(old Tool, before, after []Tool) string {
	var added []string

	for _, now := range after {
		if !slices.ContainsFunc(before, func(t Tool) bool { return t.Name == now.Name }) {
			added = append(added, now.Name)
		}
	}

	return "the tool was removed" + renamed(old.Name, added)
}

// renamed ends a sentence about a removal with the new name that is like the old one, if there is one.
func renamed(name string, added []string) string {
	if like, ok := suggest.Nearest(name, added); ok {
		return fmt.Sprintf(", or renamed to %q", like)
	}

	return ""
}

func compareTool(old, now Tool) []Finding {
	if old.Builtin != nil || now.Builtin != nil {
		var before, after any
		if json.Unmarshal(old.Builtin, &before) == nil && json.Unmarshal(now.Builtin, &after) == nil &&
			equal(before, after) {
			return nil
		}

		return undecided("the definition of a provider's own tool changed, and it has no schema to compare")
	}

	found := compareSchemas(old.Input, now.Input, calls)

	switch {
	case old.Output == nil:
		return found
	case now.Output == nil:
		return append(found, under("->result", breaking("the result no longer has a schema"))...)
	default:
		return append(found, under("->result", compareSchemas(old.Output, now.Output, results))...)
	}
}

func compareSchemas(before, after json.RawMessage, of direction) []Finding {
	old, err := compile(before)
	if err != nil {
		return undecided("the old schema cannot be read: %v", err)
	}

	now, err := compile(after)
	if err != nil {
		return undecided("the new schema cannot be read: %v", err)
	}

	found := prove(old.root, now.root, of)
	if !slices.Equal(old.unread, now.unread) {
		found = doubted(found, "a reference was not followed")
	}

	for _, address := range distinct(slices.Concat(old.unread, now.unread)) {
		found = append(found, undecided("the reference to %q is not followed; put its schema under $defs", address)...)
	}

	return found
}

func breaking(format string, args ...any) []Finding {
	return []Finding{{Message: fmt.Sprintf(format, args...), Breaking: true}}
}

func undecided(format string, args ...any) []Finding {
	return []Finding{{Message: fmt.Sprintf(format, args...)}}
}

// under returns the findings with a step put in front of their paths.
func under(step string, found []Finding) []Finding {
	found = slices.Clone(found)
	for i := range found {
		found[i].Path = step + found[i].Path
	}

	return found
}

// doubted returns the findings as undecided ones, for a reason.
func doubted(found []Finding, reason string) []Finding {
	found = slices.Clone(found)
	for i, f := range found {
		if f.Breaking {
			found[i] = Finding{Path: f.Path, Message: f.Message + ", which may do no harm, as " + reason}
		}
	}

	return found
}

// distinct keeps the first of equal values, in their order.
func distinct[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))

	return slices.DeleteFunc(slices.Clone(values), func(v T) bool {
		again := seen[v]
		seen[v] = true

		return again
	})
}
