// Package arm gives one item to one version of an agent, and reads what it replies. The agent is a gateway's role with
// a prompt, a command or an HTTP endpoint. docs/arms.md states the protocol.
package arm

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/specs"
)

// Spec says how an arm is run. The zero value is an arm whose results are made elsewhere.
type Spec struct {
	Role        string     `spec:"role" doc:"The role in models that answers."`
	Prompt      string     `spec:"prompt" doc:"What the role is asked: a Jinja template over the item's columns."`
	PromptFile  string     `spec:"prompt_file" doc:"A file with the prompt."`
	System      string     `spec:"system" doc:"The system prompt, which is a template too."`
	SystemFile  string     `spec:"system_file" doc:"A file with the system prompt."`
	Temperature *float64   `spec:"temperature" min:"0" doc:"By default, the gateway's."`
	MaxTokens   int        `spec:"max_tokens" min:"1" doc:"The most tokens in a reply. By default, the gateway's limit."`
	Args        specs.JSON `spec:"request_args" doc:"Further fields of each request, such as top_p."`

	Command []string `spec:"command" doc:"The program and its arguments, as a list. No shell reads them."`
	Env     []string `spec:"env" pattern:"[A-Za-z_][A-Za-z0-9_]*" doc:"The names of further variables to pass on."`

	URL      string `spec:"url" doc:"The endpoint that each trial is posted to."`
	TokenEnv string `spec:"token_env" doc:"The environment variable that holds its bearer token."`

	Columns []string `spec:"columns" doc:"Columns of the item to send besides input and initial_state."`

	// Texts is left out of the JSON when empty, as the keys of stored trials are made of that.
	Texts map[string]string `spec:"texts" json:",omitempty" doc:"Files to send with each trial, by name."`

	Timeout     specs.Duration `spec:"timeout" doc:"How long one trial may take. By default, 10m."`
	Concurrency int            `spec:"concurrency" min:"1" max:"4096" doc:"The most trials at once. By default, 4."`
}

// The keys that give an arm its kind.
const (
	roleKey    = "role"
	commandKey = "command"
	urlKey     = "url"
)

// Runnable reports whether the arm says how it is run.
func (s *Spec) Runnable() bool {
	return len(s.kinds()) > 0
}

func (s *Spec) kinds() []string {
	return given(map[string]bool{roleKey: s.Role != "", commandKey: len(s.Command) > 0, urlKey: s.URL != ""})
}

func given(keys map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(keys)), func(key string) bool { return !keys[key] })
}

// Files returns the files that the arm is made of, as it writes them: its prompts and texts, and each word of its
// command that is the path of a file, such as a script. Relative paths start at dir.
func (s *Spec) Files(dir string) []string {
	files := slices.DeleteFunc([]string{s.PromptFile, s.SystemFile}, func(file string) bool { return file == "" })
	files = append(files, slices.Sorted(maps.Values(s.Texts))...)

	for at, word := range s.Command {
		if at == 0 && !strings.ContainsRune(word, filepath.Separator) {
			continue // PATH has it
		}

		if info, err := os.Stat(within(dir, word)); err == nil && info.Mode().IsRegular() {
			files = append(files, word)
		}
	}

	return files
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}

	return filepath.Join(dir, path)
}

// Mistake is what is wrong with one key of a [Spec].
type Mistake struct { //nolint:errname // named for what it is, like specs.Problem
	Key, Message string
}

func (m Mistake) Error() string { return m.Message }

// Check returns the mistakes that show without the items, the files or the machine. None quotes what may be a key.
func (s *Spec) Check(models map[string]specs.Model) []Mistake {
	mistakes := s.strayKeys()

	add := func(key, format string, args ...any) {
		mistakes = append(mistakes, Mistake{key, fmt.Sprintf(format, args...)})
	}

	if kinds := s.kinds(); len(kinds) > 1 {
		add(kinds[1], "an arm has one of `role`, `command` and `url`, not both `%s` and `%s`", kinds[0], kinds[1])
	}

	if s.Role != "" {
		s.checkRole(models, add)
	}

	if s.URL != "" {
		s.checkEndpoint(add)
	}

	for _, name := range s.Columns {
		if IsAnswerKey(name) {
			add("columns", "%s", withheld(name))
		}
	}

	return mistakes
}

// strayKeys finds the keys that belong to another kind of arm.
func (s *Spec) strayKeys() (mistakes []Mistake) {
	stray := func(belongs bool, needs string, keys map[string]bool) {
		for _, key := range given(keys) {
			if !belongs {
				mistakes = append(mistakes, Mistake{key, fmt.Sprintf("`%s` needs %s", key, needs)})
			}
		}
	}

	stray(s.Role != "", "`role`", map[string]bool{
		"prompt": s.Prompt != "", "prompt_file": s.PromptFile != "", "system": s.System != "",
		"system_file": s.SystemFile != "", "temperature": s.Temperature != nil, "max_tokens": s.MaxTokens != 0,
		"request_args": s.Args.Text != "",
	})
	stray(len(s.Command) > 0, "`command`", map[string]bool{"env": len(s.Env) > 0})
	stray(s.URL != "", "`url`", map[string]bool{"token_env": s.TokenEnv != ""})
	stray(len(s.Command) > 0 || s.URL != "", "`command` or `url`", map[string]bool{
		"columns": len(s.Columns) > 0, "texts": len(s.Texts) > 0,
	})

	return mistakes
}

func (s *Spec) checkRole(models map[string]specs.Model, add func(key, format string, args ...any)) {
	if _, found := models[s.Role]; !found {
		add(roleKey, "`models` has no role %q%s", s.Role, suggest.Hint(s.Role, slices.Sorted(maps.Keys(models))))
	}

	if (s.Prompt == "") == (s.PromptFile == "") {
		add(roleKey, "an arm with a `role` needs either `prompt` or `prompt_file`")
	}

	if s.System != "" && s.SystemFile != "" {
		add("system_file", "give either `system` or `system_file`")
	}

	if s.Args.Text != "" {
		if err := gateway.CheckArgs(s.Args.Text); err != nil {
			add("request_args", "`request_args`: %v", err)
		}
	}
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func (s *Spec) checkEndpoint(add func(key, format string, args ...any)) {
	redactor := redact.BuiltIn()

	switch address, err := url.Parse(s.URL); {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		add(urlKey, "`url` must start with http:// or https://, such as http://localhost:8000/run")
	case address.User != nil || redactor.Text(s.URL) != s.URL:
		add(urlKey, "`url` must hold no credentials; put the token into a variable, and name that in `token_env`")
	}

	if s.TokenEnv != "" && !variableName.MatchString(s.TokenEnv) {
		add("token_env", "`token_env` must be the name of an environment variable, such as AGENT_TOKEN, and not the token")
	}
}

// IsAnswerKey reports whether a column of the items says what a good reply is.
func IsAnswerKey(column string) bool {
	name := strings.ToLower(column)

	return strings.HasPrefix(name, "expected") || strings.HasPrefix(name, "reference") ||
		slices.Contains([]string{"rubric", "answer", "solution", "ground_truth"}, name)
}

func withheld(column string) string {
	return fmt.Sprintf("the column %q is part of the answer key, which no arm is given", column)
}
