package action

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// Effect is what an action does to the world.
type Effect int

const (
	// Writes is for all that may change something, and so for whatever is not known.
	Writes Effect = iota

	// Reads only looks.
	Reads

	// Thinks is a note of the model's to itself.
	Thinks

	// Sleeps lets time pass.
	Sleeps

	// Ends hands in the result, or hands the task to a person.
	Ends
)

var (
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)

	// namedEffects is tried in order on a tool's name, in lower case with underscores.
	namedEffects = []struct {
		effect Effect
		name   *regexp.Regexp
	}{
		{Thinks, regexp.MustCompile(`^(think\w*|thought|reflect|reason|scratchpad|todo_?write|update_plan)$`)},
		{Sleeps, regexp.MustCompile(`^(sleep|wait|pause)$`)},
		{Ends, regexp.MustCompile(`^(finish|submit|done|give_up|final_\w+)$|(transfer|escalate|hand_?off)_to_(human|live)`)},
		{Writes, regexp.MustCompile(`(^|_)(create|update|delete|set|write|edit|replace|add|remove|send|cancel)(_|$)`)},
		{Reads, regexp.MustCompile(`(^|[_.])(get|read|list|ls|cat|view|show|open|search|find|grep|glob|look_?up|fetch|` +
			`retrieve|recall|describe|check|status|poll|calculate|calculator)(_|$)`)},
	}

	separators = regexp.MustCompile(`&&|\|\||[;|\n]`)
)

// Words returns a tool's name in lower case, with underscores between its words.
func Words(tool string) string {
	return strings.ToLower(strings.ReplaceAll(wordStart.ReplaceAllString(tool, "${1}_$2"), "-", "_"))
}

func (r *reader) effectOf(call *trajectory.ToolCall, command string) Effect {
	effect, known := r.effects[call.Name]
	if !known {
		effect = effectOfName(call.Name)
		r.effects[call.Name] = effect
	}

	if command != "" {
		effect = effectOfCommand(command)
	}

	switch {
	case call.SideEffect == nil || effect == Ends:
		return effect
	case *call.SideEffect:
		return Writes
	case effect == Writes:
		return Reads
	default:
		return effect
	}
}

func effectOfName(tool string) Effect {
	words := Words(tool)

	for _, named := range namedEffects {
		if named.name.MatchString(words) {
			return named.effect
		}
	}

	return Writes
}

func effectOfCommand(command string) Effect {
	command = strings.ReplaceAll(strings.ReplaceAll(command, "2>&1", ""), "2>/dev/null", "")
	if strings.Contains(command, ">") || strings.Contains(command, " -exec") || strings.Contains(command, " -delete") {
		return Writes
	}

	effect := Sleeps

	for _, part := range separators.Split(command, -1) {
		switch words := strings.Fields(part); {
		case len(words) == 0 || words[0] == "sleep":
		case words[0] == "submit":
			return Ends
		case onlyLooks(words):
			effect = Reads
		default:
			return Writes
		}
	}

	return effect
}

func onlyLooks(words []string) bool {
	switch words[0] {
	case "cat", "cd", "echo", "find", "grep", "head", "ls", "open", "ps", "pwd", "rg", "tail", "view", "wc", "which":
		return true
	case "git":
		return len(words) > 1 && slices.Contains([]string{"diff", "log", "show", "status"}, words[1])
	case "sed":
		return len(words) > 1 && words[1] == "-n"
	default:
		return false
	}
}

// Program returns the first word of the command, after any change of folder. It is empty without a command.
func (a *Action) Program() string {
	for _, part := range separators.Split(a.Command, 4) {
		if words := Invocation(part); len(words) > 0 && words[0] != "cd" {
			return words[0]
		}
	}

	return ""
}

// Invocation returns the words of one command from its program on, without sudo and the variables that are set for it.
func Invocation(command string) []string {
	words := strings.Fields(command)
	for len(words) > 0 && (strings.Contains(words[0], "=") || words[0] == "sudo") {
		words = words[1:]
	}

	return words
}

// commandOf returns the command line or the code in a call's arguments. A bare `code` may be an airport's.
func commandOf(call trajectory.Call) string {
	for _, key := range []string{"command", "cmd", "keystrokes", "code", "script"} {
		if !strings.Contains(call.Arguments, `"`+key+`"`) {
			continue
		}

		value := gjson.Get(call.Arguments, key)

		switch {
		case value.IsArray():
			return value.Get("@reverse.0").String() // as in ["bash", "-lc", "ls"]
		case key != "code" || strings.ContainsAny(value.Str, "(=\n"):
			return value.Str
		}
	}

	return ""
}

// closingBlock returns what is in the code fence that a text ends on, which is how agents without tools give commands.
func closingBlock(text string) string {
	text, fenced := strings.CutSuffix(strings.TrimSpace(text), "```")

	start := strings.LastIndex(text, "```")
	if !fenced || start < 0 {
		return ""
	}

	_, block, _ := strings.Cut(text[start:], "\n")

	return strings.TrimSpace(block)
}
