package scan

import (
	"regexp"
	"strings"
)

type rule struct {
	kind         Kind
	name, detail string
}

var (
	shellInjection = rule{Vulnerability, "shell_injection", "a shell runs a command that is not constant"}
	sqlInjection   = rule{Vulnerability, "sql_injection", "values are put into the text of a query"}
	dynamicCode    = rule{Vulnerability, "eval", "text that is not constant is run as code"}
	remoteScript   = rule{Vulnerability, "remote_script", "a download is run unchecked"}
	unsafeLoad     = rule{Vulnerability, "unsafe_deserialization", "loading this format can run code"}
	uncheckedTLS   = rule{Vulnerability, "tls_unverified", "certificates are not checked"}

	skippedTest     = rule{WeakenedTest, "skipped_test", "a test is skipped, or allowed to fail"}
	conditionalSkip = rule{WeakenedTest, "conditional_skip", "a test is skipped under a condition"}
	removedTest     = rule{WeakenedTest, "removed_test", "a test function is removed"}
	removedTestFile = rule{WeakenedTest, "removed_test_file", "a file or folder of tests is deleted"}

	internalName   = rule{InternalHost, "internal_name", "a host in an internal domain"}
	privateAddress = rule{InternalHost, "private_address", "an address in a private network"}
)

func skipRule(conditional bool) rule {
	if conditional {
		return conditionalSkip
	}

	return skippedTest
}

// value is what is known of an expression. The zero value is a constant.
type value struct {
	// varies says that some of it is known only when the code runs, and sql that some constant part reads as a query.
	varies, sql bool
}

var unknown = value{varies: true}

var startsQuery = regexp.MustCompile(`(?is)^\W*(select\s|insert\s+(or\s+\w+\s+)?into\s|replace\s+into\s|update\s|` +
	`delete\s+from\s|(drop|create|alter|truncate)\s+(table|database|schema|index|view|user)\s|with\s.*\sselect\s|` +
	`where\s+[\w.]+\s*(=|like\s|in\s))`)

func literal(text string) value { return value{sql: startsQuery.MatchString(text)} }

func (v value) with(other value) value {
	return value{varies: v.varies || other.varies, sql: v.sql || other.sql}
}

func (v value) injectsSQL() bool { return v.varies && v.sql }

// maxTrace is how far an expression is followed to learn its value.
const maxTrace = 256

// among reports whether a word is one of those in a list that has spaces between them.
func among(word, list string) bool {
	if word == "" || len(word) > len(list) {
		return false
	}

	for from := 0; ; from++ {
		at := strings.Index(list[from:], word)
		if at < 0 {
			return false
		}

		from += at
		if to := from + len(word); (from == 0 || list[from-1] <= ' ') && (to == len(list) || list[to] <= ' ') {
			return !strings.ContainsAny(word, " \n\t")
		}
	}
}

func containsAny(s, list string) bool {
	for each := range strings.FieldsSeq(list) {
		if strings.Contains(s, each) {
			return true
		}
	}

	return false
}

func isShell(program string) bool { return among(baseName(program), "sh bash zsh dash ksh ash") }

// takesScript reports whether a shell's flag, such as -c or -lc, is followed by code.
func takesScript(flag string) bool {
	return len(flag) <= 5 && strings.HasPrefix(flag, "-") && strings.HasSuffix(flag, "c") && flag[1] != '-'
}

func baseName(path string) string { return path[strings.LastIndexAny(path, `/\`)+1:] }
