package mine

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// What is here tells the words of a command that say what is run, which no parameter may stand for, from its values.

var (
	// runsText finds a command that runs one of its arguments as code. It also finds lines that are no shell at all.
	runsText = regexp.MustCompile(`^(eval|let|trap|alias|read|unset|ssh|edit|import|from|(printf|test|\[) -v) |` +
		`(^|[ /])((ba|da|z|k|fi|t?c|a|pw)?sh|su|python[\d.]*|node|perl|ruby|psql|mysql|mariadb)( .*)? ` +
		`(-\w*[ce] |--(command|execute|eval)[ =])|(^|[ /])(node -p|php -r|sqlite3|duckdb) `)

	// runsInput finds one that runs what is piped into it.
	runsInput = regexp.MustCompile(`^((ba|da|z|k|fi)?sh|psql|mysql|mariadb) |` +
		`^(python[\d.]*|node|perl|ruby|php)( -\S+)* (- |$)`)

	// launches finds one whose arguments are its own options and then another command, and runsElsewhere one where
	// there is no telling the two apart.
	launches = regexp.MustCompile(
		`^(sudo|env|timeout|time|nohup|nice|xargs|command|exec|sshpass|(uv|poetry|conda|pipenv) run|bundle exec) `)
	runsElsewhere = regexp.MustCompile(
		`^(watch|parallel|(docker|podman|docker-compose|kubectl)( .*)? (exec|run)|git (-c|submodule foreach)) `)

	// filters finds one that takes a program in its own language, and files.
	filters   = regexp.MustCompile(`^(sed|[gm]?awk|jq|yq) `)
	plainFile = regexp.MustCompile(`^[\w./ -]+\.[A-Za-z]\w{0,4}$`)

	// hasThreeVerbs finds one whose subcommand has subcommands.
	hasThreeVerbs = regexp.MustCompile(`^((aws|az|gcloud|gh) [a-z]\S*|(npm|pnpm|yarn) run|go (mod|tool)|uv pip|` +
		`git (stash|remote|submodule|worktree)|docker (compose|container|image|volume)|kubectl rollout) [a-z]`)
)

// markCode sets code for each word that is a program, a subcommand or a filter's script. It reports false if the
// command would run some value all the same.
func markCode(words []string, code []bool, piped bool) bool {
	if len(words) == 0 {
		return true
	}

	line := path.Base(words[0]) + " " + strings.Join(append(slices.Clone(words[1:]), ""), " ")
	if runsText.MatchString(line) || piped && runsInput.MatchString(line) {
		return false
	}

	first := verbs(words)

	switch launcher := launches.FindString(line); {
	case runsElsewhere.MatchString(line):
		first = len(words)
	case launcher != "":
		first = min(strings.Count(launcher, " "), len(words))
		if !markLaunched(words[first:], code[first:], piped) {
			return false
		}
	case hasThreeVerbs.MatchString(line):
		first = 3
	}

	filter := filters.MatchString(line)

	for i, word := range words {
		code[i] = code[i] || i < first || filter && (!plainFile.MatchString(word) || words[i-1] == "-f")
	}

	if at := slices.IndexFunc(words, findAction.MatchString); at > 0 && strings.HasPrefix(line, "find ") {
		return markCode(words[at+1:], code[at+1:], false)
	}

	return true
}

var (
	findAction = regexp.MustCompile(`^-(exec|ok)(dir)?$`)
	setting    = regexp.MustCompile(`^[-\d{]|=`)
)

// markLaunched takes each word for the start of a command, up to the first that cannot be an option or its value.
func markLaunched(words []string, code []bool, piped bool) bool {
	for i, word := range words {
		if setting.MatchString(word) {
			code[i] = true

			continue
		}

		if !code[i] && !markCode(words[i:], code[i:], piped) {
			return false
		}

		if i == 0 || !strings.HasPrefix(words[i-1], "-") {
			break
		}
	}

	return true
}
