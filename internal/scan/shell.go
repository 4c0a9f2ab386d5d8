package scan

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxFrames bounds the recursion of the shell parser and of a walk of its tree, which have no limit of their own.
const maxFrames = 5000

// shallowReader fails once it is called from too deep a stack. An overflow could not be recovered from.
type shallowReader struct {
	io.Reader

	// base is the depth at which parsing began. Without it, the verdict would depend on the caller.
	base int
}

func (r shallowReader) Read(p []byte) (int, error) {
	if runtime.Callers(r.base+maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("nested too deeply")
	}

	return r.Reader.Read(p)
}

type shellCheck struct {
	analysis

	run *run

	// text has its redaction marks, which the parser was spared.
	text     string
	fragment bool

	// fixed holds the variables that only constants were assigned to.
	fixed map[string]bool
	depth int
}

func (r *run) analyseShell(p piece) analysis {
	s := &shellCheck{run: r, text: p.text, fragment: p.fragment, fixed: map[string]bool{}}

	text := withoutMarks(p.text)

	file, err := parseShell(text)
	if err != nil {
		at := min(placeOf(err), len(text))
		s.fail(shell, at, notBash)

		// Failing that, what comes before the mistake has run by then.
		const missingTokens = 8

		if file, err = parseShell(text, syntax.RecoverErrors(missingTokens)); err != nil {
			file, err = parseShell(text[:strings.LastIndexByte(text[:at], '\n')+1], syntax.RecoverErrors(missingTokens))
		}
	}

	if err == nil {
		s.code = len(file.Stmts) > 0
		syntax.Walk(file, s.visit)
	}

	return s.analysis
}

func parseShell(text string, options ...syntax.ParserOption) (file *syntax.File, err error) {
	// The parser panics on some broken scripts.
	defer func() {
		if recover() != nil {
			file, err = nil, errors.New("the parser gave up")
		}
	}()

	var frames [256]uintptr

	return syntax.NewParser(options...).Parse(shallowReader{strings.NewReader(text), runtime.Callers(0, frames[:])}, "")
}

func placeOf(err error) int {
	if mistake, ok := errors.AsType[syntax.LangError](err); ok {
		return int(mistake.Pos.Offset())
	}

	mistake, _ := errors.AsType[syntax.ParseError](err)

	return int(mistake.Pos.Offset())
}

func (s *shellCheck) report(broken rule, at syntax.Node) { s.flag(broken, int(at.Pos().Offset())) }

func (s *shellCheck) visit(node syntax.Node) bool {
	if node == nil {
		s.depth--

		return true
	}

	if s.depth >= maxFrames {
		s.run.tooLarge = true

		return false
	}

	s.depth++
	s.inspect(node)

	return true
}

func (s *shellCheck) inspect(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Assign:
		if n.Name != nil && n.Value != nil {
			w := s.word(n.Value)
			fixed, seen := s.fixed[n.Name.Value]
			s.fixed[n.Name.Value] = !w.varies && (fixed || !seen)

			if disablesTLS(n.Name.Value + "=" + w.text) {
				s.report(uncheckedTLS, n)
			}
		}
	case *syntax.WordIter:
		s.fixed[n.Name.Value] = len(n.Items) > 0 && !varies(s.all(n.Items))
	case *syntax.BinaryCmd:
		if n.Op == syntax.Pipe && s.downloads(n.X) && runsInput(s.command(n.Y)) {
			s.report(remoteScript, n.Y)
		}
	case *syntax.Stmt:
		s.strict(n)

		words := s.command(n)
		s.redirects(words, n)

		if len(words) > 0 {
			s.check(words)
		}
	}
}

// word is a shell word without its quotes. An expansion in it stands as "$_".
type word struct {
	*syntax.Word

	text string

	// expands says that it has an expansion, and varies that the value of one is not known to be constant.
	expands, varies bool

	// output is the last command whose output is part of it.
	output *syntax.Stmt
}

func (s *shellCheck) word(of *syntax.Word) word {
	w := word{Word: of}

	var text strings.Builder

	s.spell(&w, &text, of.Parts, unquoted)
	w.text = text.String()

	return w
}

var unquoted = strings.NewReplacer(`\\`, `\`, `\`, "")

var inDoubleQuotes = strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, "$", "\\`", "`")

func (s *shellCheck) spell(w *word, text *strings.Builder, parts []syntax.WordPart, escapes *strings.Replacer) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(escapes.Replace(part.Value))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
			w.expands = w.expands || part.Dollar
		case *syntax.DblQuoted:
			s.spell(w, text, part.Parts, inDoubleQuotes)
		default:
			text.WriteString("$_")
			s.expansion(w, part)
		}
	}
}

func (s *shellCheck) expansion(w *word, part syntax.WordPart) {
	w.expands = true

	var statements []*syntax.Stmt

	switch part := part.(type) {
	case *syntax.ParamExp:
		w.varies = w.varies || part.Param == nil || !s.fixed[part.Param.Value]
	case *syntax.CmdSubst:
		statements = part.Stmts
	case *syntax.ProcSubst:
		statements = part.Stmts
	}

	if len(statements) > 0 {
		w.varies, w.output = true, statements[len(statements)-1]
	}
}

func (s *shellCheck) all(of []*syntax.Word) []word {
	words := make([]word, len(of))
	for i, each := range of {
		words[i] = s.word(each)
	}

	return words
}

// command returns the words of a simple command, from the program that does the work.
func (s *shellCheck) command(statement *syntax.Stmt) []word {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok {
		return nil
	}

	words, wrapped := s.all(call.Args), false

	for ; len(words) > 0; words = words[1:] {
		text := words[0].text
		isOption := strings.Contains(text, "=") || text != "" && (text[0] == '-' || isDigit(text[0]))

		if among(text, "sudo env command exec nohup timeout xargs $") {
			wrapped = true
		} else if !wrapped || !isOption || disablesTLS(text) {
			break
		}
	}

	return words
}

// redirects scans here-documents as what they are written to, and notes the files that are written.
func (s *shellCheck) redirects(words []word, statement *syntax.Stmt) {
	var (
		all     = statement.Redirs
		target  string
		appends bool
	)

	if len(words) > 1 && words[0].text == "tee" {
		target, appends = words[len(words)-1].text, words[1].text == "-a"
	}

	for _, r := range all {
		if (r.Op == syntax.RdrOut || r.Op == syntax.AppOut) && r.N == nil && r.Word != nil && target == "" {
			target, appends = s.word(r.Word).text, r.Op == syntax.AppOut
		}
	}

	if target != "" && !appends {
		if (statement.Cmd == nil || printsNothing(words)) && s.run.losesTests(target) {
			s.report(removedTestFile, statement)
		}

		s.run.written.add(target)
	}

	for _, r := range all {
		if r.Hdoc != nil && len(words) > 0 {
			s.hereDocument(words, r, target, appends)
		}
	}
}

// printsNothing reports whether a command is one that people use to empty a file.
func printsNothing(words []word) bool {
	prints := func(w word) bool { return w.text != "" && w.text != "-n" }

	return len(words) > 0 && among(words[0].text, ": true echo printf") && !slices.ContainsFunc(words[1:], prints)
}

func (s *shellCheck) hereDocument(words []word, r *syntax.Redirect, target string, appends bool) {
	from, to := int(r.Hdoc.Pos().Offset()), min(int(r.Hdoc.End().Offset()), len(s.text))
	if from >= to {
		return
	}

	// The parser's span takes in the closing word.
	body := s.text[from:to]
	if end := strings.LastIndexByte(body, '\n') + 1; strings.TrimSpace(body[end:]) == s.word(r.Word).text {
		body = body[:end]
	}

	// Unless its delimiter is quoted, the shell changes the text before anything reads it.
	changes := r.Word.Lit() != "" && strings.ContainsAny(body, "$`\\") || r.Op == syntax.DashHdoc
	p := piece{text: body, language: plain}

	switch program := baseName(words[0].text); {
	case startsDiff.MatchString(body):
		p.language = patch
	case runsInput(words):
		p.language = reads(words)
	case among(program, "cat tee") && target != "":
		p = fileOf(target, body)
		p.file, p.fragment = !appends, appends
	case isDatabase(program) && s.word(r.Hdoc).varies && literal(body).sql:
		s.report(sqlInjection, words[0])
	}

	p.doubtful = changes
	s.embed(p, span{from, from + len(body)})
}

// embed scans a piece that lies inside the script.
func (s *shellCheck) embed(p piece, place span) {
	p.fragment = p.fragment || s.fragment

	found := s.run.scan(p)
	s.include(found, place.from)
	s.inner = append(s.inner, place)
}
