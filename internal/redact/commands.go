package redact

import "strings"

// commandTriggers find the secrets of commands that give them no telling name.
func commandTriggers() []trigger {
	return []trigger{
		{literal: " -u ", match: userFlag},
		{literal: "--user ", match: userFlag},
		{literal: " -p", match: passwordFlag},
		{literal: " -a ", match: redisFlag},
		{literal: " -b ", match: cookieFlag},
		{literal: "IDENTIFIED BY ", match: sqlPassword},
	}
}

// inCommand reports whether the program's name stands shortly before s[at], in the same command.
func inCommand(s string, at int, program string) bool {
	before := s[max(0, at-2*maxJudged):at]

	start := strings.LastIndex(before, program)

	return start >= 0 && strings.Count(before[start:], "\n") == strings.Count(before[start:], "\\\n") &&
		!strings.ContainsAny(before[start:], "|;")
}

// argument returns the place of the command-line argument at s[at], without its quotes.
func argument(s string, at int) (from, to int) {
	if from, to, ok := quotedValue(s, at); ok {
		return from, to
	}

	return at, unquoted.skip(s, at)
}

// userFlag matches the password in curl -u user:password.
func userFlag(s string, at int) Finding {
	if !inCommand(s, at, "curl") {
		return Finding{}
	}

	from, to := argument(s, at+1+strings.IndexByte(s[at+1:], ' ')+1)

	user, password := cutUser(s[from:to])
	if isStandIn(password) || Marked(password) {
		return Finding{}
	}

	return Finding{Kind: "password", Start: from + len(user) + 1, End: to}
}

// passwordFlag matches the password in mysql -pPASSWORD, sshpass -p PASSWORD and docker login -p PASSWORD.
func passwordFlag(s string, at int) Finding {
	value := at + len(" -p")

	switch apart := blank.at(s, value); {
	case apart && (strings.HasSuffix(s[:at], "sshpass") || inCommand(s, at, "docker login")):
		value++
	case apart || !inCommand(s, at, "mysql") || digit.at(s, value) && oneOf(s, digit.skipUpTo(s, value, 5), ":"):
		return Finding{}
	}

	return passwordAt(s, value)
}

func redisFlag(s string, at int) Finding {
	if !inCommand(s, at, "redis-cli") {
		return Finding{}
	}

	return passwordAt(s, at+len(" -a "))
}

// cookieFlag matches curl -b name=value. A browser's "copy as cURL" has it on a line of its own, far from the start.
func cookieFlag(s string, at int) Finding {
	value := at + len(" -b ")

	isContinued := backslash.at(s, space.back(s, at, maxGap)-1)
	if !isContinued && !inCommand(s, at, "curl") {
		return Finding{}
	}

	if !startsCookie(s[(quoteMark|backslash).skipUpTo(s, value, maxEscapes+1):]) {
		return Finding{}
	}

	from, to := argument(s, value)
	if from == to {
		return Finding{}
	}

	return Finding{Kind: "cookie", Start: from, End: to}
}

func sqlPassword(s string, at int) Finding {
	if at += len("IDENTIFIED BY "); !quoteMark.at(s, at) {
		return Finding{}
	}

	return passwordAt(s, at)
}

func passwordAt(s string, at int) Finding {
	from, to := argument(s, at)
	if isStandIn(s[from:to]) || Marked(s[from:to]) {
		return Finding{}
	}

	return Finding{Kind: "password", Start: from, End: to}
}
