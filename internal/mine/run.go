package mine

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/visible"
)

// Miner looks at runs. It is safe for many goroutines.
type Miner struct {
	kinds    []asset.Kind
	redactor *redact.Redactor
}

// New returns a miner of some kinds of candidate.
func New(kinds []asset.Kind) (*Miner, error) {
	redactor, err := redact.New(redact.Rules{PII: []string{"email", "phone"}})

	return &Miner{kinds: slices.Compact(slices.Sorted(slices.Values(kinds))), redactor: redactor}, err
}

// move is a call without its values: the tool and, where that runs commands or queries, what it ran.
type move struct {
	Tool    string `json:"tool,omitempty"`
	Program string `json:"program,omitempty"`
}

func (m move) String() string { return strings.TrimSpace(m.Tool + " " + m.Program) }

// short is enough for a name.
func (m move) short() string { return cmp.Or(m.Program, m.Tool) }

func (m move) markdown() string {
	if m.Tool != "" && m.Program != "" {
		return visible.Code(m.Program) + " (in " + visible.Code(m.Tool) + ")"
	}

	return visible.Code(m.String())
}

// call is an action that does or reads something.
type call struct {
	*action.Action
	move move

	// query is the SQL that it ran, if any.
	query string

	// checks says that it only looks or tests, and afterUser that the user has answered since the call before.
	checks, afterUser bool
}

// run is a trajectory as it is mined.
type run struct {
	*Miner

	// lanes holds the calls of each line of work, in order.
	lanes [][]call

	// said holds the user's words, where nothing else tells one user from another.
	said map[string]bool

	// cut says that some steps were not looked at.
	cut bool
}

var (
	tests = regexp.MustCompile(`(^|[ _.])(py)?(tests?|unittest|lint|vet|verify|validate|mypy|tsc|jest|dry_run)($|[ _.])`)

	subcommand  = regexp.MustCompile(`^[a-z][a-z_-]*$`)
	programName = regexp.MustCompile(`^[\w.+-]{1,40}$`)
	homeFolder  = regexp.MustCompile(`(?i)[/\\](home|users)[/\\]\w`)
)

func (m *Miner) read(t *trajectory.Trajectory) *run {
	r, actions, spoke := &run{Miner: m, said: map[string]bool{}}, action.Of(t), map[int]bool{}

	for i := range actions {
		a := &actions[i]

		if a.Talks() {
			spoke[a.Lane] = true
		} else if a.Effect != action.Thinks && a.Effect != action.Sleeps {
			for len(r.lanes) <= a.Lane {
				r.lanes = append(r.lanes, nil)
			}

			r.lanes[a.Lane] = append(r.lanes[a.Lane], m.callOf(a, spoke[a.Lane]))
			spoke[a.Lane] = false
		}
	}

	for i := range t.Messages {
		if t.UserID == "" && t.Messages[i].Role == trajectory.User {
			for _, word := range wordsOf(t.Messages[i].Content) {
				r.said[word] = true
			}
		}
	}

	return r
}

func (m *Miner) callOf(a *action.Action, afterUser bool) call {
	c := call{Action: a, move: move{Tool: a.Tool}, afterUser: afterUser, checks: a.Effect == action.Reads}

	if c.query = queryOf(a); c.query != "" {
		c.move.Program = verbOf(c.query)
		c.checks = c.move.Program == "SELECT" || c.move.Program == "WITH" && !changesRows.MatchString(c.query)

		return c
	}

	if c.runsShell() {
		c.move.Program = m.redactor.Text(programOf(a.Command))
	}

	name := action.Words(c.move.short())
	c.checks = c.checks || tests.MatchString(name) && (c.move.Program != "" || !writesTests.MatchString(name))

	return c
}

var writesTests = regexp.MustCompile(`(^|_)(create|update|delete|write|edit|add|remove|skip)_`)

// runsShell reports whether the call has a command line, and not code in some other language.
func (c *call) runsShell() bool {
	return c.Command != "" && (c.Tool == "" || gjson.Get(c.Arguments, "code").Str != c.Command)
}

// programOf returns what a command line runs first, such as "git diff", after any change of folder and variables.
func programOf(command string) string {
	const enough = 1024

	parts := strings.FieldsFuncSeq(command[:min(len(command), enough)], func(r rune) bool {
		return strings.ContainsRune("&|;\n", r)
	})

	for part := range parts {
		words := action.Invocation(part)
		if len(words) == 0 || words[0] == "cd" || words[0][0] == '#' {
			continue
		}

		if words[0] = path.Base(words[0]); !programName.MatchString(words[0]) {
			return ""
		}

		return strings.Join(words[:verbs(words)], " ")
	}

	return ""
}

// verbs returns how many of a command's first words say what it does, and not what to.
func verbs(words []string) int {
	switch path.Base(words[0]) {
	case "python", "python3":
		if len(words) > 2 && words[1] == "-m" && subcommand.MatchString(words[2]) {
			return 3
		}
	case "apt", "apt-get", "cargo", "conda", "docker", "dotnet", "gh", "git", "go", "helm", "kubectl", "make", "mvn",
		"npm", "npx", "pip", "pip3", "pnpm", "poetry", "systemctl", "terraform", "uv", "yarn":
		if len(words) > 1 && subcommand.MatchString(words[1]) {
			return 2
		}
	}

	return 1
}

// private returns where a text has credentials or ways to reach a person, or had them before it was redacted.
func (r *run) private(text string) spans {
	return append(r.secrets(text), marks(text)...)
}

func (r *run) secrets(text string) spans { return r.redactor.Find(text) }
func marks(text string) spans            { return redact.Marks(text) }

type spans []redact.Finding

func (all spans) overlap(start, end int) bool {
	return slices.ContainsFunc(all, func(f redact.Finding) bool { return f.Start < end && start < f.End })
}

// personal reports whether a value may be one person's, however often it recurs.
func (r *run) personal(value string) bool {
	words := wordsOf(value)

	return homeFolder.MatchString(value) ||
		len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !r.said[word] })
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
}

// leaves calls visit with the path and the text of the strings and numbers in a JSON value, up to a bound. In a path,
// * stands for any item of a list, and for a key that looks like data.
func leaves(value gjson.Result, visit func(path, text string)) {
	const mostLeaves, mostDepth = 2000, 6

	var walk func(value gjson.Result, path []string)

	seen := 0
	walk = func(value gjson.Result, path []string) {
		switch seen++; {
		case value.Type == gjson.String || value.Type == gjson.Number:
			visit(strings.Join(path, "."), value.String())
		case value.Type == gjson.JSON && len(path) < mostDepth:
			value.ForEach(func(key, item gjson.Result) bool {
				if !fieldName.MatchString(key.Str) {
					key.Str = "*"
				}

				walk(item, append(path, key.Str))

				return seen < mostLeaves
			})
		}
	}

	walk(value, nil)
}

var fieldName = regexp.MustCompile(`^[\pL_][\pL_-]{0,40}\d?$`)

// parsed returns a text's JSON object or list, or else nothing.
func parsed(text string) gjson.Result {
	if value := gjson.Parse(text); value.Type == gjson.JSON && jsontext.Valid(text) {
		return value
	}

	return gjson.Result{}
}
