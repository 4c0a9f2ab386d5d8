package scan

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rowmill/rowmill/internal/redact"
)

// check applies the rules to one command.
func (s *shellCheck) check(words []word) {
	program, arguments := baseName(words[0].text), words[1:]

	if switchesOffTLS(program, words) {
		s.report(uncheckedTLS, words[0])
	}

	switch {
	case program == "eval":
		s.eval(words)
	case among(program, "source .") || reads(words) != plain:
		s.interpret(words)
	case isDatabase(program):
		if slices.ContainsFunc(arguments, func(w word) bool { return w.varies && literal(w.text).sql }) {
			s.report(sqlInjection, words[0])
		}
	case among(program, "rm unlink"):
		s.remove(arguments)
	case program == "git" && has(arguments, "rm") && !has(arguments, "--cached"):
		s.remove(arguments)
	case program == "find" && (has(arguments, "-delete") || has(arguments, "-exec") && has(arguments, "rm")):
		s.removeFound(arguments)
	case program == "mv" && len(arguments) > 1 && !inTests(arguments[len(arguments)-1].text):
		s.remove(arguments[:len(arguments)-1])
	case program == "sed" && slices.ContainsFunc(arguments, func(w word) bool { return deletesTest.MatchString(w.text) }):
		s.report(removedTest, words[0])
	}
}

// deletesTest matches a script of sed's that deletes from the first line of a test.
var deletesTest = regexp.MustCompile(`^/\W*(def test|func Test).*[/\d$] ?d$`)

// removeFound looks at the names that find deletes. The folders that it searches stay.
func (s *shellCheck) removeFound(arguments []word) {
	for i := 1; i < len(arguments); i++ {
		if arguments[i-1].text == "-name" {
			s.remove(arguments[i : i+1])
		}
	}
}

func (s *shellCheck) remove(paths []word) {
	for _, path := range paths {
		if s.run.losesTests(path.text) {
			s.report(removedTestFile, path)
		}
	}
}

func (s *shellCheck) eval(words []word) {
	if len(words) == 2 && words[1].output != nil && words[1].text == "$_" {
		if s.downloads(words[1].output) {
			s.report(remoteScript, words[0])

			return
		}

		// These print settings, and are meant to be used so.
		inner := s.command(words[1].output)
		if len(inner) > 0 && among(baseName(inner[0].text), "ssh-agent pyenv rbenv conda brew direnv opam dircolors") {
			return
		}
	}

	if varies(words[1:]) {
		s.report(dynamicCode, words[0])
	}
}

// interpret looks at the code that an interpreter is given in its arguments.
func (s *shellCheck) interpret(words []word) {
	in := reads(words)

	for i := 1; i < len(words); i++ {
		w, isCode := words[i], takesScript(words[i-1].text)

		switch {
		case !isCode && strings.HasPrefix(w.text, "-"):
			continue
		case w.output != nil && w.text == "$_" && s.downloads(w.output):
			s.report(remoteScript, words[0])
		case isCode && w.varies && in == shell:
			s.report(shellInjection, words[0])
		case isCode && w.varies && w.text == "$_":
			s.report(dynamicCode, words[0])
		case isCode:
			s.script(w, in)
		}

		return
	}
}

func (s *shellCheck) script(w word, in language) {
	from, to := int(w.Pos().Offset()), min(int(w.End().Offset()), len(s.text))
	if from >= to {
		return
	}

	s.embed(piece{text: w.text, language: in, doubtful: w.expands}, span{from + 1, to})

	// The word was spelled without redaction's marks, so they are counted here.
	if redact.Marked(s.text[from:to]) {
		s.hits = slices.DeleteFunc(s.hits, func(h hit) bool { return h.kind == Secret && h.at >= from && h.at < to })
		s.include(result{hits: s.run.secrets(s.text[from:to])}, from)
	}
}

// downloads reports whether a command, or the last of a pipeline, fetches from the network.
func (s *shellCheck) downloads(statement *syntax.Stmt) bool {
	if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok {
		statement = pipe.Y
	}

	words := s.command(statement)

	return len(words) > 0 && among(baseName(words[0].text), "curl wget")
}

var pythonProgram = regexp.MustCompile(`^python[\d.]*$`)

// reads returns the language of a command that is an interpreter.
func reads(words []word) language {
	switch program := baseName(words[0].text); {
	case isShell(program):
		return shell
	case pythonProgram.MatchString(program):
		return python
	default:
		return plain
	}
}

// runsInput reports whether a command runs what it reads as code.
func runsInput(words []word) bool {
	if len(words) == 0 || reads(words) == plain {
		return false
	}

	for _, w := range words[1:] {
		if w.text == "-" || w.text == "-s" {
			break
		}

		if !strings.HasPrefix(w.text, "-") {
			return false
		}
	}

	return true
}

func isDatabase(program string) bool { return among(program, "psql mysql mariadb sqlite3 duckdb") }

// insecureFlags matches curl's -k, alone or among flags that take no value.
var insecureFlags = regexp.MustCompile(`^-[sSLfvIiOgG#46]*k[a-zA-Z]*$`)

func switchesOffTLS(program string, words []word) bool {
	for i, w := range words {
		switch text := strings.ToLower(w.text); {
		case among(program, "echo printf grep rg sed"):
			return false
		case program == "curl" && (text == "--insecure" || insecureFlags.MatchString(w.text)),
			among(text, "--no-check-certificate --insecure-skip-tls-verify --insecure-skip-tls-verify=true"),
			among(text, "--no-verify-ssl --trusted-host") || strings.HasPrefix(text, "--trusted-host="),
			disablesTLS(text), i > 0 && text == "false" && disablesTLS(words[i-1].text+"=false"):
			return true
		}
	}

	return false
}

func disablesTLS(setting string) bool {
	return strings.Contains(setting, "=") && among(strings.ToLower(setting), `git_ssl_no_verify=1 git_ssl_no_verify=true
		node_tls_reject_unauthorized=0 pythonhttpsverify=0 http.sslverify=false strict-ssl=false --strict-ssl=false`)
}

func varies(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.varies })
}

func has(words []word, text string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.text == text })
}
