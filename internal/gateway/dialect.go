package gateway

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// The ways to send a schema.
const (
	jsonSchema = "json_schema"
	jsonObject = "json_object"
	noFormat   = "none"
)

// The names of the field that bounds a reply. More gateways know the old one.
const (
	oldLimitField = "max_tokens"
	newLimitField = "max_completion_tokens"
)

// formats is the order in which they are tried.
var formats = []string{jsonSchema, jsonObject, noFormat}

// goodwill is how many complaints in a row it takes to give up a format that has worked. One of them may be about its
// row, and name the format only because it repeats the request.
const goodwill = 8

// style is how a request spells what gateways differ in.
type style struct{ format, limitField string }

// dialect learns from a gateway's complaints which style it takes.
type dialect struct {
	// fixed says that the spec chose the format.
	fixed bool

	mu       sync.Mutex
	style    style
	goodwill int

	// limitWorks says that a request with the old field has been answered.
	limitWorks bool
}

func newDialect(format string) *dialect {
	if !slices.Contains(formats, format) {
		return &dialect{style: style{jsonSchema, oldLimitField}}
	}

	return &dialect{fixed: true, style: style{format, oldLimitField}}
}

// current returns the style for a request whose format may be no better than the given one, if any is given.
func (d *dialect) current(best string) style {
	d.mu.Lock()
	defer d.mu.Unlock()

	s := d.style
	s.format = formats[max(slices.Index(formats, s.format), slices.Index(formats, best))]

	return s
}

var namesFormat = regexp.MustCompile(
	`(?i)response[_ ]?(format|schema|mime)|json[_ ](schema|object|mode)|structured[_ ]output|guided[_ ]|grammar`)

// learn takes what came of a style. If the gateway complained of it and another is left, it returns the best format to
// send the request again with.
func (d *dialect) learn(sent style, f *Fault) (format string, again bool) {
	d.mu.Lock()
	defer d.mu.Unlock()

	d.limitWorks = d.limitWorks || sent.limitField == oldLimitField && (f == nil || f.isAnswer())

	switch {
	case f == nil && sent.format == d.style.format:
		d.goodwill = goodwill

		return "", false
	case f == nil || f.Kind != Rejection && f.Kind != ServerError && f.Kind != WrongPath:
		return "", false
	case sent.limitField == oldLimitField && !d.limitWorks && strings.Contains(f.complaint, newLimitField):
		d.style.limitField = newLimitField

		return sent.format, true
	case d.fixed || sent.format == noFormat || !namesFormat.MatchString(f.complaint):
		return "", false
	}

	format = formats[slices.Index(formats, sent.format)+1]

	if sent.format == d.style.format {
		if d.goodwill--; d.goodwill <= 0 {
			d.style.format = format
		}
	}

	return format, true
}

func encodeFormat(format, schema string) object {
	if format == jsonObject {
		return object{"type": jsonObject}
	}

	described := object{"name": "answer", "schema": json.RawMessage(schema)}
	if root := gjson.Parse(schema); root.Get("type").Str == "object" && isStrict(root) {
		described["strict"] = true
	}

	return object{"type": jsonSchema, jsonSchema: described}
}

// isStrict reports whether OpenAI's strict mode takes a schema. A keyword that it might not know counts against it.
func isStrict(schema gjson.Result) bool {
	keywords := schema.Map()

	for keyword, value := range keywords {
		if !isStrictKeyword(keyword, value) {
			return false
		}
	}

	has := func(keyword string) bool { return keywords[keyword].Exists() }
	is := func(kind string) bool { return hasString(keywords["type"], kind) }

	for name := range keywords["properties"].Map() {
		if !hasString(keywords["required"], name) {
			return false
		}
	}

	return (has("type") || has("anyOf") || has("$ref") && len(keywords) == 1) &&
		(!is("object") || has("properties") && has("additionalProperties")) &&
		(!is("array") || has("items"))
}

func isStrictKeyword(keyword string, value gjson.Result) bool {
	switch keyword {
	case "properties", "$defs", "anyOf":
		for _, inner := range value.ForEach {
			if !isStrict(inner) {
				return false
			}
		}

		return true
	case "items":
		return isStrict(value)
	case "additionalProperties":
		return value.Type == gjson.False
	case "type", "required", "enum", "const", "title", "description", "$ref", "minItems", "maxItems",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return true
	default:
		return false
	}
}

// hasString reports whether a value is that string, or a list that has it.
func hasString(value gjson.Result, text string) bool {
	return slices.ContainsFunc(value.Array(), func(item gjson.Result) bool { return item.Str == text })
}
