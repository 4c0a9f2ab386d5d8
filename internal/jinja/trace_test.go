package jinja

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/rounds"
)

// A follower checks each Output of one Renderer against that of a new one, and Same against a plain comparison.
type follower struct {
	renderer *Renderer
	source   string
	previous []cell
	rendered int
}

type cell struct {
	text byte
	from Origin
}

func follow(t testing.TB, source string) *follower {
	return &follower{renderer: mustParse(t, source).NewRenderer(now), source: source}
}

func (f *follower) render(t testing.TB, variables []Entry) {
	t.Helper()

	fresh := f.renderer.template.NewRenderer(now)
	fresh.budget = f.renderer.budget
	want, wantErr := fresh.Render(variables)
	got, err := f.renderer.Render(variables)
	if got, want := fmt.Sprint(marked(t, got), err), fmt.Sprint(marked(t, want), wantErr); got != want {
		t.Fatalf("%s\n got %s\nwant %s", f.source, got, want)
	}
	if err != nil {
		return
	}

	cells := make([]cell, len(got.Text))
	for i, c := range got.Text {
		cells[i].text = c
	}
	for _, span := range got.Spans {
		for i := span.Start; i < span.End; i++ {
			cells[i].from = span.From
		}
	}

	same := 0
	for same < min(len(cells), len(f.previous)) && cells[same] == f.previous[same] {
		same++
	}
	if got.Same != same || f.renderer.steps != fresh.steps {
		t.Fatalf("%s\nSame is %d, want %d; steps are %d, want %d", f.source, got.Same, same, f.renderer.steps, fresh.steps)
	}
	f.previous = cells
	f.rendered++
}

// grammar makes templates whose loops depend on the outside in every way that a trace knows, and in some that it does
// not. $X stands for a choice of X, of which only the first three may be taken when the template is deep enough.
var grammar = map[string][]string{
	"list": {
		"messages", "messages", "rest", "messages[::-1]", "tools", "ns.list", "messages[1:]", "range(messages|length)",
		"(messages|selectattr('role', 'eq', 'user')|list)", "messages[i:]", "messages[:i]", "messages[$int:$int]",
	},
	"int": {
		"i", "2", "last", "ns.n", "other.n", "alias.n", "messages|length", "rest|length", "ns.list|length", "-1",
		"($int + $int)", "($int - 1)", "($int - $int)", "(i + 1)", "($int % 3)",
	},
	"if": {
		"m.role == 'user'", "prompt", "ns.flag", "not $if", "($if and $if)", "($if or $if)", "$int < $int",
		"$int == $int", "$int >= $int", "$int != 1.0", "$list", "$list[$int] is defined", "m == messages[-1]",
		"m in rest", "prompt and i == last", "tools is defined", "last + 0.5 > i",
	},
	"loopIf": {
		"loop.last", "loop.first", "loop.nextitem is defined", "loop.index == loop.length", "loop.revindex > $int",
		"loop.changed(m.role)", "(loop.previtem or m).role == 'user'", "ends(loop) == 'True'", "$if", "$if",
		"prompt and loop.last", "loop.last or $if", "loop.revindex0 == 1", "loop.length - 1 > loop.index0",
		"prompt or not loop.last",
	},
	"value": {
		"m.content", "$int", "ns.text", "($list[$int] or m).content", "show(m)", "show($list|length)", "title",
		"tools|tojson", "'<' + show($int) + ns.text", "stream|first", "count(ns)", "ns['n']", "ns.inner.n", "($if)",
		"head.content", "ns.missing",
	},
	"do": {
		"{{ $value }}", "{% set ns.n = $int %}", "{% set ns.flag = $if %}", "{% set alias.n = ns.n + 1 %}",
		"{% set other.n = $int %}", "{% set ns.text = (ns.text ~ m.content)[-9:] %}", "{% set last = $int %}",
		"{% set ns.list = ns.list[-3:] + [m] %}", "{% set ns.inner = namespace(n=$int) %}", "{% set title = $value %}",
		"{% if $if %}$do{% else %}$do{% endif %}", "{% set x %}$do{% endset %}{{ x[1:] }}", "$do;$do", "$do$do",
		"{% if $if and $if and $if %}{{ raise_exception('no') }}{% endif %}", "$loop", "{{ $value }}", "$scan",
	},
	"scan": {
		"{% for x in tools[i:] %}{% if x.content %}{% set ns.n = 1 %}{% endif %}{% endfor %}",
		"{% set s = namespace(any=false) %}{% for x in rest[i - 1:] %}{% if x.role == 'user' and x['content'] %}" +
			"{% set s.any = true %}{% set ns.flag = true %}{% endif %}{% endfor %}{{ s.any }}",
		"{% for j in range($int, messages|length) %}{{ j }}" +
			"{% if messages[j].role == 'user' %}{% break %}{% endif %}{% endfor %}",
		"{% for j in range(i, $int) %}{{ j }}{% if j > i %}{% break %}{% endif %}{% else %}none{% endfor %}",
		"{% set s = namespace(done=false) %}{% for x in messages[$int:] %}{% if s.done %}{% elif x.role == 'user' %}" +
			"{{ x.content }}{% set s.done = true %}{% endif %}{% endfor %}",
	},
	"body": {
		"$do", "{{ m.content }}", "{% if $loopIf %}$do{% endif %}", "$body$body", "$body,$body",
		"{% if $loopIf %}{% break %}{% endif %}", "{% if $loopIf %}{% continue %}{% endif %}",
		"{% if $loopIf %}!{% endif %}", "{{ loop.length if $if }}", "$scan",
	},
	"loop": {
		"{% for m in $list %}{% set i = loop.index0 %}$body$body{% endfor %}",
		"{% for m in messages %}{% set i = loop.index0 %}$body$body{% endfor %}",
		"{% for m in $list if $if %}$do{% else %}none{% endfor %}",
		"{% for m in $list if $if %}$body{% endfor %}",
		"{% for m in $list if m.role == 'user' %}$body{% else %}none{% endfor %}",
		"{% for m in $list %}{% if $if %}{% set ns.flag = true %}{% endif %}{% endfor %}",
		"{% for m in $list %}{% if ns.flag and $if %}{% set ns.flag = false %}$do{% endif %}{% endfor %}",
	},
}

const preamble = `{% set ns = namespace(n=0, flag=prompt, text='', list=[], inner=namespace(n=0)) %}
{%- set other = namespace(n=messages|length) %}{% set alias = ns if messages|length is odd else other %}
{%- set i, m, last, rest = 1, messages[0], messages|length - 1, messages[1:] %}
{%- set stream, head = messages|select, messages[-1] if prompt else messages[0] %}
{%- macro show(x) %}({{ x }}{{ title if ns.flag }}){% endmacro %}{% macro ends(l) %}{{ l.last }}{% endmacro %}
{%- macro count(space) %}{% set space.n = space.n + 1 %}{% endmacro %}`

var placeholder = regexp.MustCompile(`\$[a-zA-Z]+`)

func expand(random *rand.Rand, text string, depth int) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[name[1:]]
		if depth <= 0 && name != "$scan" {
			choices = choices[:3]
		}

		return expand(random, choices[random.IntN(len(choices))], depth-1)
	})
}

func message(role, content string, from Origin) Value {
	return Dict([]Entry{{"role", own(role)}, {"content", String(content, from)}})
}

func TestResumingGivesWhatAFreshRenderGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomMessages := func(count int) (messages []Value) {
		for range count {
			role := []string{"user", "assistant"}[random.IntN(2)]
			messages = append(messages, message(role, "abc"[random.IntN(4):], Origin(1+random.IntN(2))))
		}

		return messages
	}
	renders, rendered := 0, 0

	for range rounds.Of(1500) {
		f := follow(t, preamble+expand(random, "$do|$loop|$loop|{{ ns.n, ns.flag, other.n, ns.text }}", 3))
		messages, tools, title, length := randomMessages(7), randomMessages(2), own("T"), 0

		for range 16 {
			switch length = length%len(messages) + 1; random.IntN(12) {
			case 0:
				length = 1 + random.IntN(len(messages))
			case 1:
				kept := random.IntN(len(messages))
				messages = slices.Concat(messages[:kept], randomMessages(len(messages)-kept))
			case 2:
				tools, title = randomMessages(random.IntN(3)), String("T", Origin(random.IntN(2)))
			case 3:
				tools = append(slices.Clip(tools), []Value{None(), messages[0]}[random.IntN(2)])
			}

			f.render(t, []Entry{
				{"messages", List(messages[:length])},
				{"tools", List(tools)},
				{"title", title},
				{"prompt", Bool(random.IntN(2) == 0)},
			})
			renders++
		}
		rendered += f.rendered
	}

	if rendered < renders/2 {
		t.Errorf("only %d of %d renders gave text", rendered, renders)
	}
}

func conversation(turns, size int) (messages []Value) {
	for i := range 2 * turns {
		messages = append(messages, message([]string{"user", "assistant"}[i%2], strings.Repeat("a", size), Origin(i+2)))
	}

	return messages
}

func eachPrefix(messages []Value, tools Value, render func([]Entry)) {
	for i := range messages {
		render([]Entry{{"messages", List(messages[:i+1])}, {"prompt", Bool(i%2 == 0)}, {"tools", tools}})
	}
}

const chatTemplate = `{% macro text(m) %}{{ m.content | trim }}{{ eos }}{% endmacro %}
{%- for tool in tools %}{{ tool | tojson }}{% endfor %}
{%- set ns = namespace(last_user=-1) %}
{%- for m in messages %}{% if m.role == 'user' %}{% set ns.last_user = loop.index0 %}{% endif %}{% endfor %}
{%- for m in messages %}
  {{- '<' + m.role + '>' + ('<think>' if loop.index0 > ns.last_user else '') }}{{ text(m) }}
  {%- if loop.last or messages[loop.index0 + 1].role != m.role %}</>{% endif %}
{%- endfor %}
{%- if prompt %}<assistant>{% endif %}`

func TestWorkGrowsWithTheTurns(t *testing.T) {
	const turns = 60
	each := func(body string) string { return "{% for m in messages %}" + body + "{% endfor %}" }

	for _, source := range []string{
		chatTemplate,
		"{% for m in messages[1:] %}{{ m.content }}{{ loop.nextitem is defined }}{% endfor %}",
		"{% for i in range(messages | length) %}{{ messages[i].content }}{% endfor %}",
		"{% for m in messages if m.role == 'user' %}{{ m.content }}{% endfor %}",
		"{% for m in messages | selectattr('content') | list %}{{ m.content }}{% endfor %}",
		"{% for m in messages | rejectattr('role', 'eq', 'user') %}{{ m.content }}{% endfor %}",
		"{% set all %}" + each("{{ m.content }}") + "{% endset %}{{ all | trim }}",
		"{% set ns = namespace(all='') %}" + each("{% set ns.all = ns.all + m.content %}") + "{{ ns.all }}",
		each("{{ loop.index0 < messages | length - 1 }}{{ loop.index == loop.length }}{{ 1 if messages }}"),
		each("{% for j in range(loop.index, messages | length) %}{{ messages[j].role }}{% break %}{% endfor %}"),
		each(`{% set ns = namespace() %}{% for next in messages[loop.index:] %}
			{%- if not ns.found %}{% set ns.found = next.role == m.role %}{% endif %}{% endfor %}`),
		"{% set ns = namespace() %}{% macro f() %}{% set ns = 1 %}{% endmacro %}" + each("{{ f() }}"),
		`{% set ns = namespace(looking=true) %}{% for m in messages[::-1] %}{% set i = messages | length - loop.index %}
			{%- if ns.looking and m.role == 'user' %}{% set ns.looking = false %}{{ i }}{% endif %}{% endfor %}`,
		each(`{% set ns = namespace() %}{% for later in messages[loop.index:] %}
			{%- if later.role == 'user' %}{% set ns.found = true %}{% endif %}{% endfor %}{{ ns.found }}`),
		each("{% if prompt and loop.last %}>{% endif %}{% if prompt or not loop.last %}.{% endif %}"),
		each("{% if loop.index > 30 %}{% break %}{% endif %}"),
	} {
		f := follow(t, source)
		eachPrefix(conversation(turns, 3), mustJSON(t, `[1, 2, 3]`, 1), func(given []Entry) { f.render(t, given) })

		if f.rendered != 2*turns || f.renderer.ran > 10*turns {
			t.Errorf("%s\n%d renders ran %d iterations", source, f.rendered, f.renderer.ran)
		}
	}
}

func TestResumingWhereChanceSeldomLeads(t *testing.T) {
	for _, source := range []string{
		// The loop's text moves, though all before it is as it was.
		"{{ '>' if prompt }}{% for m in messages %}{{ m.role }}{% endfor %}",

		// A generator leaves the loop, and is used up after it.
		`{% set ns = namespace() %}{% for m in messages[:1] %}{% set ns.left = m | select %}{% endfor %}
			{{ ns.left | list }}`,

		// A loop outlives the macro that ran it, whose frame another macro then takes.
		`{% set ns = namespace() %}{% macro other() %}{% endmacro %}{% macro f(a) %}
			{% for x in 'abc' if x %}{% set ns.l = loop %}{% break %}{% endfor %}{% endmacro %}
			{{ f() }}{{ other() }}{{ ns.l.last }}`,
	} {
		f := follow(t, source)
		eachPrefix(conversation(2, 1), None(), func(given []Entry) { f.render(t, given) })

		if f.rendered != 4 {
			t.Errorf("%s\nfails", source)
		}
	}
}

func TestToolsAreRenderedOnceForAllConversations(t *testing.T) {
	f := follow(t, `{% macro all(x) %}{% for t in x %}{{ t }}{% endfor %}{% endmacro %}{{ messages | length }}
		{{ tools | tojson }}{{ all(tools) }}{% set text = all(tools) + tools | tojson %}{{ text }}`)

	for turns := range 7 {
		eachPrefix(conversation(turns, 1), mustJSON(t, `[{"a": "b"}]`, 1), func(given []Entry) { f.render(t, given) })
	}

	if f.renderer.ran != 4 {
		t.Errorf("the four expressions ran %d times", f.renderer.ran)
	}
}

func TestResumingBeforeTheWritesThatAreKept(t *testing.T) {
	f := follow(t, `{% set ns = namespace(text='') %}
		{% for m in messages %}{% set ns.text = m.content %}{% endfor %}{{ ns.text | length }}`)

	text := strings.Repeat("a", minKept/2)
	messages := []Value{message("user", text[1:], 1), message("user", text[2:], 1), message("user", text[3:], 1)}

	for _, length := range []int{3, 2, 1, 3, 1} { // the second time, there is room for all
		f.render(t, []Entry{{"messages", List(messages[:length])}})
	}
	if f.renderer.ran != 3+0+1+2+0 {
		t.Errorf("ran %d iterations", f.renderer.ran)
	}
}

func BenchmarkEveryPrefix(b *testing.B) {
	tools := mustJSON(b, "["+strings.Repeat(`{"name": "search", "parameters": {"query": "string"}},`, 15)+"{}]", 1)

	for _, turns := range []int{10, 250, 1000} {
		b.Run(fmt.Sprint(turns, " turns"), func(b *testing.B) {
			r := mustParse(b, chatTemplate).NewRenderer(now)
			messages := conversation(turns, 2000)
			b.SetBytes(int64(len(messages)) * 2000)

			for b.Loop() {
				eachPrefix(messages, tools, func(given []Entry) {
					if _, err := r.Render(given); err != nil {
						b.Fatal(err)
					}
				})
			}
		})
	}
}
