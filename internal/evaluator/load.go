package evaluator

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/gateway"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/suggest"
	"github.com/rowmill/rowmill/internal/textfile"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// What a file may leave out.
const (
	usualTimeout     = specs.Duration(30 * time.Second)
	usualConcurrency = 4
	usualMaxInput    = 256 << 10
	usualMaxTurns    = 8
)

// Load reads an evaluator and the files that it refers to. Mistakes in it come as [specs.Problems]. Those that depend
// on the rows, such as in an EXPR, are found when a step is planned.
func Load(file string) (*Evaluator, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}

	e, problems := decode(file, text)
	if len(problems) > 0 {
		return nil, problems.Err()
	}

	l := &loader{Evaluator: e}
	l.header()
	l.body()

	if len(l.problems) > 0 {
		return nil, l.problems.Err()
	}

	e.SHA256 = label.Hash(append([]string{e.document.SHA256}, l.contents...)...)

	return e, nil
}

// Path returns where a file is that the evaluator refers to.
func (e *Evaluator) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}

	return filepath.Join(filepath.Dir(e.File), name)
}

// The keys of each kind's file.
type (
	codeKeys struct {
		Header

		Checks []Check `spec:"checks,required" doc:"What a row must pass."`
	}

	llmKeys struct {
		Header
		Brief
		Judge
	}

	agentKeys struct {
		Header
		Brief
		Judge
		Tools
	}

	humanKeys struct {
		Header
		Brief
		Draw
	}
)

// decode reads a file twice, as its kind says which other keys it has.
func decode(file string, text []byte) (*Evaluator, specs.Problems) {
	e := &Evaluator{File: file}

	var problems specs.Problems
	if e.document, problems = specs.ParseDocument(file, text, "an evaluator", &e.Header); e.document == nil {
		return nil, problems
	}

	parse := func(kind string, keys any) { _, problems = specs.ParseDocument(file, text, kind, keys) }
	judge := Judge{MaxInput: usualMaxInput, Calibration: usualDemands()}

	switch e.Kind {
	case Code:
		var keys codeKeys

		parse("a code evaluator", &keys)
		e.Checks = keys.Checks
	case LLM:
		keys := llmKeys{Judge: judge}
		parse("an llm evaluator", &keys)
		e.Brief, e.Judge = keys.Brief, keys.Judge
	case Agent:
		keys := agentKeys{Judge: judge, Tools: Tools{MaxTurns: usualMaxTurns}}
		parse("an agent evaluator", &keys)
		e.Brief, e.Judge, e.Tools = keys.Brief, keys.Judge, keys.Tools
	case Human:
		keys := humanKeys{Draw: Draw{Rates: Rates{High: 1, Medium: 0.1, Low: 0.01, Unknown: 1}}}
		parse("a human evaluator", &keys)
		e.Brief, e.Draw = keys.Brief, keys.Draw
	default:
		// Without a kind, nothing can be said of the other keys.
		problems = specs.Problems{{Pos: e.Locate("kind"), Message: "an evaluator needs a `kind`: code, llm, agent or human"}}
	}

	return e, problems
}

// loader finds the mistakes that no single key shows, fills in defaults, and reads the files.
type loader struct {
	*Evaluator

	// contents are those of the files, in the order in which they were read.
	contents []string
	problems specs.Problems
}

func (l *loader) errorf(key, format string, args ...any) {
	l.problems.Addf(l.Locate(key), format, args...)
}

func (l *loader) header() {
	usual := Quality
	if l.Kind == Human {
		usual = Review
	} else if l.Kind == Code || l.Safety {
		usual = Rules
	}

	switch l.Layer = cmp.Or(l.Layer, usual); {
	case (l.Kind == Human) != (l.Layer == Review):
		l.errorf("layer", "the layer review is for human evaluators, and they have no other")
	case l.Safety && l.Layer != Rules:
		l.errorf("safety", "a safety rule must see every row, which the layer %s does not", l.Layer)
	}

	for i, kind := range l.AllowGaps {
		if known := trajectory.GapKinds(); !slices.Contains(known, kind) {
			l.errorf(fmt.Sprint("allow_gaps.", i), "no kind of gap %q%s", kind, suggest.Hint(kind, known))
		}
	}
}

func (l *loader) body() {
	for i := range l.Checks {
		l.check(&l.Checks[i], i)
	}

	if l.PromptFile != "" {
		if l.Prompt != "" {
			l.errorf("prompt_file", "give `prompt` or `prompt_file`, not both")
		}

		l.Prompt = l.text("prompt_file", l.PromptFile)
	}

	if l.Prompt = strings.TrimSpace(l.Prompt); l.RequestArgs.Given() {
		if err := gateway.CheckArgs(l.RequestArgs.Text); err != nil {
			l.errorf("request_args", "%v", err)
		}
	}

	for i := range l.Commands {
		key := fmt.Sprint("commands.", i)
		if len(l.Commands[i].Command) == 0 {
			l.errorf(key, "%q needs the key \"command\"", key)
		}

		l.program(&l.Commands[i].Program, key)
	}
}

func (l *loader) program(p *Program, key string) {
	if len(p.Command) == 0 {
		return
	}

	p.Timeout, p.Concurrency = cmp.Or(p.Timeout, usualTimeout), cmp.Or(p.Concurrency, usualConcurrency)

	// What is installed on a machine is no part of the evaluator.
	for i, word := range p.Command {
		own := i == 0 && strings.Contains(word, "/") && !filepath.IsAbs(word) || isScript(word)

		if info, err := os.Stat(l.Path(word)); own && err == nil && info.Mode().IsRegular() {
			l.bytes(key+".command", word)
		}
	}

	for i, name := range p.Files {
		l.bytes(fmt.Sprint(key, ".files.", i), name)
	}
}

// bytes adds a file to the hash: as it is, but for the line ends of a text, which differ from checkout to checkout.
func (l *loader) bytes(key, name string) {
	content, err := os.ReadFile(l.Path(name))
	if err != nil {
		l.errorf(key, "%v", err)
	}

	if !bytes.ContainsRune(content, 0) {
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}

	l.contents = append(l.contents, string(content))
}

// text returns a text file, and adds it to the hash without what differs from editor to editor.
func (l *loader) text(key, name string) string {
	content, err := textfile.Read(l.Path(name))
	text := strings.TrimSpace(strings.ReplaceAll(string(content), "\r\n", "\n"))

	if err != nil {
		l.errorf(key, "%v", err)
	} else if text == "" {
		l.errorf(key, "%s is empty", name)
	}

	l.contents = append(l.contents, text)

	return text
}
