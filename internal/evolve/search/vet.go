package search

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/internal/prompt"
)

// vet returns the status of a child that is not worth a trial, and why. It returns nothing for any other.
func (s *Search) vet(child *Candidate, of Component) (status, why string) {
	text := child.Texts[of.Name]
	same := func(other *Candidate) bool {
		return maps.EqualFunc(child.Texts, other.Texts, func(a, b string) bool {
			return strings.TrimSpace(a) == strings.TrimSpace(b)
		})
	}

	switch twin, chars := slices.IndexFunc(s.Lineage, same), utf8.RuneCountInString(text); {
	case text == "":
		return Empty, "the rewriter gave no text"
	case same(child.Parent):
		return Unchanged, "it is its parent's text"
	case twin < child.Number:
		return Duplicate, fmt.Sprintf("it is candidate %d again", twin)
	case chars > s.MaxChars:
		return TooLong, fmt.Sprintf("it has %d characters, and max_chars is %d", chars, s.MaxChars)
	}

	if of.Template {
		status, why = s.vetTemplate(of.Name, text)
	} else if lost := without(placeholders(s.Start[of.Name]), placeholders(text)); len(lost) > 0 {
		status, why = LostPlaceholder, "it lacks "+strings.Join(lost, ", ")
	}

	if status != "" {
		return status, why
	}

	if why := s.copies.check(text); why != "" {
		return CopiesItems, why
	}

	return "", ""
}

// vetTemplate holds a prompt to just the columns that its seed reads. So a model's text gets at no answer key, whatever
// that is called, and is not rendered until that is known.
func (s *Search) vetTemplate(name, text string) (status, why string) {
	schema := s.Tasks[0].Rows.Schema()

	seed, err := prompt.Parse(name, s.Start[name], schema)
	if err != nil {
		return InvalidTemplate, err.Error()
	}

	child, err := prompt.Parse(name, text, schema)
	if err != nil {
		return InvalidTemplate, err.Error()
	}

	if more := without(child.Reads(), seed.Reads()); len(more) > 0 {
		return InvalidTemplate, "it reads " + strings.Join(more, ", ") + ", which the seed does not"
	}

	if lost := without(seed.Reads(), child.Reads()); len(lost) > 0 {
		return LostPlaceholder, "it no longer reads " + strings.Join(lost, ", ")
	}

	if seed.Fences() && !child.Fences() {
		return LostPlaceholder, "it no longer uses the filter fence"
	}

	for _, task := range s.Tasks {
		if _, err := child.Render(task.Rows, task.Row); err != nil {
			return InvalidTemplate, err.Error()
		}
	}

	return "", ""
}

// placeholder matches what an agent is likely to fill in: {{ anything }}, {name} and ${name}.
var placeholder = regexp.MustCompile(`\{\{[^{}]+\}\}|\$?\{[A-Za-z_]\w*\}`)

// placeholders returns those of a text, each once and as it is written.
func placeholders(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(placeholder.FindAllString(text, -1))))
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(one string) bool { return slices.Contains(some, one) })
}
