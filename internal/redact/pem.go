package redact

import "strings"

const (
	dashes = "-----"

	// minKeyLine is the shortest run of base64 that is taken for a line of a key.
	minKeyLine = 20
)

// armourEnd returns the end of the line -----BEGIN … PRIVATE KEY----- or its END twin at s[at], or else at.
func armourEnd(s string, at int) int {
	from := at + len(dashes)

	end := (upper | digit | blank).skipUpTo(s, from, 48)
	if !strings.Contains(s[from:end], "PRIVATE KEY") || !strings.HasPrefix(s[end:], dashes) {
		return at
	}

	return end + len(dashes)
}

// opensKey reports whether s is the first line of a private key and nothing else.
func opensKey(s string) bool {
	return strings.HasPrefix(s, dashes+"BEGIN ") && armourEnd(s, 0) == len(strings.TrimSpace(s))
}

// privateKey matches a PEM or PGP private key from its first line on, to its last or to where it is cut off.
func privateKey(s string, at int) Finding {
	body := armourEnd(s, at)
	if body == at {
		return Finding{}
	}

	next := len(s)
	if n := strings.Index(s[body:], dashes); n >= 0 {
		next = body + n
	}

	end := keyLinesEnd(s[:next], body)

	// Code that only names both lines has no key between them.
	if strings.HasPrefix(s[next:], dashes+"END ") && (end > body || isShortKey(s[body:next])) {
		end = armourEnd(s, next)
	}

	if end == body {
		return Finding{}
	}

	return Finding{Kind: "private_key", Start: at, End: end}
}

// isShortKey reports whether a body has some base64, and nothing else but line breaks.
func isShortKey(body string) bool {
	return (base64 | space | backslash).spans(body) && classesOf(body)&(upper|digit) != 0
}

// keyLinesEnd returns the end of the last line of base64 in s[from:], or from if there is none. Between lines may
// stand what listings and code put there: escapes, quotes, line numbers, and before the first, a few headers.
func keyLinesEnd(s string, from int) int {
	const firstGap, laterGap = 160, 32

	end, gap := from, firstGap

	for at := from; at < len(s) && at-end <= gap; {
		if s[at] == '\\' {
			at = backslash.skip(s, at) + 1

			continue
		}

		run := base64.skip(s, at)

		switch line := s[at:run]; {
		case len(line) >= minKeyLine && classesOf(line)&upper != 0 && (len(line) >= 40 || !isCall(s, at)):
			end, gap = run, laterGap
		case line != "" && isLastKeyLine(s, end, at, run) && (end > from || run == len(s) || hasKeyStart(line)):
			end = run
		}

		at = max(run, at+1)
	}

	return end
}

// isLastKeyLine reports whether s[from:to] comes right after the line that ends at previous, and has its own line.
func isLastKeyLine(s string, previous, from, to int) bool {
	return strings.Trim(s[previous:from], " \t\r\n\\nr") == "" && classesOf(s[from:to])&(upper|digit) != 0 &&
		(!blank.at(s, to) || hasKeyStart(s[from:to]))
}

// hasKeyStart reports whether a line starts as the base64 of a DER sequence or of an OpenSSH key does.
func hasKeyStart(line string) bool {
	return strings.HasPrefix(line, "MI") || strings.HasPrefix(line, "MH") || strings.HasPrefix(line, "b3Bl")
}

// privateKeyTail matches the end of a private key whose start is cut off, as in the output of tail.
func privateKeyTail(s string, at int) Finding {
	end := armourEnd(s, at)
	if end == at {
		return Finding{}
	}

	start := at

	for cursor, line := at, 0; ; line++ {
		to := lineEndBefore(s, cursor)
		cursor = base64.back(s, to, to)

		// Only the key's last line, and the one that the cut went through, can be short.
		if to-cursor >= minKeyLine || start < at && cursor == 0 {
			start = cursor
		} else if line > 0 {
			break
		}

		if cursor == to || cursor == 0 {
			break
		}
	}

	if start == at {
		return Finding{}
	}

	return Finding{Kind: "private_key", Start: start, End: end}
}

// lineEndBefore steps back from s[i] over white space and escaped line breaks.
func lineEndBefore(s string, i int) int {
	for {
		switch {
		case space.at(s, i-1):
			i--
		case oneOf(s, i-1, "nr") && byteAt(s, i-2) == '\\':
			i -= 1 + backslashesBefore(s, i-1)
		default:
			return i
		}
	}
}
