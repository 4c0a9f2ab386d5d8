// Package asset is the record of a candidate: something that recurs in trajectories, written down so that an agent
// can use it once a person has adopted it.
package asset

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Kind says what sort of thing an asset is, and so how its content is written.
type Kind string

// The kinds of asset.
const (
	// Note says, in Markdown, what got past a fault that several tasks ran into.
	Note Kind = "note"

	// Skill is a SKILL.md about a check that passing runs make and failing runs skip.
	Skill Kind = "skill"

	// SQL is a query with parameters in place of the literals that vary.
	SQL Kind = "sql"

	// Script is a chain of shell commands with parameters in place of the arguments that vary.
	Script Kind = "script"

	// Workflow is a fixed sequence of tools, in YAML.
	Workflow Kind = "workflow"
)

// Kinds lists every kind.
func Kinds() []Kind { return []Kind{Note, Skill, SQL, Script, Workflow} }

// Asset is one candidate.
type Asset struct {
	// ID stays the same for the same tenant, kind and pattern, whatever runs it is found in. The content may not.
	ID   string
	Kind Kind

	// Tenant is empty for runs that name none. Those are a tenant of their own.
	Tenant string

	// Name has at most 64 lower-case letters, digits and hyphens, and Description is one line.
	Name, Description string

	// Content is what an agent is given. It holds no counts, so more runs of the same sort leave it as it is.
	Content string

	// Pattern is what recurs, in a form that only the miner reads.
	Pattern string

	// Tools names those involved, in the order of their use. A workflow may name one more than once.
	Tools []string

	// Trajectories and Tasks hold the ids of all that are behind it, sorted.
	Trajectories, Tasks []string

	// Successes and Failures count the trajectories whose outcome is verified.
	Successes, Failures int64

	// Evidence is a JSON object of the counts that only its kind has.
	Evidence string
}

// IDOf returns the id of a tenant's pattern, such as "skill-3f9a0c1e5b7d2a64".
func IDOf(tenant string, kind Kind, pattern string) string {
	return string(kind) + "-" + Digest(fmt.Sprintf("%q %s %s", tenant, kind, pattern))[:16]
}

// Digest returns the SHA-256 of a content, in hex.
func Digest(content string) string {
	sum := sha256.Sum256([]byte(content))

	return hex.EncodeToString(sum[:])
}

// SHA256 returns the digest of the content as it is, whatever the row's column says.
func (a *Asset) SHA256() string { return Digest(a.Content) }
