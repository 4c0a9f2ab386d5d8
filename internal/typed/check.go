package typed

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/tape"
)

// maxFlaws is how many a model is told of.
const maxFlaws = 10

// Mismatch says why an answer is not accepted. The same answer always gets the same words.
type Mismatch struct { //nolint:errname // named for what it is, like llm.Failure
	// ForModel is precise, and may quote the answer.
	ForModel string

	// ForLog quotes nothing of the answer but names that the schema has too.
	ForLog string
}

func (m *Mismatch) Error() string { return m.ForLog }

// Check returns the JSON in a reply, without white space, if it meets the schema and a column of its Type can hold it
// exactly. An error is a [*Mismatch].
func (s *Schema) Check(content string) (json string, err error) {
	text, ok := Extract(content)

	value, err := new(tape.Tape).Parse([]byte(text))
	if !ok || err != nil {
		return "", &Mismatch{
			ForModel: "the answer must be exactly one valid JSON value, with nothing before or after it",
			ForLog:   "the answer is not one JSON value",
		}
	}

	if flaws := s.flaws(value, text); flaws != nil {
		return "", s.mismatch(flaws...)
	}

	if flaw := s.column.misfit(value, nil); flaw != nil {
		return "", s.mismatch(*flaw)
	}

	return jsontext.Compact(text), nil
}

// Breach says how a text fails to be JSON that meets the rules, and is empty if it does not. It quotes nothing of the
// text but names that the schema has too.
func (r *Rules) Breach(text string) string {
	value, err := new(tape.Tape).Parse([]byte(text))
	if err != nil {
		return "it is not one JSON value"
	}

	if flaws := r.flaws(value, text); flaws != nil {
		return r.forLog(flaws[0])
	}

	return ""
}

// flaws returns those of a value, which was parsed from the text.
func (r *Rules) flaws(value tape.Value, text string) []flaw {
	if unsound := soundness(value, nil); unsound != nil {
		return []flaw{*unsound}
	}

	instance, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err == nil {
		err = r.rules.Validate(instance)
	}

	if broken, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return flawsOf(broken)
	} else if err != nil {
		return []flaw{{plain: "it is not valid JSON"}}
	}

	return nil
}

// flaw is one thing that is wrong with a value.
type flaw struct {
	path []string

	// plain quotes nothing of the value. precise may, and is optional.
	plain, precise string
}

func (f flaw) forModel() string { return at(f.path) + cmp.Or(f.precise, f.plain) }

func (s *Schema) mismatch(flaws ...flaw) *Mismatch {
	var told []string
	for _, flaw := range flaws[:min(len(flaws), maxFlaws)] {
		told = append(told, flaw.forModel())
	}

	return &Mismatch{
		ForModel: strings.Join(told, "; "),
		ForLog:   "the answer does not meet the schema: " + s.forLog(flaws[0]),
	}
}

func (r *Rules) forLog(f flaw) string {
	path := slices.Clone(f.path)
	for i, step := range path {
		if !r.outline.names[step] {
			path[i] = "*"
		}
	}

	return at(path) + f.plain
}

// soundness finds what would make a value mean different things to different readers.
func soundness(value tape.Value, path []string) *flaw {
	switch value.Kind() {
	case tape.Integer, tape.Float:
		if !inRange(string(value.Raw())) {
			return &flaw{path: path, plain: "the number is beyond what a 64-bit float can hold"}
		}
	case tape.Array:
		for i, item := range slices.Collect(value.Items()) {
			if flaw := soundness(item, append(path, strconv.Itoa(i))); flaw != nil {
				return flaw
			}
		}
	case tape.Object:
		seen := map[string]bool{}

		for raw, member := range value.Members() {
			key := string(raw)
			if seen[key] {
				return &flaw{path, "a key is given twice", fmt.Sprintf("the key %q is given twice", key)}
			}

			seen[key] = true

			if flaw := soundness(member, append(path, key)); flaw != nil {
				return flaw
			}
		}
	}

	return nil
}

// flawsOf returns the first causes of an error. They are sorted, as the validator's order is that of Go's maps.
func flawsOf(broken *jsonschema.ValidationError) []flaw {
	if len(broken.Causes) == 0 {
		return []flaw{flawOf(broken)}
	}

	var flaws []flaw
	for _, cause := range broken.Causes {
		flaws = append(flaws, flawsOf(cause)...)
	}

	slices.SortFunc(flaws, func(a, b flaw) int {
		return cmp.Or(slices.Compare(a.path, b.path), cmp.Compare(a.precise, b.precise))
	})

	return slices.CompactFunc(flaws, func(a, b flaw) bool { return a.forModel() == b.forModel() })
}

func flawOf(broken *jsonschema.ValidationError) flaw {
	if extra, ok := broken.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}

	f := flaw{path: broken.InstanceLocation, plain: "the value is not allowed"}
	f.precise = strings.TrimPrefix((&jsonschema.ValidationError{ErrorKind: broken.ErrorKind}).Error(), "at '': ")

	switch broken.ErrorKind.(type) {
	case *kind.Type, *kind.Required, *kind.Enum, *kind.Const:
		// These speak only of the schema.
		f.plain = f.precise
	case *kind.FalseSchema, *kind.Not:
		f.precise = ""
	default:
		if keywords := broken.ErrorKind.KeywordPath(); len(keywords) > 0 {
			f.plain = fmt.Sprintf("the value breaks `%s`", keywords[0])
		}
	}

	return f
}
