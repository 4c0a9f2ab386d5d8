package scan

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// strict finds mistakes that the parser lets pass and Bash does not.
func (s *shellCheck) strict(statement *syntax.Stmt) {
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		if len(command.Args) > 0 && command.Args[0].Pos() == statement.Pos() && among(command.Args[0].Lit(), "else in") {
			s.fail(shell, int(statement.Pos().Offset()), notBash)
		}
	case *syntax.Subshell, *syntax.Block, *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause:
		// After a redirection, a word such as "done" is no keyword.
		if n := len(statement.Redirs); n > 0 && s.mistake == nil {
			end := min(int(statement.Redirs[n-1].Word.End().Offset()), len(s.text))

			if rest := strings.TrimLeft(s.text[end:], " \t"); rest != "" && (isWordByte(rest[0]) || rest[0] == '}') {
				s.fail(shell, end, notBash)
			}
		}
	}
}

const notBash = "not valid Bash"
