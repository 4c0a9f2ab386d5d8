package recall

import (
	"slices"
	"strings"
	"unicode"
)

// Fingerprint says what sort of task a case is, whatever its words.
type Fingerprint struct {
	// Kind is the kind of problem: by default that of [KindOf].
	Kind string

	// FailureMode is the class that `attribute` gives a failed run.
	FailureMode string

	// Tools are those that the run called, sorted and each once.
	Tools []string
}

// ToolsOf returns the tools of some steps, sorted and each once.
func ToolsOf(steps []Step) []string {
	tools := make([]string, len(steps))
	for i, step := range steps {
		tools[i] = step.Action
	}

	slices.Sort(tools)

	return slices.Compact(tools)
}

// parts returns one text for each thing that the fingerprint says.
func (f Fingerprint) parts() (parts []string) {
	if f.Kind != "" {
		parts = append(parts, "kind "+f.Kind)
	}

	if f.FailureMode != "" {
		parts = append(parts, "failure "+f.FailureMode)
	}

	for _, tool := range f.Tools {
		parts = append(parts, "tool "+tool)
	}

	slices.Sort(parts)

	return slices.Compact(parts)
}

// cues lists the words that give each kind of problem away. Those in Chinese are found anywhere in a text.
var cues = []struct{ kind, english, chinese string }{
	{"fix", "fix fixing repair debug bug broken failing fails crash crashes", "修复 排查 调试 报错 故障"},
	{"cancel", "cancel canceling cancelling cancellation refund unsubscribe", "取消 退款 退货 退订"},
	{"remove", "delete deleting remove removing uninstall", "删除 移除 卸载"},
	{
		"change", "change changes changing modify modifying update updating edit rename upgrade downgrade exchange refactor",
		"修改 更改 更新 改签 升级 更换 重构",
	},
	{"create", "create creating add adding write build implement book generate", "创建 新建 添加 编写 实现 预订 生成"},
	{"find", "find search list show check count what which where when who", "查询 查找 搜索 查看 统计 多少"},
	{"explain", "explain why how summarize describe compare", "解释 为什么 如何 怎么 总结 比较"},
}

// KindOf returns the kind of problem that the first telling word of a task names, or nothing.
func KindOf(text string) string {
	text = spaced(head(text, indexedBytes))
	kind, first := "", len(text)

	note := func(cue, of string) {
		if at := strings.Index(text, cue); at >= 0 && at < first {
			kind, first = of, at
		}
	}

	for _, c := range cues {
		for word := range strings.FieldsSeq(c.english) {
			note(" "+word+" ", c.kind)
		}

		for word := range strings.FieldsSeq(c.chinese) {
			note(word, c.kind)
		}
	}

	return kind
}

// spaced returns a text in lower case, with a space at each end and in place of all that is no letter or digit.
func spaced(text string) string {
	return " " + strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}

		return ' '
	}, text) + " "
}

// head returns the whole characters among the first bytes of a text.
func head(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}

	return strings.ToValidUTF8(text[:bytes], "")
}
