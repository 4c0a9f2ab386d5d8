package redact

import "strings"

// binding is how a name in plain text is tied to its value.
type binding int

const (
	unbound  binding = iota
	tight            // name=value
	spaced           // name = value, name := value, name => value
	colon            // name: value
	flag             // --name value
	element          // <name>value</name>
	item             // "name", "value"
	prose            // the name is value
	adjacent         // name value
)

// bind reads what follows the name s[start:end], and returns where the value starts.
func bind(s string, start, end int) (binding, int) {
	// The name may be in quotes, which may be escaped, and in brackets: headers[\"name\"] = …
	after := end
	if mark := backslash.skipUpTo(s, after, maxEscapes); quoteMark.at(s, mark) {
		after = mark + 1
	}

	if byteAt(s, after) == ']' {
		after++
	} else if strings.HasPrefix(s[after:], "**") {
		after += 2
	}

	operator := blank.skipUpTo(s, after, maxGap)
	rest := s[operator:]

	switch {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"):
		return unbound, 0
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"):
		return spaced, blank.skipUpTo(s, operator+2, maxGap)
	case strings.HasPrefix(rest, "=") && operator == after:
		return tight, operator + 1
	case strings.HasPrefix(rest, "="):
		return spaced, blank.skipUpTo(s, operator+1, maxGap)
	case strings.HasPrefix(rest, "："):
		return colon, blank.skipUpTo(s, operator+len("："), maxGap)
	case strings.HasPrefix(rest, ":** "):
		return colon, operator + 4
	case strings.HasPrefix(rest, ":"):
		return bindColon(s, blank.skipUpTo(s, operator+1, maxGap))
	case strings.HasPrefix(rest, ">") && byteAt(s, start-1) == '<':
		return element, operator + 1
	case strings.HasPrefix(rest, ",") && quoteMark.at(s, start-1) && quoteMark.at(s, after-1):
		return bindItem(s, space.skipUpTo(s, operator+1, maxGap))
	default:
		return bindLoosely(s, start, end, operator)
	}
}

// bindColon passes over the start of a YAML block, and over a type as in `password: str = "…"`.
func bindColon(s string, value int) (binding, int) {
	if end := hyphen.skipUpTo(s, value+1, 1); oneOf(s, value, "|>") && lineBreak.at(s, end) {
		return colon, space.skipUpTo(s, end, maxGap)
	}

	end := letter.skipUpTo(s, value, 8)
	if listed(" str string ", s[value:end]) && strings.HasPrefix(s[end:], " = ") {
		return spaced, end + 3
	}

	return colon, value
}

// bindItem finds the value in what follows a name in quotes and a comma.
func bindItem(s string, next int) (binding, int) {
	if oneOf(s, next, "bfru") && quoteMark.at(s, next+1) || quoteMark.at(s, backslash.skipUpTo(s, next, maxEscapes)) {
		return item, next
	}

	return bindSibling(s, next)
}

// bindSibling finds the value of a name that is a value itself: in `name: NAME` and `value: …` on the next line, in
// <add key="NAME" value="…"/>, and in <name>NAME</name><value>…</value>.
func bindSibling(s string, next int) (binding, int) {
	if strings.HasPrefix(s[next:], "</") {
		next = min(len(s), letter.skipUpTo(s, next+2, maxName)+1)
	}

	if next = space.skipUpTo(s, next, maxGap); hasPrefixFold(s[next:], "<value>") {
		return element, next + len("<value>")
	}

	if !hasPrefixFold(s[next:], "value") {
		return unbound, 0
	}

	operator := blank.skipUpTo(s, next+len("value"), maxGap)
	value := blank.skipUpTo(s, operator+1, maxGap)

	isQuoted := quoteMark.at(s, backslash.skipUpTo(s, value, maxEscapes))
	if oneOf(s, operator, "=:") && isQuoted || strings.HasPrefix(s[next:], "value: ") {
		return colon, value
	}

	return unbound, 0
}

// bindLoosely finds the bindings without an operator. Next is the first place after the name that is no blank.
func bindLoosely(s string, start, end, next int) (binding, int) {
	apart := next > end && blank.at(s, end)

	switch {
	case apart && strings.HasPrefix(s[start:], "--"):
		return flag, next
	case apart && strings.HasPrefix(s[next:], "is "):
		return prose, next + 3
	case apart && strings.HasPrefix(s[next:], "is: "):
		return prose, next + 4
	case apart && oneOf(s, next, `'"`):
		return prose, next
	case apart && next == end+1 && alnum.at(s, next):
		return adjacent, next
	default:
		return bindSibling(s, next)
	}
}
