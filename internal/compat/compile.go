package compat

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// address is the name that a schema is compiled under. Nothing is there.
const address = "rowmill:///schema"

// node is a schema or a part of one, always of draft 2020-12.
type node = jsonschema.Schema

type compiled struct {
	root   *node
	unread []string // the references that were not followed, in order
}

func compile(text []byte) (compiled, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return compiled{}, err
	}

	if err := errors.Join(checkNumbers(value), checkTop(value)); err != nil {
		return compiled{}, err
	}

	top, _ := value.(object)
	r := rewriter{refsAlone: strings.Contains(textAt(top, "$schema"), "/draft-0")}
	r.rewrite(value)

	root, err := compileValue(value, r.formats)
	if err != nil {
		return compiled{}, explain(err)
	}

	if err := checkCycles(root); err != nil {
		return compiled{}, err
	}

	slices.Sort(r.unread)

	return compiled{root, slices.Compact(r.unread)}, nil
}

// checkTop refuses a map of parameters where a schema should be, which as a schema would allow anything.
func checkTop(value any) error {
	top, ok := value.(object)
	if _, boolean := value.(bool); !ok && !boolean {
		return fmt.Errorf("expected a JSON Schema, not %s", brief(value))
	}

	if isSchema(top) {
		return nil
	}

	for _, key := range slices.Sorted(maps.Keys(top)) {
		inner, _ := top[key].(object)
		if !slices.Contains(holdOne, key) && !slices.Contains(holdMap, key) &&
			(inner["type"] != nil || typeName(textAt(top, key)) != "") {
			return fmt.Errorf(`%q is no keyword; parameters go under "properties", beside "type": "object"`, key)
		}
	}

	return nil
}

func compileValue(value any, formats []string) (*node, error) {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseRegexpEngine(compilePattern)
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default reads files

	// The compiler would drop the name of a format that it cannot check.
	for _, name := range formats {
		if !checkable(name) {
			compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(any) error { return nil }})
		}
	}

	if err := compiler.AddResource(address, value); err != nil {
		return nil, err
	}

	return compiler.Compile(address)
}

// checkable reports whether the validator knows a format.
func checkable(format string) bool {
	return slices.Contains(strings.Fields(`date date-time time duration email hostname ipv4 ipv6 uri uri-reference iri
		iri-reference uri-template uuid json-pointer relative-json-pointer regex`), format)
}

// compilePattern reads a pattern as Go does, or else as JavaScript does, which has lookarounds.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if plain, err := regexp.Compile(pattern); err == nil {
		return plain, nil
	}

	script, err := regexp2.Compile(pattern, regexp2.ECMAScript)

	return scriptPattern{script}, err
}

type scriptPattern struct{ *regexp2.Regexp }

func (p scriptPattern) MatchString(text string) bool {
	matched, _ := p.Regexp.MatchString(text) // the error is a timeout, and none is set
	return matched
}

// explain puts the compiler's error on one line, without the schema's made-up address.
func explain(err error) error {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if broken, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			return errors.New(slices.Max(faults(broken)))
		}
	}

	return errors.New(strings.ReplaceAll(err.Error(), address, ""))
}

// faults lists the causes at the bottom of an error. Of two on one path, the deeper one sorts last.
func faults(err *jsonschema.ValidationError) []string {
	if len(err.Causes) == 0 {
		return []string{fmt.Sprintf("at /%s (%s)", strings.Join(err.InstanceLocation, "/"),
			err.ErrorKind.LocalizedString(message.NewPrinter(language.English)))}
	}

	var all []string
	for _, cause := range err.Causes {
		all = append(all, faults(cause)...)
	}

	return all
}

// checkCycles refuses a schema that applies itself to the very value that it is applied to. It has no meaning.
func checkCycles(root *node) error {
	const open, closed = 1, 2

	state := map[*node]int{}

	var visit func(*node) error

	visit = func(n *node) error {
		switch state[n] {
		case open:
			return fmt.Errorf("%s refers to itself without end", strings.TrimPrefix(n.Location, address))
		case closed:
			return nil
		}

		state[n] = open

		for _, p := range partsBeside(n) {
			if err := visit(p.node); err != nil {
				return err
			}
		}

		state[n] = closed

		return nil
	}

	for _, n := range reachable(root) {
		if err := visit(n); err != nil {
			return err
		}
	}

	return nil
}
