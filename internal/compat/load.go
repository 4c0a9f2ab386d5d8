package compat

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rowmill/rowmill/internal/textfile"
)

// Load reads the tools and actions of files in JSON, JSON Lines or YAML, in the order of their names. It refuses
// whatever it could only read as a tool that takes anything.
func Load(files ...string) ([]Tool, error) {
	l := loader{tools: map[string]Tool{}, places: map[string]string{}}

	for _, file := range files {
		if err := l.file(file); err != nil {
			return nil, err
		}
	}

	return slices.SortedFunc(maps.Values(l.tools), func(a, b Tool) int { return strings.Compare(a.Name, b.Name) }), nil
}

type object = map[string]any

// The keys that providers and frameworks keep things under.
var (
	listKeys    = strings.Fields(`tools actions functions functionDeclarations function_declarations`)
	wrapperKeys = strings.Fields(`function toolSpec toolConfig`)
	inputKeys   = strings.Fields(`parameters input_schema inputSchema parametersJsonSchema parameters_json_schema`)
	outputKeys  = strings.Fields(`outputSchema output_schema responseJsonSchema response_json_schema response`)
	remarkKeys  = strings.Fields(`annotations _meta icons cache_control input_examples tags`)
)

type loader struct {
	tools  map[string]Tool
	places map[string]string // where each tool was read
}

func (l *loader) file(file string) error {
	text, err := textfile.Read(file)
	if err != nil {
		return err
	}

	documents, err := decode(file, text)
	if err != nil {
		return err
	}

	if len(documents) == 0 {
		return fmt.Errorf("%s: it is empty; write [] for no tools", file)
	}

	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))

	for i, d := range documents {
		if fields, ok := d.value.(object); ok && fields["jsonrpc"] != nil {
			d.value = fields["result"]
		}

		if fields, ok := d.value.(object); ok && i == len(documents)-1 && textAt(fields, "nextCursor") != "" {
			return fmt.Errorf("%s: the list goes on after its nextCursor; add the other pages to the file", d.place)
		}

		if err := l.document(d, stem); err != nil {
			return err
		}
	}

	return nil
}

func (l *loader) document(d document, stem string) error {
	fields, ok := d.value.(object)
	if !ok || isDefinition(fields) {
		return l.entry(d.place, "", d.value)
	}

	if !isSchema(fields) {
		return l.named(d.place, fields)
	}

	tool := Tool{Name: stem, Bare: true, Input: encode(fields)}
	if title := textAt(fields, "title"); title != "" {
		tool.Name = title
	}

	return l.add(d.place, tool)
}

// named reads a map from names to schemas or to definitions.
func (l *loader) named(place string, fields object) error {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var err error

		switch value, ok := fields[name].(object); {
		case !ok:
			err = fmt.Errorf("%s: %q is neither a tool nor a schema", place, name)
		case isSchema(value) && !isDefinition(value):
			err = l.add(place, Tool{Name: name, Input: encode(value)})
		default:
			err = l.entry(place, name, value)
		}

		if err != nil {
			return err
		}
	}

	return nil
}

// entry reads a definition, or a list of them. The name is the key that it stood under, if any.
func (l *loader) entry(place, name string, value any) error {
	if list, ok := value.([]any); ok {
		for i, element := range list {
			if err := l.entry(fmt.Sprintf("%s: entry %d", place, i+1), "", element); err != nil {
				return err
			}
		}

		return nil
	}

	fields, ok := value.(object)
	if !ok {
		return fmt.Errorf("%s: expected a tool, a list of tools or a schema, not %s", place, brief(value))
	}

	if holders := present(fields, slices.Concat(listKeys, wrapperKeys)); len(holders) > 0 {
		return l.held(place, name, fields, holders)
	}

	tool, err := define(name, fields)
	if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}

	return l.add(place, tool)
}

func (l *loader) held(place, name string, fields object, holders []string) error {
	for _, key := range holders {
		var err error

		if inner, ok := fields[key].(object); ok && slices.Contains(listKeys, key) {
			err = l.named(place, inner)
		} else {
			err = l.entry(place, name, fields[key])
		}

		if err != nil {
			return err
		}
	}

	return nil
}

func define(name string, fields object) (Tool, error) {
	tool := Tool{Name: name}
	if own := textAt(fields, "name"); own != "" {
		tool.Name = own
	}

	inputs, kind := present(fields, inputKeys), textAt(fields, "type")

	if len(inputs) == 0 && kind != "" && kind != "function" && !isSchema(fields) {
		delete(fields, "description")
		delete(fields, "cache_control")

		if tool.Name == "" {
			tool.Name = strings.TrimSpace(kind + " " + textAt(fields, "server_label"))
		}

		tool.Builtin = encode(fields)

		return tool, nil
	}

	switch {
	case tool.Name == "":
		return tool, errors.New("the tool has no name")
	case len(inputs) > 1:
		return tool, fmt.Errorf("tool %q has both %s and %s", tool.Name, inputs[0], inputs[1])
	case len(inputs) == 1:
		tool.Input = encode(unwrap(fields[inputs[0]]))
	default:
		if key, ok := strayStructure(fields); ok {
			return tool, fmt.Errorf("tool %q has %q, but no schema under parameters, input_schema or inputSchema",
				tool.Name, key)
		}

		tool.Input = encode(object{"type": "object"})
	}

	if outputs := present(fields, outputKeys); len(outputs) > 0 {
		tool.Output = encode(unwrap(fields[outputs[0]]))
	}

	return tool, nil
}

// strayStructure finds a key that may hold parameters in a form that is not known here.
func strayStructure(fields object) (string, bool) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch unwrap(fields[key]).(type) {
		case object, []any:
			if !slices.Contains(remarkKeys, key) && !slices.Contains(outputKeys, key) {
				return key, true
			}
		}
	}

	return "", false
}

// unwrap takes a schema out of a string of JSON, as traces have it, or out of Bedrock's {"json": …}.
func unwrap(value any) any {
	if text, ok := value.(string); ok {
		if inner, err := jsonschema.UnmarshalJSON(strings.NewReader(text)); err == nil {
			return inner
		}
	}

	if fields, ok := value.(object); ok && len(fields) == 1 && fields["json"] != nil {
		return unwrap(fields["json"])
	}

	return value
}

func (l *loader) add(place string, tool Tool) error {
	for _, part := range []struct {
		name   string
		schema []byte
	}{{"input", tool.Input}, {"output", tool.Output}} {
		if part.schema == nil {
			continue
		}

		if _, err := compile(part.schema); err != nil {
			return fmt.Errorf("%s: the %s schema of %q: %w", place, part.name, tool.Name, err)
		}
	}

	if first, ok := l.tools[tool.Name]; ok && !reflect.DeepEqual(first, tool) {
		return fmt.Errorf("%s: %q has another definition at %s", place, tool.Name, l.places[tool.Name])
	}

	l.tools[tool.Name], l.places[tool.Name] = tool, place

	return nil
}

func isDefinition(fields object) bool {
	return textAt(fields, "name") != "" || len(present(fields, slices.Concat(listKeys, wrapperKeys, inputKeys))) > 0
}

func isSchema(fields object) bool {
	if _, ok := fields["type"].([]any); ok || typeName(textAt(fields, "type")) != "" {
		return true
	}

	return len(present(fields, []string{"$schema", "$ref", "properties", "anyOf", "oneOf", "allOf", "enum"})) > 0
}

// present returns those of the keys that have a value other than null.
func present(fields object, keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return fields[key] == nil })
}

func textAt(fields object, key string) string {
	text, _ := fields[key].(string)
	return text
}
