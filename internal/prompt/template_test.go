package prompt_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/prompt"
)

// sample returns a row with a value of each kind, and a row of nulls.
func sample(t testing.TB) arrow.RecordBatch {
	t.Helper()

	text, field := arrow.BinaryTypes.String, columns.Field
	function := arrow.StructOf(field("name", text), field("arguments", text))
	call := arrow.StructOf(field("id", text), field("function", function))
	schema := arrow.NewSchema([]arrow.Field{
		field("text", text), field("user.id", text), field("n", arrow.PrimitiveTypes.Int64),
		field("f", arrow.PrimitiveTypes.Float32), field("at", arrow.FixedWidthTypes.Timestamp_us),
		field("prices", arrow.ListOf(&arrow.Decimal128Type{Precision: 30, Scale: 2})),
		field("attrs", arrow.MapOf(text, text)),
		field("order", arrow.StructOf(field("items", arrow.ListOf(text)), field("note", text))),
		field("chat", arrow.ListOf(arrow.StructOf(
			field("role", text), field("content", text), field("tool_calls", arrow.ListOf(call)), field("tool_call_id", text),
		))),
	}, nil)

	rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{
		"text": "secret {{ n }}", "user.id": "u", "n": 7, "f": 0.1, "at": "2026-01-02T03:04:05Z",
		"prices": ["12.50", "12345678901234567.89"], "attrs": [{"key": "secret", "value": "v"}],
		"order": {"items": ["é", null]},
		"chat": [
			{"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "look", "arguments": "{}"}}]},
			{"role": "tool", "tool_call_id": "a", "content": "seen"}
		]}, {}]`))
	if err != nil {
		t.Fatal(err)
	}

	return rows
}

func render(t testing.TB, source string, rows arrow.RecordBatch, row int) (string, error) {
	t.Helper()

	template, err := prompt.Parse("prompt", source, rows.Schema())
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}

	return template.Render(rows, row)
}

func TestValues(t *testing.T) {
	for source, want := range map[string]string{
		"{{ text }}":                             "secret {{ n }}",
		"{{ n + 1 }} {{ f }} {{ at }}":           "8 0.1 2026-01-02T03:04:05Z",
		"{{ prices[0] * 2 }} {{ prices[1] }}":    "25.0 12345678901234567.89",
		"{{ order }}":                            `{"items": ["é", null], "note": null}`,
		"{{ order.items[0] }}":                   "é",
		"{{ row['user.id'] }}":                   "u",
		"{{ attrs.secret }}{{ attrs.x or '-' }}": "v-",
		"{{ 'a' if n > 9 }}":                     "",

		"{% for k, v in attrs.items() %}{{ k }}={{ v }}{% endfor %}": "secret=v",

		"{{ chat | transcript }}": "[0] assistant\ncall 0.1 to look:\n| {}\n\n[1] tool: result of call 0.1 to look\n| seen",
	} {
		if got, err := render(t, source, sample(t), 0); got != want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestWhatIsMissingNeverPassesForText(t *testing.T) {
	for row, cases := range []map[string]string{
		{
			"order.note": "`order.note`", "order.items | join": "`order.items[]`", "attrs.other": "other",
			"chat[9].role":         "a value",
			"attrs.other | length": "other", "attrs.other | join": "other", "chat[9]": "a value", "none": "a value",
			"chat | map(attribute='content') | join": "`chat[].content`",
		},
		{
			"text": "`text`", "'a' ~ text": "`text`", "'a' + text": "`text`", "text | upper": "`text`", "text[:3]": "`text`",
			"text.strip()": "`text`", "text | tojson": "`text`", "text | fence": "`text`", "'%r' % text": "`text`",
			"'{}'.format(text)": "`text`", "n | int": "`n`", "f | float": "`f`", "n > 1": "`n`", "order.items[0]": "`order`",
			"chat | transcript": "`chat`", "chat | length": "`chat`", "chat | selectattr('role') | list": "`chat`",
		},
	} {
		for expression, name := range cases {
			got, err := render(t, "\n{{ "+expression+" }}", sample(t), row)

			missing, ok := errors.AsType[*prompt.MissingError](err)
			if !ok || !strings.Contains(missing.Error(), "2 needs "+name) {
				t.Errorf("%s gives %q, %v; want it to need %s", expression, got, err, name)
			}
		}
	}

	const handled = `{% if text %}a{% endif %}{{ text or 'b' }}{{ order.items[0] | default('c') }}{{ n | int(4) }}` +
		`{% for m in chat or [] %}d{% endfor %}{{ 'e' if text is none }}`

	if got, err := render(t, handled, sample(t), 1); got != "bc4e" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnErrorQuotesNoRow(t *testing.T) {
	for _, expression := range []string{
		"raise_exception(text)", "raise_exception(attrs)", "raise_exception(text | fence)", "text + 1", "attrs[text]",
		"[text] | transcript",
	} {
		if _, err := render(t, "{{ "+expression+" }}", sample(t), 0); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gives %v", expression, err)
		}
	}
}

func TestMistakesAreFoundBeforeAnyRow(t *testing.T) {
	for source, want := range map[string]string{
		"{{ text":                    "prompt:1: ",
		"\n{{ txet }} {{ ordr }}":    "prompt:2: no column \"txet\"; did you mean \"text\"?\nprompt:2: no column \"ordr\"",
		"{{ row.txet }}":             `no column "txet"`,
		"{{ user.id }}":              `write row["user.id"]`,
		"{{ order.nte or '' }}":      `order has no field "nte"; did you mean "note"?`,
		"{{ text.name }}":            `text has no field "name", as it is string`,
		"{{ strftime_now('%Y') }}":   `no column "strftime_now"`,
		"{{ text | transcript }}":    "takes a list of messages",
		"{{ text | fense if n }}":    `did you mean "fence"?`,
		"{{ chat | random }}":        "not supported",
		"{% include 'other.txt' %}":  "not supported",
		"{{ (chat | last).contnt }}": `chat[] has no field "contnt"`,

		"{{ chat | transcript(systems=false) }}":                      `did you mean "system"?`,
		"{{ chat | selectattr('rol', 'eq', 'user') | list }}":         `chat[] has no field "rol"`,
		"{% for m in chat %}{% endfor %}{{ m }}":                      `no column "m"`,
		"{% set c = chat[1:] %}{% for m in c if m.rol %}{% endfor %}": `chat[] has no field "rol"`,
	} {
		if _, err := prompt.Parse("prompt", source, sample(t).Schema()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %q", source, err, want)
		}
	}
}

func TestReads(t *testing.T) {
	for source, want := range map[string][]string{
		"{# text #}{% set n = 1 %}{{ n }}":                                             {},
		"{% for text in order.items %}{{ text }}{{ loop.index }}{% endfor %}":          {"order"},
		"{% if f %}{% set x = 1 %}{% else %}{% set x = n %}{% endif %}{{ x }}":         {"n", "f"},
		"{% macro m(text) %}{{ text.a }}{{ later }}{% endmacro %}{% set later = at %}": {"at"},
		"{% set s = namespace(a=0) %}{% set s.a = range(n) %}{{ s.a }}{{ row.attrs }}": {"n", "attrs"},
		"{{ row }}": columns.Names(sample(t).Schema()),
	} {
		template, err := prompt.Parse("prompt", source, sample(t).Schema())
		if err != nil {
			t.Errorf("%s: %v", source, err)
		} else if got := template.Reads(); !slices.Equal(got, want) {
			t.Errorf("%s reads %v, want %v", source, got, want)
		}
	}
}

func TestFence(t *testing.T) {
	// The code is the start of what `printf abc | sha256sum` prints.
	const fenced = "<data-ba7816bf>\nabc\n</data-ba7816bf>"

	if got := prompt.Fence("abc"); got != fenced {
		t.Errorf("got %q", got)
	}

	twice := prompt.Fence(fenced)
	if closing := twice[strings.LastIndex(twice, "</"):]; strings.Count(twice, closing) != 1 {
		t.Errorf("the text closes its fence: %q", twice)
	}

	for source, want := range map[string]bool{
		"{{ n }} fence": false, "{{ (n ~ text) | fence }}": true, "{{ prices | map('fence') | join }}": true,
	} {
		if template, _ := prompt.Parse("prompt", source, sample(t).Schema()); template.Fences() != want {
			t.Errorf("%s: Fences is not %v", source, want)
		}
	}
}

func TestOneTemplateOnManyGoroutines(t *testing.T) {
	rows := sample(t)
	template, _ := prompt.Parse("prompt", "{% for m in chat or [] %}{{ m.role }}{% endfor %}{{ n or 0 }}", rows.Schema())

	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if got := fmt.Sprint(template.Render(rows, i%2)); got != []string{"assistanttool7<nil>", "0<nil>"}[i%2] {
				t.Errorf("row %d gives %s", i%2, got)
			}
		})
	}

	group.Wait()
}
