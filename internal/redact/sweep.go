package redact

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// sweep is a search that the sieve cannot guide. It appends what it finds in s, a text without placeholders.
type sweep func(found []Finding, s string) []Finding

// sweep runs the sweeps over s[from:to]. They never see a placeholder, so none can match a part of one.
func (sc *scanner) sweep(s string, from, to int) {
	if len(sc.sweeps) == 0 {
		return
	}

	for from < to {
		start, end := nextPlaceholder(s[:to], from)
		first := len(sc.found)

		for _, search := range sc.sweeps {
			sc.found = search(sc.found, s[from:start])
		}

		for i := first; i < len(sc.found); i++ {
			sc.found[i].Start += from
			sc.found[i].End += from
		}

		from = end
	}
}

func (r *Redactor) addPattern(pattern string) error {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return err
	}

	re, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}

	if re.MatchString("") {
		return errors.New("the pattern matches empty text")
	}

	literal, group := requiredLiteral(tree), max(0, re.SubexpIndex("secret"))

	r.sweeps = append(r.sweeps, func(found []Finding, s string) []Finding {
		if !strings.Contains(s, literal) {
			return found
		}

		for _, match := range re.FindAllStringSubmatchIndex(s, -1) {
			if start, end := match[2*group], match[2*group+1]; start < end {
				found = append(found, Finding{Kind: custom, Start: start, End: end})
			}
		}

		return found
	})

	return nil
}

// requiredLiteral returns a text that every match of the expression holds. It may be empty.
func requiredLiteral(re *syntax.Regexp) string {
	longest := ""

	switch {
	case re.Op == syntax.OpLiteral && re.Flags&syntax.FoldCase == 0:
		// The replacement character also matches bytes that are not UTF-8.
		longest, _, _ = strings.Cut(string(re.Rune), "\uFFFD")
	case re.Op == syntax.OpConcat, re.Op == syntax.OpCapture, re.Op == syntax.OpPlus,
		re.Op == syntax.OpRepeat && re.Min > 0:
		for _, part := range re.Sub {
			if literal := requiredLiteral(part); len(literal) > len(longest) {
				longest = literal
			}
		}
	}

	return longest
}

func (r *Redactor) addPersonal(kind string) error {
	switch kind {
	case "email":
		r.sweeps = append(r.sweeps, findEmails)
	case "phone":
		r.sweeps = append(r.sweeps, findPhones)
	default:
		return fmt.Errorf(`%q is neither "email" nor "phone"`, kind)
	}

	return nil
}
