package items

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/trajectory"
)

// checkState requires an initial state of an item that is known to change it.
func (it *item) checkState(calls []gjson.Result) {
	// A state whose parts are empty, such as {"cart": []}, is still a state.
	if state := it.get(InitialState); !isBlank(state) || len(state.Get("@values").Array()) > 0 && state.IsObject() {
		return
	}

	hasEffect := func(call gjson.Result) bool { return !denies(opened(call).Get(sideEffectColumn)) }

	switch {
	case !denies(it.get(changesStateColumn)):
		it.report(NoInitialState, "its `%s` is set", changesStateColumn)
	case !denies(it.get(sideEffectColumn)):
		it.report(NoInitialState, "its `%s` is set", sideEffectColumn)
	case slices.ContainsFunc(calls, hasEffect):
		it.report(NoInitialState, "a tool call has a side effect")
	case slices.ContainsFunc(it.get(trajectory.StepsColumn).Array(), hasEffect):
		it.report(NoInitialState, "a step has a side effect")
	}
}

// denies reports whether a flag is absent or says no. Any other word, such as "write", is taken for yes.
func denies(flag gjson.Result) bool {
	noes := []string{"false", "0", "no", "n", "f", "none", "read", "read_only", "readonly"}

	return isBlank(flag) || slices.Contains(noes, strings.ToLower(strings.TrimSpace(flag.String())))
}

func (it *item) checkEvidence(calls, messages []gjson.Result) {
	if level := it.get(trajectory.ContentLevelColumn).Str; level != "" && level != trajectory.FullContent {
		it.report(WeakEvidence, "it was read without `content: %s`, and has hashes for its words", trajectory.FullContent)
	}

	switch evidence := it.get(evidenceColumn); strings.ToLower(strings.TrimSpace(evidence.Str)) {
	case trajectory.MessageEvidence:
		it.report(WeakEvidence, "its grade is `message`")
	case trajectory.ToolEvidence:
		if lack := it.lackOfResults(calls, messages); lack != "" {
			it.report(WeakEvidence, "its grade is `tool`, and %s", lack)
		}
	case trajectory.WorkspaceEvidence, trajectory.DelegationEvidence, trajectory.ProtocolEvidence:
	default:
		if !isBlank(evidence) {
			it.report(Ungraded, "")
		}
	}
}

// lackOfResults says what the item lacks of its tools' results, or returns "" if every call has one.
func (it *item) lackOfResults(calls, messages []gjson.Result) string {
	const some, none = "not every call has a recorded result", "no result of a tool is recorded"

	if results := it.get(toolResultsColumn); !isBlank(results) {
		if results.IsArray() && len(results.Array()) < len(calls) {
			return some
		}

		return ""
	}

	if input := it.get(Input); len(messages) == 0 && input.IsArray() {
		messages = input.Array()
	}

	called, answered := countInMessages(messages)

	if slices.ContainsFunc(calls, func(call gjson.Result) bool { return isPlace(call) || hasResult(call, messages) }) {
		called, answered = len(calls), 0

		for _, call := range calls {
			if hasResult(call, messages) {
				answered++
			}
		}
	}

	switch {
	case answered == 0 && len(messages) == 0 && slices.ContainsFunc(calls, isPlace):
		return "it lacks the `messages` that hold the results"
	case answered == 0:
		return none
	case answered < max(called, len(calls)):
		return some
	default:
		return ""
	}
}

func countInMessages(messages []gjson.Result) (calls, results int) {
	for _, message := range messages {
		if calls += len(message.Get("tool_calls").Array()); message.Get("role").Str == trajectory.Tool {
			results++
		}
	}

	return calls, results
}

// isPlace reports whether a call is a trajectory's, whose result is a position in `messages` and not a value.
func isPlace(call gjson.Result) bool {
	return call.Get("attempt").Exists() && call.Get("result").Type == gjson.Number
}

// hasResult counts an empty result as one.
func hasResult(call gjson.Result, messages []gjson.Result) bool {
	if at := call.Get("result").Int(); isPlace(call) {
		return 0 <= at && at < int64(len(messages))
	}

	return slices.ContainsFunc([]string{"result", "output", "response"}, func(key string) bool {
		return opened(call).Get(key).Type != gjson.Null
	})
}
