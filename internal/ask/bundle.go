package ask

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/answers"
	"github.com/rowmill/rowmill/internal/typed"
	"github.com/rowmill/rowmill/llm"
)

// bundle is several texts in one request.
//
// Their ids are no running numbers, which a model may count from 0 or from 1, and so give each answer to its neighbour.
// The ids and the tag are hashes of the texts, so no text can spell them to end its own part or to speak for another.
type bundle struct {
	positions []int
	ids       []string
	tag       string
}

func newBundle(entries []answers.Entry, positions []int) bundle {
	all := sha256.New()
	for _, i := range positions {
		all.Write(entries[i].Key[:])
	}

	seed := all.Sum(nil)
	b := bundle{positions: positions, tag: fmt.Sprintf("request-%x", seed[:5])}

	for len(b.ids) < len(positions) {
		next := sha256.Sum256(seed)

		// A letter keeps an id from being taken for a number.
		if id := fmt.Sprintf("r%x", next[:3]); !slices.Contains(b.ids, id) {
			b.ids = append(b.ids, id)
		}

		seed = next[:]
	}

	return b
}

// envelopeTokens is what a reply may take for each answer's id and brackets.
const envelopeTokens = 24

func (b bundle) chat(shared llm.Chat, texts []llm.Text) llm.Chat {
	var parts strings.Builder

	for n, i := range b.positions {
		fmt.Fprintf(&parts, "<%s id=%q>\n%s\n</%[1]s>\n\n", b.tag, b.ids[n], texts[i].Text)
	}

	chat := instructed(shared, "The user's last message holds several requests, each in a tag with an id. They have "+
		"nothing to do with each other. Answer each one by itself, exactly once, and give its id with the answer.")
	chat.Messages = append(chat.Messages, llm.Message{Role: llm.User, Content: strings.TrimSpace(parts.String())})
	chat.Schema = envelope(cmp.Or(shared.Schema, `{"type":"string"}`))

	if shared.MaxTokens > 0 {
		chat.MaxTokens = len(b.positions) * (shared.MaxTokens + envelopeTokens)
	}

	return told(chat)
}

// ownReference matches a reference to a schema itself or to a part of it, other than one of its definitions.
var ownReference = regexp.MustCompile(`("\$ref"\s*:\s*"#)("|/(?:properties|items|prefixItems|(?:any|one|all)Of)\b)`)

// envelope returns the schema of a list of answers. Definitions move to the top, where references look for them.
func envelope(schema string) string {
	var inner, outer []string

	schema = ownReference.ReplaceAllString(schema, "${1}/properties/answers/items/properties/answer${2}")

	gjson.Parse(schema).ForEach(func(key, value gjson.Result) bool {
		switch member := key.Raw + ":" + value.Raw; key.Str {
		case "$defs", "definitions", "$schema":
			outer = append(outer, ","+member)
		default:
			inner = append(inner, member)
		}

		return true
	})

	return `{"type":"object","properties":{"answers":{"type":"array","items":{"type":"object","properties":{` +
		`"id":{"type":"string"},"answer":{` + strings.Join(inner, ",") + `}},` +
		`"required":["id","answer"],"additionalProperties":false}}},"required":["answers"],"additionalProperties":false` +
		strings.Join(outer, "") + `}`
}

// open returns the usable answers in a reply, by position. An id that is answered twice has none.
func (b bundle) open(reply llm.Reply, schema *typed.Schema) map[int][]byte {
	text, _ := typed.Extract(reply.Content)

	list := gjson.Parse(text)
	if list.IsObject() {
		list = list.Get("answers")
	}

	given := map[string][]gjson.Result{}

	for _, item := range list.Array() {
		id := item.Get("id").Str
		given[id] = append(given[id], item.Get("answer"))
	}

	values := map[int][]byte{}

	for n, id := range b.ids {
		if len(given[id]) != 1 {
			continue
		}

		if content, usable := contentOf(given[id][0], schema); usable {
			values[b.positions[n]] = encodeReply(llm.Reply{Content: content, Model: reply.Model})
		}
	}

	return values
}

func contentOf(answer gjson.Result, schema *typed.Schema) (content string, usable bool) {
	if schema == nil {
		return answer.Str, strings.TrimSpace(answer.Str) != ""
	}

	content, err := schema.Check(answer.Raw)

	return content, err == nil
}
