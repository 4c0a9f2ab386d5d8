package action

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/internal/visible"
)

const (
	// mostBytes and mostLines bound a result that is taken for an error by its words alone. A longer one is a document.
	mostBytes = 600
	mostLines = 3

	// lineBytes is how much of each line a gist keeps.
	lineBytes = 400
)

var (
	// errorOpening is how an error message starts.
	errorOpening = regexp.MustCompile(`(?i)^(` +
		`(\w+ )?(error|exception|fatal)( \d+| code)?:|(tool )?error (calling|executing|running|in|while)\b|` +
		`[\w.]+(error|exception)(:|\(|$)|an? (\w+ )?error (has )?occurred|(failed|unable) to \w|could not \w|` +
		`\w+\.[\w.]*timeout(:|\(|$)|(client|server) error '[45]\d\d|request failed\b|https?connectionpool\(|` +
		`(get|post|put|patch|delete) "https?://\S+": |context deadline exceeded|upstream connect error|` +
		`input validation error|\S+ is not a valid tool|tool execution was not approved|.*\. the tool use was rejected|` +
		`(http(/[\d.]+| error)?|status( code)?):? [45]\d\d\b|` +
		`[45]\d\d:? (bad|unauth|forbidden|not found|conflict|too many|` +
		`rate|upstream|internal|service|gateway|request|unproc|client|server)|` +
		`((the )?(request|connection|operation|upstream|command|call|tool|gateway|execution) (has )?)?timed out|` +
		`timeout( after|: *[^\d ]|$)|connection (refused|reset)($|[^ ]| by| \()|` +
		`service (is )?(temporarily )?unavailable|bad gateway|` +
		`gateway time-?out|internal server error|rate.limit(ed| exceeded| reached)|too many requests|` +
		`(permission|access) denied|(unauthorized|forbidden)(:|\.?$)|(invalid|unknown) (argument|parameter|tool)|` +
		`(?-i:E(ACCES|PERM|NOENT|NOSPC|CONN[A-Z]+|TIMEDOUT)\b)|missing required|not authenticated|` +
		`((请求|连接|调用|执行|网络|服务器?|系统|参数)(超时|失败|异常|错误|繁忙)|` +
		`权限不足|没有权限|拒绝访问|会话已过期|服务暂?时?不可用)($|[，。：！,:!])|(错误|出错|异常|\p{Han}{0,6}失败)[：:])`)

	// report is how an error starts that may go on for many lines, as those of pydantic and MCP do.
	report = regexp.MustCompile(`^(\d+ validation errors?( for |:)|MCP error -?\d+:|<tool_use_error>)`)

	// errorPage finds what a proxy's page of an error is called.
	errorPage = regexp.MustCompile(`(?is)^<(?:!doctype|html).*<title>([45]\d\d [^<]+)</title>`)

	// telling is the key of a member that may say what went wrong.
	telling = regexp.MustCompile(`(?i)err|exception|reason|detail|cause|result|response|content`)

	// shellComplaint is a program's last line when it could not do its work.
	shellComplaint = regexp.MustCompile(`^([\w./@-]+: .*(Permission denied|command not found|No such file or directory|` +
		`Connection refused|Could not resolve host|No space left on device|Operation not permitted|timed out|` +
		`Read-only file system)|curl: \(\d+\) |Cannot connect to the Docker daemon|` +
		`(fatal|ERROR): |[\w.]+(Error|Exception): )`)

	exitCode = regexp.MustCompile(`(?i)^(exit code:? |<returncode>)-?[1-9]`)

	nothing = regexp.MustCompile(`(?i)^(\[\]|\{\}|null|none|\{\s*"\w+":\s*\[\]\s*\}|)$|^(nothing|not found|(no|0) \w+)`)
)

// SeemsFailed reports whether the result of one of a run's calls reads as an error message, whatever its status.
func SeemsFailed(t *trajectory.Trajectory, call *trajectory.ToolCall) bool {
	r := reader{effects: map[string]Effect{}}
	a := Action{Command: commandOf(call.Call), Result: message(t, call.Result)}
	a.Effect = r.effectOf(call, a.Command)

	return a.readsAsError()
}

// readsAsError reports whether a result that nobody flagged is an error all the same. What a document says is not.
func (a *Action) readsAsError() bool {
	text := strings.TrimSpace(a.Text())
	lastLine := text[1+strings.LastIndexByte(text, '\n'):]

	switch {
	case strings.HasPrefix(text, "{") && gjson.Valid(text):
		return reportsError(gjson.Parse(text))
	case exitCode.MatchString(text[:min(len(text), 20)]):
		return true
	case a.Command != "" && a.Effect == Reads:
		return strings.HasPrefix(text, "<tool_use_error>") || strings.HasPrefix(text, a.Program()+": ") && isShort(text)
	case report.MatchString(text[:min(len(text), 40)]) || titleOfErrorPage(text) != "":
		return true
	case a.Command != "" && shellComplaint.MatchString(visible.Clip(lastLine, lineBytes)):
		return true
	case strings.HasPrefix(text, "Traceback (most recent call last)"):
		return a.Effect != Reads
	default:
		return isShort(text) && errorOpening.MatchString(text)
	}
}

func isShort(text string) bool {
	return len(text) <= mostBytes && strings.Count(text, "\n") < mostLines
}

func titleOfErrorPage(text string) string {
	if len(text) <= mostBytes {
		if found := errorPage.FindStringSubmatch(text); found != nil {
			return found[1]
		}
	}

	return ""
}

func isErrorStatus(code gjson.Result) bool { return code.Int() >= 400 && code.Int() < 600 }

// reportsError looks at the top of an object only. Anything deeper is the tool's data.
func reportsError(object gjson.Result) (failed bool) {
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "error":
			failed = value.Type == gjson.True || value.Str != "" || value.IsObject() && len(value.Map()) > 0
		case "ok", "success":
			failed = value.Type == gjson.False
		case "status", "status_code", "statusCode":
			failed = value.Str == "error" || isErrorStatus(value)
		case "code":
			failed = isErrorStatus(value) && (object.Get("msg").Exists() || object.Get("message").Exists())
		case "detail":
			// FastAPI's errors have this key alone, but so have some services' good news.
			failed = len(object.Map()) == 1 && (value.Get("0.loc").Exists() || errorOpening.MatchString(value.Str) ||
				strings.HasSuffix(strings.ToLower(value.Str), "not found"))
		case "exit_code", "exitCode", "returncode", "errcode":
			failed = value.Num != 0
		}

		return !failed
	})

	return failed
}

// Empty reports whether the result says that nothing was found.
func (a *Action) Empty() bool {
	text := strings.TrimSpace(a.Text())

	return a.Result != nil && len(a.Result.Media) == 0 && len(text) <= 100 && nothing.MatchString(text)
}

// Gist returns the lines of a result or of a milestone's evidence that would say what went wrong: the first and the
// last two. The lines between them are a stack, a log or a file, and may mention anything.
func Gist(text string) []string {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "{") && gjson.Valid(text) {
		text = errorIn(gjson.Parse(text))
	} else if title := titleOfErrorPage(text); title != "" {
		text = title
	}

	var lines []string

	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}

		if lines = append(lines, visible.Clip(line, lineBytes)); len(lines) > mostLines {
			lines = append(lines[:1], lines[2:]...)
		}
	}

	return lines
}

// errorIn returns the members of an object that speak of an error. The others are data, which may mention anything.
func errorIn(object gjson.Result) string {
	var parts []string

	for _, path := range []string{"status_code", "statusCode", "status", "code", "error.code", "error.status"} {
		if code := object.Get(path); isErrorStatus(code) {
			parts = append(parts, "status "+code.String()+":")
		}
	}

	for _, path := range []string{"error.type", "error.code", "error.status"} {
		if code := object.Get(path); code.Exists() && !isErrorStatus(code) {
			parts = append(parts, code.String()+":")
		}
	}

	for _, path := range []string{
		"error.message", "error", "message", "msg", "errmsg", "detail", "stderr", "output", "stdout", "content.0.text",
	} {
		if text := object.Get(path).Str; text != "" {
			return strings.Join(append(parts, text), " ")
		}
	}

	object.ForEach(func(key, value gjson.Result) bool {
		if telling.MatchString(key.Str) {
			parts = append(parts, key.Raw+":"+value.Get("@ugly").Raw)
		}

		return true
	})

	return strings.Join(parts, " ")
}
