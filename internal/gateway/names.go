package gateway

import (
	"regexp"
	"slices"
	"strings"
)

const (
	month = `(0[1-9]|1[0-2])`
	day   = `(0[1-9]|[12]\d|3[01])`
)

var (
	// stamps matches the dates and versions that providers add to a name. Other numbers are sizes or generations.
	stamps = regexp.MustCompile(`^([-_@:.](` + strings.Join([]string{
		`(20)?\d\d[-.]?` + month + `[-.]?` + day,
		`20\d\d[-.]?` + month,
		month + `-?` + day,
		`2\d` + month,
		month + `-20\d\d`,
		`0\d\d`,
		`v\d+([.:]\d+)*`,
		`\d+\.\d+\.\d+`,
	}, "|") + `)|@\d+)+(-preview)?$`)

	// generation matches a name with a version that follows no other stamp, and so may be what tells it from others.
	generation = regexp.MustCompile(`(\D|\D\d\d?)[-_@:.]v\d+`)

	latest = regexp.MustCompile(`[-@:]latest$`)
)

// Accepts reports whether a reply under that name comes from the role's model.
func (c Config) Accepts(name string) bool {
	same := func(asked string) bool { return sameModel(asked, name) }

	return same(c.Model) || slices.ContainsFunc(c.AnswersAs, same)
}

// sameModel reports whether two names differ only in case, and in a provider or a stamp that one of them leaves out.
// An answer may not leave out a generation that was asked for.
func sameModel(asked, answered string) bool {
	providerA, a := splitName(asked)
	providerB, b := splitName(answered)

	return (strings.HasSuffix(providerA, providerB) || strings.HasSuffix(providerB, providerA)) &&
		(a == b || isStamped(b, a) || isStamped(a, b) && generation.FindString(a) == generation.FindString(b))
}

// splitName returns a provider between slashes, which is one slash if there is none, and the rest.
func splitName(name string) (provider, model string) {
	name = "/" + latest.ReplaceAllString(strings.ToLower(strings.TrimSpace(name)), "")
	end := strings.LastIndexByte(name, '/') + 1

	return name[:end], name[end:]
}

func isStamped(name, bare string) bool {
	rest, found := strings.CutPrefix(name, bare)

	return found && stamps.MatchString(rest)
}
