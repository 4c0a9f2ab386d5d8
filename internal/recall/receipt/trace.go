package receipt

import (
	"crypto/rand"
	"regexp"
	"strings"
)

// Tool is the name of the MCP tool. Its reply is the JSON of the advice with a "request_id", and it has each asset's
// "asset_id" and "content_sha256". The text of an error has the request's id too.
const Tool = "recall"

var (
	toolName  = regexp.MustCompile(`^(?:.*[_./:-])?` + Tool + `$`)
	requestID = regexp.MustCompile(`\brecall-[a-z2-7]{26}\b`)
)

// IsTool reports whether a name in a trace may be the tool's. Clients put the server's name before it, as in
// mcp__rowmill__recall.
func IsTool(name string) bool { return toolName.MatchString(name) }

// NewID returns the id of a new request.
func NewID() string { return "recall-" + strings.ToLower(rand.Text()[:26]) }

// IDIn returns the request's id in the text of a reply, however a client has wrapped that. It may have none.
func IDIn(reply string) string { return requestID.FindString(reply) }
