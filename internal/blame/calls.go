package blame

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/typed"
)

// lookInto tries the rules that hold a failed call against the rest of the run, where its words alone say too little.
func (r Run) lookInto(f *fault) {
	if f.class != "" && f.class != ToolSchema || f.Blind || r.abridged() {
		return
	}

	if f.class == "" {
		if value := r.invented(f); value != "" {
			f.class, f.remark = Context, fmt.Sprintf("Nothing that the model had been given holds %q.", value)

			return
		}

		if step, done := r.doneBefore(f); done {
			f.class, f.remark = State, fmt.Sprintf("The run had made the same call at step %d.", step)
			f.steps = slices.Insert(f.steps, 0, step)

			return
		}
	}

	if breach := r.breach(f.Action); breach != "" {
		f.class, f.remark = ToolSchema, breach
	}
}

// invented returns an argument that the tool did not find, and that the model cannot have read anywhere.
func (r Run) invented(f *fault) string {
	// Any gap may have held it.
	if !absence.MatchString(f.line) || f.Command != "" || len(r.Gaps) > 0 || f.Turn < 0 || f.Turn >= len(r.Messages) {
		return ""
	}

	var named, others []string

	jsontext.Rewrite(f.Arguments, func(key string) string { return key }, func(key, value string) string {
		switch words := action.Words(key); {
		case len(value) < 3:
		case strings.Contains(f.line, value):
			named = append(named, value)
		case strings.HasSuffix("_"+words, "_id"):
			others = append(others, value)
		}

		return value
	})

	if len(named) == 0 {
		named = others
	}

	for _, value := range named {
		if !r.given(value, f.Turn) {
			return value
		}
	}

	return ""
}

// given reports whether a value is in what the model read before it wrote a message. An error that echoes it does not
// count, and of a path the last part is enough.
func (r Run) given(value string, message int) bool {
	value = strings.ToLower(cmp.Or(value[1+strings.LastIndexByte(value, '/'):], value))
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), value) }

	for {
		parent := r.Messages[message].Parent
		if parent == nil || *parent < 0 || *parent >= message {
			return holds(r.Tools)
		}

		message = *parent

		if m := &r.Messages[message]; m.Role != trajectory.Assistant && holds(m.Content) &&
			(m.Role != trajectory.Tool || !trajectory.SaysError(m.Content)) {
			return true
		}
	}
}

// doneBefore returns the step at which a call that is refused as a duplicate went through, or may have.
func (r Run) doneBefore(f *fault) (int, bool) {
	if !duplicate.MatchString(f.line) {
		return 0, false
	}

	made := callOf(f.Action)

	for i := range r.Actions {
		a := &r.Actions[i]
		if a.Step < f.steps[0] && a.Tool == f.Tool && (!a.Failed || a.Status == trajectory.Timeout) && callOf(a) == made {
			return a.Step, true
		}
	}

	return 0, false
}

// call is equal for actions that ask for the same thing.
type call struct {
	tool      string
	arguments uint64
}

func callOf(a *action.Action) call { return call{a.Tool, jsontext.Fingerprint(a.Arguments)} }

// breach says how a call goes against the definitions that the model had, if it does.
func (r Run) breach(a *action.Action) string {
	tools := r.Tools
	if a.Turn >= 0 && a.Turn < len(r.Messages) {
		tools = cmp.Or(r.Messages[a.Turn].Tools, tools)
	}

	definitions := gjson.Parse(tools).Array()
	if len(definitions) == 0 || a.Tool == "" || a.Turn < 0 {
		return ""
	}

	at := slices.IndexFunc(definitions, func(d gjson.Result) bool { return d.Get("function.name").Str == a.Tool })
	if at < 0 {
		// A provider's own tool has a type and no function.
		if slices.ContainsFunc(definitions, func(d gjson.Result) bool { return !d.Get("function").Exists() }) {
			return ""
		}

		return "No tool of that name was defined."
	}

	arguments := cmp.Or(strings.TrimSpace(a.Arguments), "{}")
	if !jsontext.Valid(arguments) {
		return "Its arguments are not JSON."
	}

	// A definition that cannot be read proves nothing, and neither do arguments that redaction has changed.
	schema, err := typed.Compile(definitions[at].Get("function.parameters").Raw)
	if err != nil || strings.Contains(arguments, "[REDACTED") {
		return ""
	}

	_, err = schema.Check(arguments)
	if mismatch, broken := errors.AsType[*typed.Mismatch](err); broken {
		return "Its arguments do not meet its definition: " + mismatch.ForModel + "."
	}

	return ""
}
