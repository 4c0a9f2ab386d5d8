package card

import (
	"regexp"
	"strings"

	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/visible"
)

// cell is code for a table. Renderers disagree on how a bar is escaped there, so it is spelled by its number.
func cell(text string) string {
	return visible.Code(strings.ReplaceAll(text, "|", `\x7c`))
}

// censor keeps credentials, addresses and the folders of a machine out of a card, which is made to be passed on.
type censor struct {
	redactor *redact.Redactor
}

func newCensor() censor {
	redactor, _ := redact.New(redact.Rules{PII: []string{"email"}}) // these rules have no mistake

	return censor{redactor}
}

var (
	address = regexp.MustCompile(`\b([A-Za-z][\w+.-]*://)\S+`)

	// A relative path with one folder stays, as a model's name on the hub looks the same.
	foldersInText  = regexp.MustCompile("(^|[\\s\"'`(=])(?:[~.]*|[^\\s\"'`(=/:]+/[^\\s/]+)/(?:[^\\s/]+/)*([^\\s/])")
	foldersOfValue = regexp.MustCompile(`^(?:[~.]*|[A-Za-z]:)[/\\](?:.*[/\\])?([^/\\])`)
)

// value is text for the whole value of a name, which may be a secret's, or a path with spaces in it.
func (c censor) value(name, value string) string {
	return c.text(foldersOfValue.ReplaceAllString(c.redactor.Field(name, value), "…/$1"))
}

func (c censor) text(text string) string {
	text = address.ReplaceAllString(c.redactor.Text(text), "$1…")

	return foldersInText.ReplaceAllString(text, "$1…/$2")
}
