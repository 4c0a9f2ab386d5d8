package jinja

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/rounds"
)

// backwards makes loops that search from the end, and some that only look as if they did.
var backwards = map[string][]string{
	"list": {"messages", "messages", "messages", "rest", "mixed", "title"},
	"set": {
		"", "{% set i = (messages|length - 1) - loop.index0 %}", "{% set i = loop.index %}$set",
		"{% set i = title|length + loop.index %}", "{% set i = big + loop.index %}", "{% set i = 2 - wanted|count %}",
		"{% set m = messages[loop.index0] %}", "{% set m = loop.index0 %}", "{% set ns.n = ns.n + 1 %}",
	},
	"if": {
		"m.role == 'user'", "m.role == wanted", "m.content.startswith(ns.start)", "(ns.looking and $if)",
		"(ns.looking and m.role == 'user')", "($if and $if)", "($if or $if)", "m.get('role') in ['user', title]",
		"not m.content is string", "m.content == 'a'", "m == messages[0]", "m.role == either.role", "prompt",
		"loop.index == 3", "i == 2", "m.content.endswith('z')", "m.role == ns['role']", "count() == 'x'",
		"m.content < ns.start", "m == 3", "m == 1", "m.role == 'tool' and m.role.x.y",
	},
	"do": {
		"{% set ns.looking = false %}{% set ns.n = i %}", "{{ i }}{{ loop.index }}{% break %}", "{% continue %}", "",
		"{{ (loop.previtem or m).content }},{{ (loop.nextitem or m).role }},{{ loop.last }},{{ loop.revindex }}",
		"{% set ns.start = 'c' %}", "{% set ns.looking = not ns.looking %}", "$do$do", "{% else %}.",
	},
}

const backwardsTemplate = `{% set ns = namespace(looking=true, n=0, start=title[:1], role=wanted) %}
{%- macro count(x) %}{% set ns.n = ns.n + 1 %}{% endmacro %}
{%- set either = namespace(role=wanted) if prompt else wanted %}{% set i, rest = 0, messages[1:] %}
{%- set mixed = [{'content': {'startswith': count, 'endswith': count}}] + messages %}
{%- for m in $list[::-1] %}$set
{% if $if %}$do{% endif %}{% else %}none{% endfor %}|{{ ns.n, ns.looking }}`

// generate fills in a template from a grammar in which few choices lead deeper.
func generate(random *rand.Rand, grammar map[string][]string, text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		choices := grammar[name[1:]]
		return generate(random, grammar, choices[random.IntN(len(choices))])
	})
}

// wander gives the variables of many renders: mostly of ever longer prefixes of an agent's run.
func wander(random *rand.Rand, render func([]Entry)) {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	randomMessages := func(count int) (messages []Value) {
		for range count {
			role := pick("user", "tool", "assistant", "assistant", "assistant", "assistant")
			messages = append(messages, message(role, pick("a", "b", "c", strings.Repeat("b", 300)), 1))
		}

		return messages
	}
	messages, length := randomMessages(12), 0
	title, wanted, big, prompt := "x", "user", int64(0), false

	for range 30 {
		switch length = min(length+random.IntN(3), len(messages)); random.IntN(20) {
		case 0, 1:
			length = random.IntN(len(messages))
		case 2, 3:
			at := random.IntN(len(messages))
			messages = slices.Concat(messages[:at], randomMessages(1), messages[at+1:])
		case 4:
			title = pick("a", "tool", strings.Repeat("x", 300))
		case 5:
			wanted = pick("user", "tool", "system")
		case 6:
			big = 1<<31 - 3 - big
		case 7:
			prompt = !prompt
		case 8:
			messages = slices.Clone(messages)
			messages[random.IntN(len(messages))] = []Value{None(), Dict(nil), own("a")}[random.IntN(3)]
		}

		render([]Entry{
			{"messages", List(messages[:length])},
			{"title", own(title)},
			{"wanted", own(wanted)},
			{"big", Int(big)},
			{"prompt", Bool(prompt)},
		})
	}
}

// outcome returns the text, with its origins, or the error of a fresh render.
func outcome(t *testing.T, template *Template, given []Entry) string {
	out, err := template.NewRenderer(now).Render(given)
	return fmt.Sprint(marked(t, out), err)
}

// wanderBeside holds each render against that of a template which means the same, and counts the renders.
func (f *follower) wanderBeside(t *testing.T, random *rand.Rand, plain *Template) (renders int) {
	wander(random, func(given []Entry) {
		f.render(t, given)
		if got, want := outcome(t, f.renderer.template, given), outcome(t, plain, given); got != want {
			t.Fatalf("%s\n got %s\nwant %s", f.source, got, want)
		}
		renders++
	})

	return renders
}

func TestSearchingBackwardGivesWhatAFreshRenderGives(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	renders, rendered := 0, 0

	for range rounds.Of(1000) {
		source := generate(random, backwards, backwardsTemplate)
		if strings.Count(source, "{% else %}") > 2 {
			continue
		}

		// The same loop over a reversed copy has no rule of its own.
		f, plain := follow(t, source), mustParse(t, strings.Replace(source, "[::-1]", "[::-1][:]", 1))
		if random.IntN(4) == 0 {
			f.renderer.budget = 10 + random.IntN(30)
		}

		renders += f.wanderBeside(t, random, plain)
		rendered += f.rendered
	}

	if rendered < renders/2 {
		t.Errorf("only %d of %d renders gave text", rendered, renders)
	}
}

func TestWorkGrowsWithTheTurnsOfAnAgent(t *testing.T) {
	const (
		turns  = 100
		source = `{% set ns = namespace(looking=true, query=messages|length - 1) %}
			{%- for m in messages[::-1] %}{% set i = (messages|length - 1) - loop.index0 %}
			{%- if ns.looking and m.role == 'user' and m.content is string and not m.content.startswith('<result>') %}
			{%- set ns.looking = false %}{% set ns.query = i %}{% endif %}{% endfor %}
			{%- for m in messages %}{{ '<think>' if loop.index0 > ns.query }}{{ m.content }}{% endfor %}`
	)

	for _, between := range []int{1, 10, turns} {
		var messages []Value
		for i := range turns {
			next := []Value{message("tool", "c", 1), message("user", "<result>", 1)}[i%2]
			if i%between == 0 {
				next = message("user", "a", 1)
			}
			messages = append(messages, next, message("assistant", "b", 2))
		}

		f := follow(t, source)
		eachPrefix(messages, None(), func(given []Entry) { f.render(t, given) })

		if f.rendered != 2*turns || f.renderer.ran > 12*turns {
			t.Errorf("with a query every %d turns, %d renders ran %d iterations", between, f.rendered, f.renderer.ran)
		}
	}
}
