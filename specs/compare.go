package specs

import (
	"slices"
	"strconv"
	"strings"
)

// Change is one difference in meaning between two specs.
type Change struct {
	Kind ChangeKind `json:"kind"`

	// Step is the id of the step that differs, or empty for the rest of the spec.
	Step string `json:"step,omitempty"`

	// Key is the path to what differs, such as "with.threshold" or "schedule.cron", or empty for a whole step.
	Key string `json:"key,omitempty"`

	// Old and New are as the specs have them, without params in place. A list or a map is YAML on one line.
	// They are nil where a spec has nothing.
	Old *string `json:"old"`
	New *string `json:"new"`
}

// Place says for people what differs, as in "step sample seed" or "schedule.cron".
func (c Change) Place() string {
	if c.Step == "" {
		return c.Key
	}

	return strings.TrimSpace("step " + c.Step + " " + strings.TrimPrefix(c.Key, "with."))
}

// ChangeKind says how something differs.
type ChangeKind string

// A step or a key is Added, Removed or Changed. A Rewired step takes its rows from other steps than before.
const (
	Added   ChangeKind = "added"
	Removed ChangeKind = "removed"
	Changed ChangeKind = "changed"
	Rewired ChangeKind = "rewired"
)

// Written is the text of a spec, and the values that are set for its params.
type Written struct {
	Text   []byte
	Params map[string]string
}

// Compare lists what differs between two specs, apart from their versions. A param differs if its value does, by
// default or as it was set. Steps are matched by id, and isSource tells those that take no rows from the step above.
func Compare(before, after Written, isSource func(*Step) bool) []Change {
	c := &comparison{changes: []Change{}}
	old, fresh := before.outline(isSource), after.outline(isSource)

	c.compare("", old.rest, fresh.rest)

	for _, e := range old.steps.entries {
		if _, kept := fresh.steps.find(e.key); !kept {
			c.changes = append(c.changes, Change{Kind: Removed, Step: e.key, Old: e.value.spelled()})
		}
	}

	for _, e := range fresh.steps.entries {
		if earlier, found := old.steps.find(e.key); found {
			c.step = e.key
			c.compare("", earlier.value, e.value)
		} else {
			c.changes = append(c.changes, Change{Kind: Added, Step: e.key, New: e.value.spelled()})
		}
	}

	return c.changes
}

// outline is a spec as it was written, as two maps: its steps by id, each with its inputs spelled out, and the rest.
type outline struct{ steps, rest *node }

func (w Written) outline(isSource func(*Step) bool) outline {
	s, _ := Parse("", w.Text, Values{Params: w.Params})
	if s == nil {
		return outline{steps: &node{}, rest: &node{}}
	}

	root, _ := parseTree("", w.Text)
	o := outline{steps: &node{kind: mapNode}, rest: root.without("version", "steps")}

	for _, param := range root.valueOf("params").entries {
		if value, set := w.Params[param.key]; set {
			*param.value = node{kind: textNode, text: value}
		}
	}

	for i, step := range s.Steps {
		from := step.From
		if from == nil && i > 0 && !isSource(step) {
			from = []StepRef{{ID: s.Steps[i-1].ID}}
		}

		written := root.valueOf("steps").items[i].without("id", "from")
		if len(from) > 0 {
			written.entries = append(written.entries, entry{key: "from", value: idsOf(from)})
		}

		o.steps.entries = append(o.steps.entries, entry{key: step.ID, value: written})
	}

	return o
}

// idsOf returns the one id, or a list.
func idsOf(steps []StepRef) *node {
	list := &node{kind: listNode}
	for _, step := range steps {
		list.items = append(list.items, &node{kind: textNode, text: step.ID})
	}

	if len(steps) == 1 {
		return list.items[0]
	}

	return list
}

// without returns a map that lacks some keys.
func (n *node) without(keys ...string) *node {
	return &node{kind: mapNode, entries: slices.DeleteFunc(slices.Clone(n.entries), func(e entry) bool {
		return slices.Contains(keys, e.key)
	})}
}

// valueOf returns the value of a key, which is null if the map lacks it.
func (n *node) valueOf(key string) *node {
	if e, found := n.find(key); found {
		return e.value
	}

	return &node{}
}

type comparison struct {
	step    string
	changes []Change
}

// compare notes how the values at a path differ, as far down as their keys match.
func (c *comparison) compare(path string, old, fresh *node) {
	key := path[strings.LastIndex(path, ".")+1:]
	if path == costsOption {
		key = path
	}

	if canonical(old, key) == canonical(fresh, key) {
		return
	}

	noted := len(c.changes)

	if readingOf(key) == plain {
		c.compareInside(path, old, fresh)
	}

	// What is left is a value, or the order of keys where that is meaning.
	if len(c.changes) == noted {
		c.note(path, old, fresh)
	}
}

func (c *comparison) compareInside(path string, old, fresh *node) {
	mapOrNull := func(n *node) bool { return n.kind == mapNode || n.kind == nullNode }

	switch {
	case mapOrNull(old) && mapOrNull(fresh):
		var seen []string

		for _, e := range slices.Concat(fresh.entries, old.entries) {
			if !slices.Contains(seen, e.key) {
				seen = append(seen, e.key)
				c.compare(below(path, e.key), old.valueOf(e.key), fresh.valueOf(e.key))
			}
		}
	case len(old.items) == len(fresh.items) && len(old.items) > 0 && old.items[0].kind == mapNode:
		for i := range old.items {
			c.compare(below(path, strconv.Itoa(i)), old.items[i], fresh.items[i])
		}
	}
}

func (c *comparison) note(path string, old, fresh *node) {
	change := Change{Kind: Changed, Step: c.step, Key: path, Old: old.spelled(), New: fresh.spelled()}

	switch {
	case c.step != "" && path == "from":
		change.Kind = Rewired
	case change.Old == nil:
		change.Kind = Added
	case change.New == nil:
		change.Kind = Removed
	}

	c.changes = append(c.changes, change)
}

func canonical(n *node, key string) string {
	var form strings.Builder

	writeCanonical(&form, n, key, plain)

	return form.String()
}

// spelled returns text as it is, a list or a map on one line, and nil for null.
func (n *node) spelled() *string {
	switch n.kind {
	case textNode:
		return &n.text
	case listNode, mapNode:
		return new(string(n.appendFlow(nil)))
	default:
		return nil
	}
}

// appendFlow appends a value in the YAML that fits on one line.
func (n *node) appendFlow(text []byte) []byte {
	switch n.kind {
	case listNode:
		text = append(text, '[')

		for i, item := range n.items {
			text = item.appendFlow(appendComma(text, i))
		}

		return append(text, ']')
	case mapNode:
		text = append(text, '{')

		for i, e := range n.entries {
			text = e.value.appendFlow(append(appendWord(appendComma(text, i), e.key), ": "...))
		}

		return append(text, '}')
	case textNode:
		if n.bare && !soleParam.MatchString(n.text) {
			return append(text, n.text...)
		}

		return appendWord(text, n.text)
	default:
		return append(text, "null"...)
	}
}

func appendComma(text []byte, position int) []byte {
	if position == 0 {
		return text
	}

	return append(text, ", "...)
}

// appendWord appends text, in quotes unless it is a name that YAML takes for nothing else.
func appendWord(text []byte, word string) []byte {
	if _, isBool := parseBool(word); paramName.MatchString(word) && !isBool && !strings.EqualFold(word, "null") {
		return append(text, word...)
	}

	return appendString(text, word)
}
