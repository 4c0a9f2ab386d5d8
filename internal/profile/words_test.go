package profile_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/internal/trajectory"
)

func TestOnlyTheUsersOwnWords(t *testing.T) {
	run := &trajectory.Trajectory{
		Messages: []trajectory.Message{
			{Role: "system", Content: "rules"},
			{Role: "user", Content: "an example", Parent: new(0)},
			{Role: "assistant", Content: "its answer", Parent: new(1)},
			{Role: "user", Content: "mine", Parent: new(2)},
			{Role: "assistant", Content: "reply", Parent: new(3), Generated: true},
			{Role: "user", Content: "a brief for a sub-agent"},
			{Role: "tool", Content: "result", Parent: new(4)},
		},
		Steps: []trajectory.Step{
			{Kind: "user", Message: new(1)},
			{Kind: "user", Message: new(3)},
			{Kind: "model", Message: new(4)},
			{Kind: "tool", Message: new(6)},
			{Kind: "user", Message: new(5), Parent: new(3)},
			{Kind: "user", Message: new(99)},
		},
	}

	want := []profile.Turn{{Role: "user", Text: "mine"}, {Role: "assistant", Text: "reply"}}
	if diff := cmp.Diff(want, profile.Conversation(run)); diff != "" {
		t.Error(diff)
	}

	if run.ParentID = "caller"; profile.Conversation(run) != nil {
		t.Error("a sub-agent's run has a user's words")
	}
}

func TestEarlierPatternWinsAnOverlap(t *testing.T) {
	p := profile.Preference{Patterns: []profile.Pattern{
		{Regexp: regexp.MustCompile(`no insurance`), Value: "no"},
		{Regexp: regexp.MustCompile(`insurance`), Value: "yes"},
		{Regexp: regexp.MustCompile(`(full) cover|(basic) cover`)},
	}}

	want := []profile.Statement{{Value: "no", Quote: "no insurance"}, {Value: "basic", Quote: "basic cover"}}
	if diff := cmp.Diff(want, p.Statements("no insurance, or basic cover")); diff != "" {
		t.Error(diff)
	}
}

func TestAccept(t *testing.T) {
	listed := profile.Preference{Values: []string{"basic_economy", "5"}}

	for given, want := range map[string]string{"Basic Economy": "basic_economy", "economy": "", "-5": "", "": ""} {
		if got, ok := listed.Accept(given); ok != (want != "") || ok && got != want {
			t.Errorf("%q is %q, %t", given, got, ok)
		}
	}

	for given, want := range map[string]bool{"靠窗": true, " ": false, strings.Repeat("x", 201): false} {
		if _, ok := (profile.Preference{}).Accept(given); ok != want {
			t.Errorf("%q: %t", given, ok)
		}
	}
}

func TestQuotes(t *testing.T) {
	words := []string{"I want\nthe window.", "我要靠窗"}

	for quote, want := range map[string]bool{
		"want the window": true, "靠窗": true, "I": false, "want the aisle": false, "window. 我要": false,
	} {
		if got := (profile.Finding{Quote: quote}).IsQuoted(words); got != want {
			t.Errorf("%q: %t", quote, got)
		}
	}
}
