package arm

import (
	"os"
	"strings"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/redact"
)

const (
	// shortestSecret keeps a placeholder such as "none" from being removed wherever it is a word.
	shortestSecret = 8

	// mostDetail is how many characters of an agent's own complaint are kept.
	mostDetail = 300

	givenMark = "[REDACTED:token]"
)

// secrets removes what looks like a credential, and the very ones that the agent was given, whatever they look like.
type secrets struct {
	redactor *redact.Redactor
	given    *strings.Replacer
}

func newSecrets(s *Spec) *secrets {
	redactor := redact.BuiltIn()

	var pairs []string

	for _, name := range append([]string{s.TokenEnv}, s.Env...) {
		value := strings.TrimSpace(os.Getenv(name))
		if len(value) < shortestSecret {
			continue
		}

		if name == s.TokenEnv || redactor.Field(name, value) != value {
			quoted := lineOf(value)
			pairs = append(pairs, string(quoted[1:len(quoted)-2]), givenMark, value, givenMark)
		}
	}

	return &secrets{redactor, strings.NewReplacer(pairs...)}
}

func (s *secrets) without(text string) string {
	return s.redactor.Text(s.given.Replace(text))
}

// withoutInJSON keeps JSON valid, also where a credential is spelled like one of its numbers.
func (s *secrets) withoutInJSON(text string) string {
	if s.given.Replace(text) != text {
		text, _ = jsontext.Rewrite(text, s.given.Replace, func(_, value string) string { return s.given.Replace(value) })
	}

	return s.redactor.Text(text)
}

// quote returns the start of an agent's own words. It cuts them last, as half of a credential could not be told.
func (s *secrets) quote(text string) string {
	kept := []rune(strings.TrimSpace(s.without(text)))
	if len(kept) > mostDetail {
		return string(kept[:mostDetail]) + "…"
	}

	return string(kept)
}

func (s *secrets) removeFrom(r *Reply) {
	r.Transcript, r.FinalState = s.withoutInJSON(r.Transcript), s.withoutInJSON(r.FinalState)

	if r.Output != nil {
		*r.Output = s.without(*r.Output)
	}

	if r.Failure != nil {
		r.Failure.Detail = s.quote(r.Failure.Detail)
	}
}
