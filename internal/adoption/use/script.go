package use

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/rowmill/rowmill/internal/action"
	"github.com/rowmill/rowmill/internal/asset"
)

// longestScript, in bytes, bounds the depth of the parser's recursion.
const longestScript = 64 << 10

// scriptRun wants a script's file to be run, or else its commands in order: those that it runs whatever happens.
func scriptRun(script *asset.Asset) deed {
	wanted := slices.DeleteFunc(commands(script.Content, false), func(words []string) bool {
		return words[0] == "set" || words[0] == "cd" || words[0] == "exit"
	})

	return func(actions []action.Action) bool {
		var ran [][]string

		for _, a := range actions {
			if runsFile(script, &a) {
				return true
			}

			ran = append(ran, commandsIn(a.Command)...)
		}

		return len(wanted) > 0 && inOrder(wanted, ran, fits)
	}
}

// fits reports whether a command has a template's program, and in order the words of it that hold no variable.
func fits(template, words []string) bool {
	fixed := slices.DeleteFunc(slices.Clone(template[1:]), func(word string) bool { return word == "" })

	return path.Base(template[0]) == path.Base(words[0]) &&
		inOrder(fixed, words[1:], func(a, b string) bool { return a == b })
}

// runsFile reports whether an action runs a script by the name that `asset pull` gives it.
func runsFile(script *asset.Asset, a *action.Action) bool {
	if script.Kind != asset.Script || !strings.Contains(a.Command, script.File()) {
		return false
	}

	return slices.ContainsFunc(commandsIn(a.Command), func(words []string) bool {
		if len(words) > 1 && slices.Contains([]string{"bash", "sh", "source", "."}, path.Base(words[0])) {
			words = words[1:]
		}

		return path.Base(words[0]) == script.File()
	})
}

func commandsIn(line string) [][]string { return commands(line, true) }

// commands returns the words of a script's simple commands, without their quotes. A word with a variable is empty.
func commands(script string, conditional bool) (all [][]string) {
	if script == "" || len(script) > longestScript {
		return nil
	}

	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}

	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause, *syntax.ForClause, *syntax.FuncDecl:
			return conditional
		case *syntax.CallExpr:
			var words []string
			for _, word := range node.Args {
				words = append(words, literal(word.Parts))
			}

			if len(words) > 1 && words[0] == "sudo" {
				words = words[1:]
			}

			if len(words) > 0 && words[0] != "" {
				all = append(all, words)
			}
		}

		return true
	})

	return all
}

func literal(parts []syntax.WordPart) (text string) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			inner := literal(part.Parts)
			if inner == "" && len(part.Parts) > 0 {
				return ""
			}

			text += inner
		default:
			return ""
		}
	}

	return text
}
