package expect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
)

// ParseCalls reads a JSON list of expected calls. Each is the name of a tool, or an object with a name and perhaps
// arguments, which may stand under "function" as in OpenAI's layout. An error quotes nothing of the text.
func ParseCalls(text string) ([]Call, error) {
	list, err := parseList(text, "expected calls")
	calls := make([]Call, len(list))

	for i := 0; i < len(list) && err == nil; i++ {
		if calls[i], err = parseCall(list[i]); err != nil {
			err = fmt.Errorf("the row's expected call %d %w", i+1, err)
		}
	}

	return calls, err
}

// ParseNames reads a JSON list of the names of forbidden tools.
func ParseNames(text string) (names []string, err error) {
	list, err := parseList(text, "forbidden tools")

	for _, item := range list {
		if item.Str == "" {
			return nil, errors.New("the row's forbidden tools are not all names")
		}

		names = append(names, item.Str)
	}

	return names, err
}

func parseList(text, what string) ([]gjson.Result, error) {
	switch list := gjson.Parse(text); {
	case strings.TrimSpace(text) == "":
		return nil, fmt.Errorf("the row has no %s; where there are none, give it an empty list", what)
	case !jsontext.Valid(text) || !list.IsArray():
		return nil, fmt.Errorf("the row's %s are not a JSON list", what)
	default:
		return list.Array(), nil
	}
}

func parseCall(item gjson.Result) (Call, error) {
	if item.Str != "" {
		return Call{Name: item.Str}, nil
	}

	if function := item.Get("function"); function.IsObject() {
		item = function
	}

	call := Call{Name: item.Get("name").Str}
	if call.Name == "" {
		return call, errors.New("has no name")
	}

	spellings := []string{"with_args", "arguments", "args", "kwargs", "input", "parameters"}
	stray := false

	for key, value := range item.ForEach {
		switch text := strings.TrimSpace(value.String()); {
		case value.Type == gjson.Null:
		case !slices.Contains(spellings, key.Str):
			stray = stray || value.IsObject()
		case !jsontext.Valid(text) || !strings.HasPrefix(text, "{"):
			return call, errors.New("has arguments that are not a JSON object")
		default:
			call.Arguments = text
		}
	}

	// Arguments under a name that is not known would go unchecked.
	if stray && call.Arguments == "" {
		return call, errors.New(`has an object, but no "arguments"`)
	}

	return call, nil
}
