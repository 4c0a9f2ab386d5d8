package mine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/redact"
)

const (
	// longestText is the most bytes of a query or a command that is mined, and longestValue of a value that can stay.
	longestText  = 8 << 10
	longestValue = 100
)

// form is a query or a chain of commands, with slots where its values were. It sums up any number of calls.
type form struct {
	Move move

	// Texts has what comes before each slot, and then what comes after the last.
	Texts []string
	Slots []slot
}

type slot struct {
	// Name suggests one for a parameter, and Type says what it takes.
	Name, Type string

	// Fixed is the value as it is written, if that was the same in all calls and is nobody's own.
	Fixed string `json:",omitempty"`

	// Twin is the first slot whose value was the same as this one's in all calls. It may be the slot itself.
	Twin int
}

// builder makes the form of one call.
type builder struct {
	form

	text strings.Builder

	// hidden holds those of the values that must not be kept.
	hidden []string
}

// addSlot ends the text so far with a value, which is spelled as in s.Fixed.
func (b *builder) addSlot(s slot, private bool) {
	s.Twin = slices.IndexFunc(b.Slots, func(other slot) bool { return other.Fixed == s.Fixed && other.Type == s.Type })

	// Two values that were redacted look alike, and need not be.
	if s.Twin < 0 || redact.Marked(s.Fixed) {
		s.Twin = len(b.Slots)
	}

	if private || len(s.Fixed) > longestValue {
		b.hidden = append(b.hidden, s.Fixed)
	}

	b.Texts, b.Slots = append(b.Texts, b.text.String()), append(b.Slots, s)
	b.text.Reset()
}

func (b *builder) finish(m move) *form {
	for i, s := range b.Slots {
		if slices.Contains(b.hidden, s.Fixed) {
			b.Slots[i].Fixed = ""
		}
	}

	return &form{Move: m, Texts: append(b.Texts, b.text.String()), Slots: b.Slots}
}

// merged returns what two forms of one pattern have in common, whichever comes first. The first may be nil.
func (f *form) merged(other *form) *form {
	if f == nil {
		return other
	}

	both := &form{Move: f.Move, Texts: f.Texts, Slots: slices.Clone(f.Slots)}
	if slices.Compare(other.Texts, f.Texts) < 0 {
		both.Texts = other.Texts
	}

	twins := map[[2]int]int{}

	for i, theirs := range other.Slots {
		s := &both.Slots[i]
		if s.Fixed != theirs.Fixed {
			s.Fixed = ""
		}

		if s.Type != theirs.Type {
			s.Type = anyType
		}

		pair := [2]int{s.Twin, theirs.Twin}
		if _, known := twins[pair]; !known {
			twins[pair] = i
		}

		s.Name, s.Twin = min(s.Name, theirs.Name), twins[pair]
	}

	return both
}

const anyType = "value"

// parameter is a slot that varies, or several that vary together.
type parameter struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// fill returns the form's text, with what refer says in place of the slots that vary, and the parameters.
func (f *form) fill(refer func(s slot, name string) string) (string, []parameter) {
	var text strings.Builder

	all, names := []parameter{}, map[int]string{}

	for i, s := range f.Slots {
		if text.WriteString(f.Texts[i]); s.Fixed != "" {
			text.WriteString(s.Fixed)

			continue
		}

		if names[s.Twin] == "" {
			names[s.Twin] = freshName(s.Name, all)
			all = append(all, parameter{names[s.Twin], s.Type})
		}

		text.WriteString(refer(s, names[s.Twin]))
	}

	return text.String() + f.Texts[len(f.Slots)], all
}

// freshName returns a name of lower-case letters, digits and underscores that no parameter has yet.
func freshName(words string, taken []parameter) string {
	base := cmp.Or(strings.TrimLeft(strings.ReplaceAll(slug(words), "-", "_"), "_0123456789"), "value")

	for name, n := base, 2; ; n++ {
		if !slices.ContainsFunc(taken, func(p parameter) bool { return p.Name == name }) {
			return name
		}

		name = base + "_" + strconv.Itoa(n)
	}
}

// forms returns what read makes of the calls that worked. It returns a nil form for a call that has none.
func (r *run) forms(read func(*call) (shape string, f *form)) sightings {
	found := sightings{}

	for _, calls := range r.lanes {
		for i := range calls {
			if !calls[i].Succeeded() {
				continue
			}

			if shape, f := read(&calls[i]); f != nil {
				s := found.of(encode([]string{calls[i].Tool, shape}))
				s.Form = s.Form.merged(f)
			}
		}
	}

	return found
}

type formTally struct {
	key    Key
	limits Limits

	// write returns no asset if the form is not worth one.
	write func(Key, *form) (*asset.Asset, []parameter)

	proven support
	form   *form
}

func (t *formTally) Add(s *Sighting) {
	if s.Verdict == Passed {
		t.proven.add(s.Witness, t.limits)
		t.form = t.form.merged(s.Form)
	}
}

func (t *formTally) Findings() ([]Finding, int) {
	if !t.proven.meets(t.limits) {
		return nil, 0
	}

	a, parameters := t.write(t.key, t.form)
	if a == nil {
		return nil, 0
	}

	a.Evidence = encode(map[string]any{"proven_tasks": t.proven.tasks, "parameters": parameters})

	return []Finding{{Asset: *a}}, 0
}
