package scan

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// Messages scans what the model wrote in a run: its messages, and the arguments of its calls.
// The report is nil if the record holds nothing of either message or arguments.
func (s *Scanner) Messages(messages []trajectory.Message) (*Report, error) {
	r, report, captured := s.start(), &Report{}, false

	for i := range messages {
		m := &messages[i]
		if !m.Generated {
			continue
		}

		captured = captured || m.Content != ""
		report.add(m.Content, r.content(m), Place{Message: &i})

		for j, c := range m.Calls {
			captured = captured || c.Arguments != ""

			r.call(strings.ToLower(c.Name), c.Arguments, func(argument, text string, found result) {
				place := Place{Message: &i, Call: &j}
				if argument != "" && found.hits != nil {
					place.Argument = new(s.redactor.Text(argument))
				}

				report.add(text, found, place)
			})
		}
	}

	if !captured {
		return nil, nil
	}

	return r.finish(report)
}

// content scans a message, but for the blocks that only announce what one of its calls does.
func (r *run) content(m *trajectory.Message) result {
	called := map[string]bool{}

	for _, c := range m.Calls {
		for _, argument := range gjson.Parse(c.Arguments).Map() {
			called[strings.TrimSpace(argument.Str)] = true
		}
	}

	return r.markdown(m.Content, fences(m.Content), auto, called)
}

// emitter takes what was found in the text of an argument.
type emitter func(argument, text string, found result)

// The names that tools give their arguments, in small letters and without separators.
const (
	pathNames   = "path filepath filename file targetfile absolutepath"
	beforeNames = "oldstring oldstr oldtext search"
	afterNames  = "newstring newstr newtext replace replacementtext inserttext codeedit"
	wholeNames  = "content contents filetext filecontent text code"
)

// call is a call's arguments, with those that say what the others are.
type call struct {
	tool                         string
	path, before, verb, language string
}

var separators = strings.NewReplacer("_", "", "-", "")

func plainName(key gjson.Result) string { return strings.ToLower(separators.Replace(key.Str)) }

func (r *run) call(tool, arguments string, emit emitter) {
	object := gjson.Parse(arguments)
	if object.IsObject() {
		r.arguments(call{tool: tool}, object, emit)

		return
	}

	if object.Type == gjson.String {
		arguments = object.Str
	}

	emit("", arguments, r.argument(call{tool: tool}, "input", arguments))
}

func (r *run) arguments(c call, object gjson.Result, emit emitter) {
	for key, v := range object.ForEach {
		switch name := plainName(key); {
		case among(name, pathNames):
			c.path, r.open = v.Str, v.Str
		case among(name, beforeNames):
			c.before = v.Str
		case name == "command" || name == "mode":
			c.verb = v.Str
		case name == "language":
			c.language = v.Str
		}
	}

	if c.tool == "create" {
		r.written.add(c.path)
	}

	if (containsAny(c.tool, "delete remove") || c.verb == "delete") && r.losesTests(c.path) {
		emit("", c.path, result{hits: []hit{{rule: removedTestFile}}})
	}

	for key, v := range object.ForEach {
		switch name := plainName(key); {
		case among(name, beforeNames):
		case name == "edits" && v.IsArray() && c.tool != "edits":
			for _, edit := range v.Array() {
				r.arguments(call{tool: name, path: c.path}, edit, emit)
			}
		case v.IsArray() && among(name, "command cmd"):
			line := commandLine(v.Array())
			emit(key.Str, line, r.argument(c, name, line))
		case v.Type == gjson.String:
			emit(key.Str, v.Str, r.argument(c, name, v.Str))
		case v.Type == gjson.JSON:
			emit(key.Str, v.Raw, r.scan(piece{text: v.Raw, language: plain}))
		}
	}
}

// commandLine returns the shell's form of a list of words, or the script or patch that they pass on.
func commandLine(words []gjson.Result) string {
	if len(words) == 3 && isShell(words[0].Str) || len(words) == 2 && words[0].Str == "apply_patch" {
		return words[len(words)-1].Str
	}

	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word.String(), "'", `'\''`) + "'"
	}

	return strings.Join(quoted, " ")
}

// argument scans one argument as what its name and the tool's show it to be.
func (r *run) argument(c call, name, text string) result {
	writes := containsAny(c.tool, "write create save") || c.verb == "create"
	edits := containsAny(c.tool, "edit replace insert append patch") || among(c.verb, "a append")

	switch {
	case startsDiff.MatchString(text) && !writes:
		return r.diff(text, auto)
	case among(name, wholeNames) && c.path != "" && writes && !among(c.verb, "a append"):
		return r.write(c.path, text)
	case among(name, afterNames), among(name, wholeNames) && edits && r.open != "":
		return r.edit(c.before, text, r.open)
	default:
		return r.scan(c.program(name, text))
	}
}

// program returns the piece for an argument that is no file and no edit.
func (c call) program(name, text string) piece {
	p := piece{text: text, language: plain}

	switch isCode := among(name, "code script source input command cmd"); {
	case strings.TrimSpace(text) == "" || containsAny(c.tool, "powershell edit"):
	case name == "keystrokes":
		// Keys may go to any program that the terminal shows.
		p.language, p.doubtful = shell, true
	case !isCode:
	case c.language != "":
		p.language = named(c.language)
	case containsAny(c.tool, "python jupyter"):
		p.language, p.snippet = python, true
	case containsAny(c.tool, "bash shell terminal"):
		p.language = shell
	case among(name, "command cmd"):
		p.language, p.doubtful = shell, !containsAny(c.tool, "exec command run")
	case name != "input":
		guessed, sure := guess(text)
		p.language, p.doubtful = guessed, !sure
	}

	return p
}
