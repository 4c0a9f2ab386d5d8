package redact

import "strings"

func findEmails(found []Finding, s string) []Finding {
	for at := 0; ; at++ {
		next := strings.IndexByte(s[at:], '@')
		if next < 0 {
			return found
		}

		at += next

		start := at
		for ((urlSafe|dot).at(s, start-1) || byteAt(s, start-1) == '+') && !followsEscape(s, start) {
			start--
		}

		start = (dot | hyphen).skip(s, start)
		domain := strings.TrimRight(s[at+1:(alnum|hyphen|dot).skip(s, at+1)], ".-")
		end := at + 1 + len(domain)

		// git@host:path and scheme://user@host are no mailboxes.
		if start < at && isMailDomain(domain) && s[start:at] != "git" && !strings.HasSuffix(s[:start], "://") {
			found = append(found, Finding{Kind: "email", Start: start, End: end})
		}
	}
}

func isMailDomain(domain string) bool {
	last := strings.LastIndexByte(domain, '.')
	top := domain[last+1:]

	return last > 0 && len(top) >= 2 && letter.spans(top) && !listed(" png jpg jpeg gif svg webp js css ", top)
}

// findPhones finds numbers with a country code, and North American ones with separators. Digits alone are far more
// often an order, an amount or a time.
func findPhones(found []Finding, s string) []Finding {
	const shortest = len("+123456789")

	for at := 0; at+shortest <= len(s); at++ {
		if c := s[at]; classes[c] != digit && c != '+' && c != '(' {
			continue
		}

		if !startsWord(s, at, identifier|hyphen|dot) {
			continue
		}

		end := max(internationalEnd(s, at), northAmericanEnd(s, at))
		if end > at && !identifier.at(s, end) && (!oneOf(s, end, "-.") || !digit.at(s, end+1)) {
			found = append(found, Finding{Kind: "phone", Start: at, End: end})
			at = end - 1
		}
	}

	return found
}

// internationalEnd returns the end of a plus sign and 9 to 15 digits in groups at s[at], or else at.
func internationalEnd(s string, at int) int {
	if s[at] != '+' || !oneOf(s, at+1, "123456789") {
		return at
	}

	end, digits, dots := at, 0, 0

	for from := at + 1; digit.at(s, from); {
		to := digit.skipUpTo(s, from, 16)
		if digits+to-from > 15 {
			break
		}

		end, digits = to, digits+to-from
		dots += strings.Count(s[from-1:from], ".")

		for from = to; from < to+2 && oneOf(s, from, " -.()"); from++ {
			if from > to && s[from] != '(' && s[to] != ')' {
				break
			}
		}
	}

	// With one dot it is a signed decimal.
	if digits < 9 || dots == 1 {
		return at
	}

	return end
}

// northAmericanEnd returns the end of a number such as (415) 555-0132 at s[at], or else at.
func northAmericanEnd(s string, at int) int {
	for _, form := range [...]string{
		"(N##) ###-####", "(N##)###-####", "(N##) ### ####", "N##-###-####", "N##.###.####", "1-N##-###-####",
	} {
		if fitsForm(s[at:], form) {
			return at + len(form)
		}
	}

	return at
}

// fitsForm reports whether s starts in a form where # is a digit and N is one from 2 to 9.
func fitsForm(s, form string) bool {
	for i := range len(form) {
		c := byteAt(s, i)

		switch form[i] {
		case '#', 'N':
			if classes[c] != digit || form[i] == 'N' && c < '2' {
				return false
			}
		default:
			if c != form[i] {
				return false
			}
		}
	}

	return true
}
