// Package redact finds credentials in text, by their shape and by the names they go under, and puts placeholders in
// their place.
//
// One pass of a [sieve] finds the few places worth a look, and a short matcher confirms each. Where the text is or
// holds JSON or a Python literal, each string in it is decoded and searched as a text of its own. That is why a
// text is redacted alike at every depth of quoting, and why no placeholder breaks the JSON around it.
package redact

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Rules adds to what is always redacted.
type Rules struct {
	// Patterns are regular expressions. A match goes whole, or only its group named "secret" if it has one.
	Patterns []string

	// Keys are field names. One matches the last words of a name, whatever their case and separators.
	Keys []string

	// PII may hold "email" and "phone".
	PII []string
}

// RuleError is a mistake in one entry of [Rules].
type RuleError struct {
	// List is "patterns", "keys" or "pii", and Index a position in it.
	List  string
	Index int
	Err   error
}

func (e *RuleError) Error() string { return fmt.Sprintf("%s.%d: %v", e.List, e.Index, e.Err) }

func (e *RuleError) Unwrap() error { return e.Err }

// Check returns every mistake in the rules.
func (rules Rules) Check() []*RuleError {
	_, mistakes := compile(rules)

	return mistakes
}

// Finding is one secret in a text.
type Finding struct {
	// Kind is the name that its placeholder carries.
	Kind string

	// Start and End are byte offsets.
	Start, End int

	// quote goes on both sides of the placeholder, where that replaces a JSON number.
	quote string

	// list is set where a matcher found no secret yet, but a literal at Start that has this label.
	list Label
}

// Redactor removes secrets from text. It is safe for many goroutines.
type Redactor struct {
	keys   []nameRule
	names  *nameIndex
	sieve  *sieve
	sweeps []sweep

	// keyLines is for the items of an array that follow the first line of a private key.
	keyLines nameRule

	// thorough is set if a string can hold a secret although the sieve finds nothing in its escaped form.
	thorough bool

	scanners sync.Pool
}

// New returns a Redactor with the built-in rules and the given ones. Its error wraps one [RuleError] per mistake.
func New(rules Rules) (*Redactor, error) {
	r, mistakes := compile(rules)

	var err error
	for _, mistake := range mistakes {
		err = errors.Join(err, mistake)
	}

	if err != nil {
		return nil, err
	}

	return r, nil
}

// BuiltIn returns a Redactor with no rules but the built-in ones.
func BuiltIn() *Redactor {
	r, _ := compile(Rules{}) // Only added rules can be wrong.

	return r
}

func compile(rules Rules) (*Redactor, []*RuleError) {
	var mistakes []*RuleError

	each := func(list string, entries []string, add func(string) error) {
		for i, entry := range entries {
			if err := add(entry); err != nil {
				mistakes = append(mistakes, &RuleError{List: list, Index: i, Err: err})
			}
		}
	}

	r := &Redactor{keyLines: nameRule{kind: "private_key", proof: random}}
	each("patterns", rules.Patterns, r.addPattern)
	each("keys", rules.Keys, r.addKey)
	each("pii", rules.PII, r.addPersonal)

	r.names = indexNames(builtInNames())
	r.sieve = newSieve(r.triggers())
	r.thorough = r.thorough || len(r.sweeps) > 0
	r.scanners.New = func() any { return &scanner{Redactor: r} }

	return r, mistakes
}

// triggers lists every built-in search. Where several start at one place, the first to match counts.
func (r *Redactor) triggers() []trigger {
	return slices.Concat(tokenTriggers(), r.phraseTriggers(), commandTriggers(), r.nameTriggers(), escapeTriggers())
}

// Find returns the secrets in s, in order and without overlaps.
func (r *Redactor) Find(s string) []Finding { return r.find(Label{}, s) }

// Places says where the text of a file has secrets, and of what kinds, without quoting them.
func (r *Redactor) Places(file, text string) (places []string) {
	for _, found := range r.Find(text) {
		places = append(places, fmt.Sprintf("%s:%d (%s)", file, 1+strings.Count(text[:found.Start], "\n"), found.Kind))
	}

	return places
}

func (r *Redactor) find(label Label, s string) []Finding {
	hit := r.sieve.next(s, 0)
	if hit == len(s) && !r.thorough && label.rule == nil {
		return nil
	}

	sc := r.scanners.Get().(*scanner)
	defer r.scanners.Put(sc)

	sc.found = sc.found[:0]
	if sc.scan(label, s, hit, 0); len(sc.found) == 0 {
		return nil
	}

	return slices.Clone(sc.found)
}

// Text returns s with a placeholder for each secret. If there is none it returns s itself and allocates nothing.
func (r *Redactor) Text(s string) string { return r.Value(Label{}, s) }

// Field redacts the value of an attribute, column or field. If the name is a secret's, the value goes whole, or its
// items do if it is a list in JSON. Otherwise it is redacted as by [Redactor.Text].
func (r *Redactor) Field(name, value string) string {
	return r.Value(r.Label(Label{}, name), value)
}

// Value is [Redactor.Field] for a name that was looked up before.
func (r *Redactor) Value(label Label, s string) string {
	if label.covers(s) {
		return opening + label.rule.kind + "]"
	}

	// A placeholder changes what its neighbours stand next to, which can bring another secret to light. The limit
	// keeps the time linear under a user's pattern that feeds on its own results.
	const passes = 8

	for range passes {
		found := r.find(label, s)
		if len(found) == 0 {
			break
		}

		s = replace(s, found)
	}

	return s
}

const opening = "[REDACTED:"

func replace(s string, found []Finding) string {
	var out strings.Builder

	out.Grow(len(s))

	done := 0
	for _, f := range found {
		for _, part := range [...]string{s[done:f.Start], f.quote, opening, f.Kind, "]", f.quote} {
			out.WriteString(part)
		}

		done = f.End
	}

	out.WriteString(s[done:])

	return out.String()
}

// Marked reports whether s holds a placeholder.
func Marked(s string) bool {
	start, _ := nextPlaceholder(s, 0)

	return start < len(s)
}

// Marks returns the placeholders in s, in order: what an earlier redaction removed.
func Marks(s string) []Finding {
	var marks []Finding

	for start, end := nextPlaceholder(s, 0); start < len(s); start, end = nextPlaceholder(s, end) {
		marks = append(marks, Finding{Kind: s[start+len(opening) : end-1], Start: start, End: end})
	}

	return marks
}

// nextPlaceholder returns the place of the first placeholder in s[from:], or len(s) twice.
func nextPlaceholder(s string, from int) (start, end int) {
	for {
		at := strings.Index(s[from:], opening)
		if at < 0 {
			return len(s), len(s)
		}

		start = from + at
		from = start + len(opening)

		if end = (lower | digit | underscore).skip(s, from); end > from && byteAt(s, end) == ']' {
			return start, end + 1
		}
	}
}
