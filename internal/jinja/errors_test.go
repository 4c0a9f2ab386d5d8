package jinja

import (
	"strings"
	"testing"
)

func TestParseNamesTheLineAndTheCause(t *testing.T) {
	for source, want := range map[string]string{
		"a\n{% if x %}\nb":                    "t:3: the template ends before endif",
		"\r\n\r\n{% endfor %}":                `t:3: unexpected tag "endfor"`,
		"{{ 1 +\n}}":                          `t:2: expected an expression, found "}}"`,
		"{{ a":                                `t:1: expected "}}", found the end of the template`,
		"{{ 'a }}":                            "t:1: the string has no end",
		"{# a":                                "t:1: the comment has no end",
		"{% raw %}":                           "t:1: raw has no endraw",
		"{{ a ? b }}":                         "t:1: unexpected character '?'",
		`{{ '\ud800' }}`:                      `t:1: the escape \u names no character`,
		"\xff":                                "t:1: the template is not UTF-8",
		"\n{{ a | nope }}":                    "t:2: there is no filter named nope",
		"{{ f(a=1, 2) }}":                     "t:1: an argument is repeated or out of order",
		"{% set a[0] = 1 %}":                  `t:1: expected "%}", found "["`,
		"{% set 1 = 1 %}":                     "t:1: only names can be assigned to",
		"{% break %}":                         "t:1: break and continue must stand directly in a loop",
		"{% for loop in a %}{% endfor %}":     "t:1: loop cannot be assigned within a loop",
		"{% macro f(a=1, b) %}{% endmacro %}": "t:1: the parameter b needs a default, as one before it has one",
		"{{" + strings.Repeat("(", 5000):      "t:1: the template is nested too deeply",
		"{{ a" + strings.Repeat("+a", 5000) + " }}": "t:1: the expression is nested too deeply",

		"{% if a %}{% for b in a %}{{ b is nope }}{% endfor %}{% endif %}": "t:1: there is no test named nope",
	} {
		if _, err := Parse("t", source); err == nil || err.Error() != want {
			t.Errorf("%.40q: got %v, want %s", source, err, want)
		}
	}
}

func TestRenderNamesTheLineAndTheCauseButNoData(t *testing.T) {
	for source, want := range map[string]string{
		"\n{{ raise_exception('Bad role ' + y + '!') }}":           "t:2: Bad role …!",
		"{{ raise_exception(rows[0]) }}":                           "t:1: {'…': …}",
		"{{ d.other.more }}":                                       "t:1: cannot take an attribute of the undefined other",
		"{{ d[y].more }}":                                          "t:1: cannot take an attribute of an undefined value",
		"{{ l | map(y) | list }}":                                  "t:1: there is no filter named …",
		"{{ range(1, **d) }}":                                      "t:1: range takes no argument …, or has it already",
		"{% if y %}\n{{ y + n }}{% endif %}":                       "t:2: cannot apply + to a string and an integer",
		"{% if y %}{{ y | nope }}{% endif %}":                      "t:1: there is no filter named nope",
		"{% macro f() %}\n\n{% endmacro %}{{ f() + 1 }}":           "t:3: cannot apply + to a string and an integer",
		"{{ d.items }}":                                            "t:1: printing a method is not supported",
		"{{ y | urlize }}":                                         "t:1: the filter urlize is not supported",
		"{% if false %}{% import a %}{% endif %}{% include 'a' %}": "t:1: the tag include is not supported",
		"{% for a in l recursive %}{% endfor %}":                   "t:1: a recursive loop is not supported",

		"{{ l.append(1) }}": "t:1: cannot call append: templates may not change lists or dicts",

		"{{ y.__class__ }}": "t:1: an attribute whose name starts and ends with two underscores is not supported",
	} {
		if _, err := mustParse(t, source).NewRenderer(now).Render(variables(t)); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}

func TestARunawayTemplateFails(t *testing.T) {
	repeating := func(first, next string, times string) string {
		return "{% set ns = namespace(x=" + first + ") %}{% for _ in range(" + times + ") %}{% set ns.x = " + next +
			" %}{% endfor %}"
	}

	for source, want := range map[string]string{
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":                              "calls are nested",
		"{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}": "too many steps",

		"{{ 'ab' * 10 ** 15 }}":                                      "beyond 256 MiB",
		"{{ [1] * 10 ** 15 }}":                                       "a list grows beyond",
		"{{ 9 ** 99999999 }}":                                        "very large numbers",
		repeating("3", "ns.x * ns.x", "99"):                          "the integer grows beyond",
		repeating("'a'", "ns.x ~ ns.x", "99"):                        "too many steps",
		repeating("[]", "[ns.x]", "5000") + "{{ ns.x }}":             "values are nested",
		repeating("[]", "[ns.x, ns.x]", "99") + "{{ ns.x < ns.x }}":  "too many steps",
		repeating("[1]", "ns.x | select", "999") + "{{ 1 in ns.x }}": "calls are nested",
	} {
		r := mustParse(t, source).NewRenderer(now)
		r.budget = 1 << 18

		if _, err := r.Render(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
}
