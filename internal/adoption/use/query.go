package use

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/action"
)

// sqlValue is a literal, or a parameter as any driver writes one.
const sqlValue = `(?:(?:(?:date|time|timestamp)\s*)?'(?:[^']|'')*'|-?\s*[\d.]+|true|false|[:@$]\w+|\?|%s|%\(\w+\)s)`

var (
	sqlComment = regexp.MustCompile(`(?m)(^|\s)--[^\n]*|/\*(?s:.*?)\*/`)

	// templatePiece has a group for a parameter in a cast, and one for any other.
	templatePiece = regexp.MustCompile(
		`'(?:[^']|'')*'|::|(?i:(CAST\(:\w+ AS \w+\)))|(:\w+|\$\d+|\?)|[\pL\d_]+|\S`)
)

// queryRun wants a template's whole query in an argument, whatever its case and spacing, with values or parameters in
// the places of its parameters.
func queryRun(template string) (deed, error) {
	var pieces []string

	text := strings.TrimRight(sqlComment.ReplaceAllString(template, " "), "; \t\r\n")

	for _, piece := range templatePiece.FindAllStringSubmatch(text, -1) {
		switch {
		case piece[1] != "":
			pieces = append(pieces, `(?:`+sqlValue+`|cast\s*\(\s*`+sqlValue+`\s*as\s+\w+\s*\))`)
		case piece[2] != "":
			pieces = append(pieces, sqlValue+`(?:\s*,\s*`+sqlValue+`)*`)
		default:
			pieces = append(pieces, regexp.QuoteMeta(piece[0]))
		}
	}

	query, err := regexp.Compile(`(?i)` + strings.Join(pieces, `\s*`) + `\s*(?:[;"]|'?$)`)
	if err != nil || len(pieces) == 0 {
		return nil, errors.New("the template is no query that could be looked for in a trace")
	}

	return func(actions []action.Action) bool {
		return slices.ContainsFunc(actions, func(a action.Action) bool {
			return !a.Talks() && slices.ContainsFunc(textsIn(a.Arguments), func(text string) bool {
				return query.MatchString(sqlComment.ReplaceAllString(text, " "))
			})
		})
	}, nil
}
