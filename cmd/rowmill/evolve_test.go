package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/rowmill/rowmill/internal/gateway/gatewaytest"
)

// triage serves the models of the scripts on `evolve`, at $GATEWAY. The file requests.count says how often it was
// asked. None of the models knows a ticket or a team.
func triage(ts *testscript.TestScript, _ bool, _ []string) {
	var (
		mutex    sync.Mutex
		requests int
		counter  = ts.MkAbs("requests.count")
	)

	server := gatewaytest.Start(func(r gatewaytest.Request) gatewaytest.Reply {
		mutex.Lock()
		defer mutex.Unlock()

		requests++
		_ = os.WriteFile(counter, fmt.Append(nil, requests), 0o666) // The script fails without it.

		switch {
		case r.Model == "judge" && len(r.Messages) <= 2:
			return gatewaytest.Say("Not JSON, so that a repair is needed.")
		case r.Model == "judge":
			return gatewaytest.Say(`{"reason": "It is short.", "evidence": [], "verdict": "pass", "score": 1}`)
		case strings.Contains(r.Last(), "The text to rewrite"):
			return gatewaytest.Say("<text>" + withRules(r.Last()) + "</text>")
		default:
			return gatewaytest.Say(byRules(r.Last()))
		}
	})

	ts.Defer(server.Close)
	ts.Setenv("GATEWAY", server.URL)
}

// byRules answers by the first rule of a prompt that fits its ticket.
func byRules(prompt string) string {
	rules, ticket, _ := strings.Cut(prompt, "Ticket:")

	for _, rule := range regexp.MustCompile(`(\w+) goes to (\w+)`).FindAllStringSubmatch(rules, -1) {
		if strings.Contains(ticket, rule[1]) {
			return rule[2]
		}
	}

	return "Perhaps the help desk."
}

// withRules adds a rule for each failed run that it is shown, on the longest word of its ticket.
func withRules(question string) string {
	text := regexp.MustCompile(`(?s)The text to rewrite.*?>\n(.*)\n</data`).FindStringSubmatch(question)[1]
	failed := regexp.MustCompile(`(?s)passed 0 of.*?\| ([^\n]*)\n\n\[1\] assistant.*?expected output:\n.*?\n(\w+)`)

	for _, run := range failed.FindAllStringSubmatch(question, -1) {
		words := regexp.MustCompile(`\w+`).FindAllString(strings.TrimPrefix(run[1], "Ticket:"), -1)
		longest := slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })

		if rule := longest + " goes to " + run[2] + "\n"; !strings.Contains(text, rule) {
			text = rule + text
		}
	}

	return text
}
