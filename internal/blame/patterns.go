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
		`error:? (` + codes + `)(:|\.?$)|\b(` + codes + `) (client|server) error|` +
		`(client|server) error '(` + codes + `) `
}

// alone ends a word that says what went wrong only where it describes no noun, as it does in "forbidden character".
const alone = `($|[^\w ]| ([^\w]|(access|action|by|error|for|from|operation|request|to)\b))`

var (
	outage = anyOf(status(`408|429|5\d\d`), `timed out`, `timeout ?(error|exception|expired|exceeded|after)`,
		`(read|connect|connection|request|gateway|upstream) ?time-?out`, `deadline.exceeded`,
		`(^|: )timeout($|[.:]| (while|waiting|reading|connecting|during|on|occurred)\b)`, `^(error:? )?(429|50[234])\b`,
		`(service|server|backend|upstream|database|api) (is )?(temporarily |currently )?(unavailable|down|overloaded)`,
		`bad gateway`, `internal (server )?error`, `too many requests`, `quota exceeded`, `overloaded_error`,
		`\brate limit`+alone, `\brate.?limit(ed|.?exceeded|.?reached|.?error| hit)\b`, `(hit|exceeded|reached) .*rate limit`,
		`throttl(ed|ing)`, `resource.?exhausted`, `timeout of \S+ exceeded`, `i/o timeout`, `max retries exceeded`,
		`connection attempts failed`, `connect ?error`, `cannot connect to`, `fetch failed`, `socket hang up`,
		`code = unavailable`, `no healthy upstream`, `database is locked`, `too many (clients|connections)`,
		`(system|server) (is )?busy`, `(请求|连接|调用|执行|响应|读取|网关|网络)超时`, `服务(暂时|暂)?不可用`,
		`(系统|服务器?)(繁忙|内部错误)`, `网络(异常|错误)`, `连接(失败|被拒绝|被重置)`, `请求过于频繁`, `被限流`,
		`connection ?(refused|reset|aborted|closed|error)`, `(failed|unable) to connect`, `could not (connect|resolve host)`,
		`\bE(CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|AI_AGAIN|NOSPC)\b`, `network (error|is unreachable)`, `broken pipe`,
		`name resolution`, `name or service not known`, `certificate verify failed`, `no space left`, `out of memory`,
		`oomkilled`, `(sandbox|container|runtime) (has |was |is )?(crashed|died|killed|not running)`)

	overflow = anyOf(`context.(length|window).*(exceed|too long)`, `(maximum|exceeds?( the)?) context`,
		`prompt is too long`, `contextwindowexceeded`, `上下文(长度)?(超|过长)`)

	staleness = anyOf(status(`409|412`), `409:? conflict`, `precondition failed`, `etag.*match`,
		`\bstale`+alone, `\bstale.?(cursor|data|element|file|lock|object|read|revision|snapshot|state|version|write)`,
		`conditional.?check.?failed`, `optimistic.?lock`, `object has been modified`, `版本(冲突|不一致)`, `会话(已)?(过期|失效)`,
		`(version|revision|write).(conflict|mismatch)`, `concurrent (modification|update)`, `modified since`,
		`(checkpoint|snapshot).*(not found|missing|corrupt|invalid|expired)`, `(no|missing|corrupt\w*) checkpoint`,
		`(load|restore|resume)\w* (from )?(the )?(checkpoint|state|session)`, `session (has )?(expired|not found|terminated)`,
		`(invalid|illegal) (state )?transition`, `idempotency`)

	refusal = anyOf(status(`401|403`), `(permission|access)( is| was)?.?denied`, `permission ?error`,
		`(unauthori[sz]ed|\bforbidden)(error|exception|access|operation|`+alone+`)`, `not (authori[sz]ed|authenticated)`,
		`authentication.?(error|failed|required)`, `execution was not approved`, `operation not permitted`,
		`\bE(ACCES|PERM)\b`, `权限不足`, `(没有|无)(访问|操作)?权限`, `无权`, `未授权`, `拒绝访问`, `(认证|鉴权)失败`,
		`(insufficient|missing|requires?|lacks?)[ _](\w+ )?(permissions?|privileges?|scopes?|approval)`,
		`(not|n't) have (the )?permission`,
		`(blocked|denied|rejected|not allowed) by (the )?(\w+ )?(policy|user|guardrail)`,
		`(invalid|expired) (api.key|credentials|access.token)`, `tool use was rejected`, `^(error:? )?40[13]\b`)

	// misuse is for tools alone. In the output of a command, the same words are about the agent's own code.
	misuse = anyOf(status(`422`), `(invalid|unknown|unexpected|unrecognized)[ _](keyword )?(argument|param|field|propert)`,
		`missing (\d+ )?(required|argument|param)`, `required (positional )?(argument|param|field|propert)`,
		`field required`, `validation ?error`, `schema validation`, `additional properties`, `is not of type`,
		`(must|should) be (of type|an? (valid )?(string|integer|number|boolean|array|list|object))`,
		`(invalid|malformed) json`, `(parse|parsing|decode) (the )?(tool |function )?arguments`,
		`(unknown|no such) (tool|function)`, `\b(tool|function) \S+ (was |is )?(not found|does not exist)`,
		`not a valid tool`, `tool not found`, `(^|error )-3260[12]:`, `did not match expected schema`,
		`参数(错误|无效|不合法|(校验|验证)失败|(类型|格式)错误)`, `缺少(必填|必要|必需)?的?(参数|字段)`)

	// uninstalled may be a fault of the sandbox or a wrong guess of the agent's, and so is blamed on neither.
	uninstalled = anyOf(`command not found`, `no module named`, `cannot open shared object`)

	absence   = anyOf(status(`404`), `not found`, `no such`, `does not exist`, `\bunknown \w+`, `不存在|未找到|找不到`)
	duplicate = anyOf(`\balready\b`, `duplicate`, `重复|已存在`)

	// testReport is a line about a test of the agent's work, whatever that test is about.
	testReport = regexp.MustCompile(`^(FAIL|--- FAIL|E\s+assert|assert |AssertionError)|::test`)

	ofTools = Patterns{
		Environment: {outage}, Context: {overflow}, State: {staleness}, ToolSchema: {misuse}, Permission: {refusal},
	}
	ofCommands   = Patterns{Environment: {outage}, Permission: {refusal}}
	ofMilestones = Patterns{Environment: {outage}, Context: {overflow}, State: {staleness}, Permission: {refusal}}
)
