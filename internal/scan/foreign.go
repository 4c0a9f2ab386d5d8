package scan

import "regexp"

// These are parts of patterns, for a call's first argument.
const (
	quoted = `("[^"\n]*"|'[^'\n]*')`

	// built is a string with a value put into it or added to it, and query is one that starts as SQL does.
	built = "(`[^`]*\\$\\{|" + quoted + `\s*\+\s*[\w$])`
	verb  = `\s*(?i:select|insert|update|delete)\s`
	query = "(`" + verb + "[^`]*\\$\\{|" + `("` + verb + `[^"\n]*"|'` + verb + `[^'\n]*')\s*\+\s*[\w$])`

	// varying also takes a name.
	varying = `(` + built + `|[A-Za-z_$])`

	// free starts a name that is no method, and not being defined.
	free = `(?m)(?:^|[^\w$.\s]|(?:^|\W)(?:return|await|new)\s)\s*`
)

// foreignPatterns are the usual forms in JavaScript, and a few in its kin. A finding is at the first group.
var foreignPatterns = []struct {
	rule
	*regexp.Regexp
}{
	{dynamicCode, regexp.MustCompile(free + `(eval|Function)\(\s*` + varying)},
	{shellInjection, regexp.MustCompile(free + `(exec|execSync|system|popen|shell_exec)\(\s*` + varying)},
	{shellInjection, regexp.MustCompile(`\b(?:child_process['")]*|cp)\.(exec|execSync)\(\s*` + varying)},
	{sqlInjection, regexp.MustCompile(`\b(query|execute\w*|exec|raw|prepare\w*|all|get|run)\(\s*` + query)},
	{unsafeLoad, regexp.MustCompile(`\b(unserialize|Marshal\.load|new ObjectInputStream)\(`)},
	{uncheckedTLS, regexp.MustCompile(`\b(rejectUnauthorized|strictSSL)['"]?\s*[:=]\s*false\b`)},
	{uncheckedTLS, regexp.MustCompile(`\b(NODE_TLS_REJECT_UNAUTHORIZED)['"\]]*\s*=\s*['"]?0`)},
	{skippedTest, regexp.MustCompile(free + `((?:it|test|describe)\.skip|xit|xtest|xdescribe)\(`)},
}

var commentLine = regexp.MustCompile(`(?m)^[ \t]*(//|/\*|\* |# ).*`)

// searchForeign applies the rules to code that has no parser here. It follows no variable.
func searchForeign(text string) (found result) {
	var comments []span

	for _, match := range commentLine.FindAllStringIndex(text, -1) {
		comments = append(comments, span{match[0], match[1]})
	}

	for _, pattern := range foreignPatterns {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			if !within(comments, match[2]) {
				found.flag(pattern.rule, match[2])
			}
		}
	}

	return found
}
