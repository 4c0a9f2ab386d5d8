package specs

import (
	"bytes"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The name of a [JSON] option is the first of these, or ends in the second.
const (
	schemaOption = "schema"
	argsSuffix   = "_args"
)

var (
	soleParam = regexp.MustCompile(`^\$\{` + paramNamePattern + `\}$`)

	// doubtful are the words that some readers of YAML take for true or false, and others for text.
	doubtful = regexp.MustCompile(`^(?i:yes|no|on|off)$`)
)

// isBare reports whether a scalar may be other than text in a [JSON] option. A param may be so even in quotes, since
// inside {…} it cannot be written without them.
func isBare(y *yaml.Node) bool {
	const quoted = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle | yaml.LiteralStyle | yaml.FoldedStyle

	tagged := y.Style&yaml.TaggedStyle != 0

	switch {
	case tagged && y.ShortTag() == "!!str":
		return false
	case soleParam.MatchString(y.Value):
		return true
	case !tagged && y.Style&quoted != 0:
		return false
	}

	_, isBool := parseBool(y.Value)

	return isBool || number.MatchString(y.Value) || doubtful.MatchString(y.Value)
}

// inOrder returns the map of the [JSON] option at path with its keys in the order that the hash has them in, so that
// specs of one hash ask a model the same.
func inOrder(n *node, path string) *node {
	option := path[strings.LastIndexByte(path, '.')+1:]

	return readingOf(option).ordered(option, n)
}

func (r reading) ordered(key string, n *node) *node {
	copied := *n
	copied.items, copied.entries = slices.Clone(n.items), r.entries(key, n)

	for i, item := range copied.items {
		copied.items[i] = r.ordered("", item)
	}

	for i, e := range copied.entries {
		copied.entries[i].value = r.ordered(e.key, e.value)
	}

	return &copied
}

// appendJSON appends the JSON text of n.
func (d *decoder) appendJSON(text []byte, n *node, path string) []byte {
	switch {
	case n.kind == mapNode:
		return d.appendObject(text, n, path)
	case n.kind == listNode:
		text = append(text, '[')

		for i, item := range n.items {
			if i > 0 {
				text = append(text, ',')
			}

			text = d.appendJSON(text, item, below(path, strconv.Itoa(i)))
		}

		return append(text, ']')
	case n.kind != textNode:
		return append(text, "null"...)
	case n.bare:
		return d.appendBare(text, n, path)
	default:
		return appendString(text, n.text)
	}
}

func (d *decoder) appendObject(text []byte, n *node, path string) []byte {
	text = append(text, '{')

	for i, e := range n.entries {
		if e.stray {
			d.problems.Addf(e.at, "%q in %q has no value%s", e.key, path, commaHint)
		}

		if i > 0 {
			text = append(text, ',')
		}

		text = append(appendString(text, e.key), ':')
		text = d.appendJSON(text, e.value, below(path, e.key))
	}

	return append(text, '}')
}

func (d *decoder) appendBare(text []byte, n *node, path string) []byte {
	value, isBool := parseBool(n.text)

	switch {
	case isBool:
		return strconv.AppendBool(text, value)
	case n.text == "null":
		return append(text, n.text...)
	case number.MatchString(n.text):
		return d.appendNumber(text, n, path)
	case doubtful.MatchString(n.text):
		d.problems.Addf(n.at, "%s is %s; write true or false, or put !!str before it for the word",
			d.subject(path), n.summary())
	}

	return appendString(text, n.text)
}

// appendNumber keeps a whole number whole and a fraction a fraction, as templates print 1 and 1.0 differently.
func (d *decoder) appendNumber(text []byte, n *node, path string) []byte {
	digits := strings.ReplaceAll(n.text, "_", "")
	if whole, ok := new(big.Int).SetString(digits, 10); ok {
		return whole.Append(text, 10)
	}

	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		d.problems.Addf(n.at, "%s is too large", d.subject(path))
	}

	written := strconv.FormatFloat(value, 'g', -1, 64)
	if !strings.ContainsAny(written, ".e") {
		written += ".0"
	}

	return append(text, written...)
}

func appendString(text []byte, value string) []byte {
	out := bytes.NewBuffer(text)

	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // a string cannot fail

	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
