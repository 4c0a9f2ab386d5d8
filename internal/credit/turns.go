package credit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/counted"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Observation returns a hash of what a generated message answers: all that stands between it and the model's message
// before it in its context. Ids of calls do not count. The messages must be a tree.
func Observation(messages []trajectory.Message, position int) uint64 {
	var seen []byte

	for at := messages[position].Parent; at != nil && !messages[*at].Generated; at = messages[*at].Parent {
		m := &messages[*at]
		seen = counted.Append(counted.Append(seen, m.Role), m.Content)

		for _, call := range m.Calls {
			seen = counted.Append(counted.Append(seen, call.Name), call.Arguments)
		}

		for _, media := range m.Media {
			seen = counted.Append(seen, cmp.Or(media.SHA256, media.URI))
		}
	}

	return xxh3.Hash(seen)
}

// ShellTools returns the usual names of tools that run a shell command.
func ShellTools() []string {
	return strings.Fields("bash sh shell terminal execute_bash bash_command shell_command run_shell_command " +
		"run_terminal_cmd run_command exec_command local_shell")
}

// Signature returns hashed tokens that stand for what a message does, and whether that includes a shell command.
func Signature(m *trajectory.Message, shellTools []string) (hashes []uint64, shell bool) {
	tokens, shell := tokensOf(m, shellTools)
	for _, token := range tokens {
		hashes = append(hashes, xxh3.HashString(token))
	}

	return hashes, shell
}

func tokensOf(m *trajectory.Message, shellTools []string) (tokens []string, shell bool) {
	if len(m.Calls) == 0 {
		if script, ok := fencedScript(m.Content); ok {
			return scriptTokens(script), true
		}

		return []string{"reply"}, false
	}

	for _, call := range m.Calls {
		var arguments map[string]any

		decoder := json.NewDecoder(strings.NewReader(call.Arguments))
		decoder.UseNumber()

		if decoder.Decode(&arguments) != nil {
			tokens = append(tokens, verb(call.Name), argument(call.Arguments))

			continue
		}

		command := commandTokens(call.Name, arguments, shellTools)
		if shell = shell || command != nil; command == nil {
			command = appendValue([]string{verb(call.Name)}, "", arguments)
		}

		tokens = append(tokens, command...)
	}

	return tokens, shell
}

// commandTokens returns the tokens of the command in a call, or nil if it has none.
func commandTokens(tool string, arguments map[string]any, shellTools []string) []string {
	if !slices.ContainsFunc(shellTools, func(name string) bool { return strings.EqualFold(name, tool) }) {
		return nil
	}

	for _, key := range []string{"command", "cmd", "keystrokes", "script"} {
		switch command := arguments[key].(type) {
		case string:
			return scriptTokens(command)
		case []any:
			return vectorTokens(command)
		}
	}

	return nil
}

// vectorTokens reads a program and its arguments. Where that is a shell with a script, it reads the script.
func vectorTokens(vector []any) []string {
	words := make([]string, len(vector))
	for i, word := range vector {
		words[i], _ = word.(string)
	}

	if len(words) == 3 && strings.HasSuffix(words[0], "sh") && (words[1] == "-c" || words[1] == "-lc") {
		return scriptTokens(words[2])
	}

	return wordTokens(words)
}

// appendValue appends an argument for each scalar in a JSON value, in the order of the keys.
func appendValue(tokens []string, key string, value any) []string {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			tokens = appendValue(tokens, key, value[key])
		}
	case []any:
		for _, item := range value {
			tokens = appendValue(tokens, key, item)
		}
	case nil:
	default:
		tokens = append(tokens, argument(fmt.Sprint(key, "=", value)))
	}

	return tokens
}

// fencedScript returns the last code block that names a shell or no language, as agents without tools write commands.
func fencedScript(text string) (script string, found bool) {
	opened, at, shell := -1, 0, false

	for line := range strings.Lines(text) {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")

		switch {
		case fence && opened < 0:
			opened, shell = at+len(line), namesShell(language)
		case fence && language == "":
			if shell {
				script, found = text[opened:at], true
			}

			opened = -1
		}

		at += len(line)
	}

	return script, found
}

// namesShell reports whether a code block's language is a shell, none, or the word that mini-swe-agent asks for.
func namesShell(language string) bool {
	return slices.Contains([]string{"", "sh", "bash", "shell", "mswea_bash_command"}, strings.ToLower(language))
}
