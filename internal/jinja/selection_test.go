package jinja

import (
	"math/rand/v2"
	"strings"
	"testing"
)

var selections = map[string][]string{
	"list":  {"messages", "messages", "messages[1:]", "messages[::-1]", "title", "missing", "messages|select"},
	"field": {"'role'", "'role'", "'content'", "'missing'", "'items'", "'upper'", "'role.0'", "'0'", "attribute='role'"},
	"test": {
		"", ", 'undefined'", ", 'string'", ", 'equalto', 'user'", ", '==', 'tool'", ", 'ne', 'a'", ", '!=', 'assistant'",
		", 'eq', wanted", ", 'lt', 'b'", ", 'eq'", ", 'none', 'a'", ", 'in', 'users'",
	},
	"sieve": {"|selectattr($field$test)", "|rejectattr($field$test)", "|selectattr('role'$test)$sieve"},
	"use": {
		"{% set all = ($list$sieve)@|list %}{{ all|length }}{% for m in messages %}{{ m == all[-1] }}{% endfor %}",
		"{% set all = ($list$sieve)@|list %}{% for m in all %}{{ m.role }}{% endfor %}{{ all }}",
		"{% for m in ($list$sieve)@ %}{{ m.content }}{{ loop.index }}{{ loop.last }}{% else %}none{% endfor %}",
		"{% for m in ($list$sieve)@ if m.content != 'a' %}{{ loop.length }}{% break %}{% endfor %}",
		"{% set once = ($list$sieve)@ %}{{ once|list }}{{ once|list }}",
	},
}

func TestSelectingGivesWhatAGeneratorGives(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	renders, rendered := 0, 0

	for range 500 {
		source := generate(random, selections, "$use")
		if strings.Contains(source, "attribute='role',") {
			continue
		}

		// What goes through one more filter is no selection.
		f := follow(t, strings.Replace(source, "@", "", 1))
		plain := mustParse(t, strings.Replace(source, "@", "|select('defined')", 1))

		renders += f.wanderBeside(t, random, plain)
		rendered += f.rendered
	}

	if rendered < renders/2 {
		t.Errorf("only %d of %d renders gave text", rendered, renders)
	}
}

func TestASelectionTestsEachMessageOnce(t *testing.T) {
	tested := 0
	s := selection{sieves: []sieve{{passes: func(Value) bool { tested++; return tested%2 == 0 }}}}
	messages := conversation(50, 1)

	var known picks
	for i := range messages {
		if picked, ok := s.pick(&known, List(messages[:i+1])); !ok || int(picked.n) != (i+1)/2 {
			t.Fatalf("picked %d of %d messages", picked.n, i+1)
		}
	}

	if tested != len(messages) {
		t.Errorf("%d messages took %d tests", len(messages), tested)
	}
}
