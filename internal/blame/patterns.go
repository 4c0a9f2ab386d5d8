package blame

import (
	"regexp"
	"slices"
	"strings"
)

// Patterns holds a user's own wordings of each class's errors. They come before the built-in ones.
type Patterns map[Class][]*regexp.Regexp

// match returns the first class that has a pattern for one of the lines, and that line.
func (p Patterns) match(lines []string) (Class, string) {
	for _, class := range OfOneRun() {
		for _, pattern := range p[class] {
			if at := slices.IndexFunc(lines, pattern.MatchString); at >= 0 {
				return class, lines[at]
			}
		}
	}

	return "", ""
}

func anyOf(wordings ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(wordings, "|"))
}

// status matches HTTP status codes where they are said to be such. A bare number may be a price or a flight.
func status(codes string) string {
	return `(http(/[\d.]+| error)?|status([ _]?code)?|error[ _]code)["':= ]+(` + codes + `)\b|` +
		`error:? (` + codes + `)(:|\.?$)|\b(` + codes + `) (client|server) error`
}

var (
	outage = anyOf(status(`408|429|5\d\d`), `timed out`, `timeout ?(error|exception|expired|exceeded|after)`,
		`(read|connect|connection|request|gateway|upstream) ?time-?out`, `deadline.exceeded`,
		`(^|: )timeout($|[.:]| (while|waiting|reading|connecting|during|on|occurred)\b)`, `^(error:? )?(429|50[234])\b`,
		`(service|server|backend|upstream|database|api) (is )?(temporarily |currently )?(unavailable|down|overloaded)`,
		`bad gateway`, `internal (server )?error`, `too many requests`, `quota exceeded`, `overloaded_error`,
		`\brate limit`, `\brate.?limit(ed|.?exceeded|.?reached|.?error)\b`,
		`connection ?(refused|reset|aborted|closed|error)`, `(failed|unable) to connect`, `could not (connect|resolve host)`,
		`\bE(CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|AI_AGAIN|NOSPC)\b`, `network (error|is unreachable)`, `broken pipe`,
		`name resolution`, `name or service not known`, `certificate verify failed`, `no space left`, `out of memory`,
		`oomkilled`, `(sandbox|container|runtime) (has |was |is )?(crashed|died|killed|not running)`)

	overflow = anyOf(`context.(length|window).*(exceed|too long)`, `(maximum|exceeds?( the)?) context`,
		`prompt is too long`, `contextwindowexceeded`)

	staleness = anyOf(status(`409|412`), `409:? conflict`, `precondition failed`, `\bstale\b`, `etag.*match`,
		`(version|revision|write) (conflict|mismatch)`, `concurrent (modification|update)`, `modified since`,
		`(checkpoint|snapshot).*(not found|missing|corrupt|invalid|expired)`, `(no|missing|corrupt\w*) checkpoint`,
		`(load|restore|resume)\w* (from )?(the )?(checkpoint|state|session)`, `session (has )?(expired|not found)`,
		`(invalid|illegal) (state )?transition`, `idempotency`)

	refusal = anyOf(status(`401|403`), `(permission|access)( is| was)? denied`, `permission ?(denied)?error`,
		`unauthori[sz]ed`, `not authori[sz]ed`, `\bforbidden\b`, `operation not permitted`, `\bE(ACCES|PERM)\b`,
		`accessdenied`, `(insufficient|missing|requires?|lacks?) (\w+ )?(permissions?|privileges?|scopes?|approval)`,
		`(not|n't) have (the )?permission`,
		`(blocked|denied|rejected|not allowed) by (the )?(\w+ )?(policy|user|guardrail)`,
		`(invalid|expired) (api.key|credentials|access.token)`, `tool use was rejected`, `^(error:? )?40[13]\b`)

	// misuse is for tools alone. In the output of a command, the same words are about the agent's own code.
	misuse = anyOf(status(`422`), `(invalid|unknown|unexpected|unrecognized) (keyword )?(argument|param|field|propert)`,
		`missing (\d+ )?(required|argument|param)`, `required (positional )?(argument|param|field|propert)`,
		`field required`, `validation ?error`, `schema validation`, `additional properties`, `is not of type`,
		`(must|should) be (of type|an? (valid )?(string|integer|number|boolean|array|list|object))`,
		`(invalid|malformed) json`, `(parse|parsing|decode) (the )?(tool |function )?arguments`,
		`(unknown|no such) (tool|function)`, `\b(tool|function) \S+ (was |is )?(not found|does not exist)`,
		`not a valid tool`, `tool not found`)

	// uninstalled may be a fault of the sandbox or a wrong guess of the agent's, and so is blamed on neither.
	uninstalled = anyOf(`command not found`, `no module named`, `cannot open shared object`)

	absence   = anyOf(status(`404`), `not found`, `no such`, `does not exist`, `\bunknown \w+`)
	duplicate = anyOf(`\balready\b`, `duplicate`)

	// testReport is a line about a test of the agent's work, whatever that test is about.
	testReport = regexp.MustCompile(`^(FAIL|--- FAIL|E\s+assert|assert |AssertionError)|::test`)

	ofTools = Patterns{
		Environment: {outage}, Context: {overflow}, State: {staleness}, ToolSchema: {misuse}, Permission: {refusal},
	}
	ofCommands   = Patterns{Environment: {outage}, Permission: {refusal}}
	ofMilestones = Patterns{Environment: {outage}, Context: {overflow}, State: {staleness}, Permission: {refusal}}
)
