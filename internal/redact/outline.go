package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Outline returns regular expressions for the plainest of the built-in rules: one for each prefix of a key, and one for
// a value under a secret's name. They are a yardstick for speed. They decode nothing, and judge no value.
func Outline() (patterns []string) {
	for _, sh := range shapes() {
		for prefix := range strings.FieldsSeq(sh.prefixes) {
			patterns = append(patterns, regexp.QuoteMeta(prefix)+sh.bodyPattern())
		}
	}

	var names []string

	for _, rule := range builtInNames() {
		if rule.proof != never {
			names = append(names, rule.last)
		}
	}

	slices.Sort(names)

	return append(patterns, `(?i:`+strings.Join(slices.Compact(names), "|")+`)\\?["']?\s*[:=]\s*\\?["']?[^\s"'\\]+`)
}

func (sh *shape) bodyPattern() string {
	var body strings.Builder

	for c := range 128 {
		if classes[c]&sh.body != 0 {
			fmt.Fprintf(&body, `\x%02x`, c)
		}
	}

	return fmt.Sprintf(`[%s]{%d,}`, body.String(), sh.min)
}
