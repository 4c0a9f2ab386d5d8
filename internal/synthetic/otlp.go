package synthetic

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	model    = "made-up-model"
	rootSpan = 1
)

// spans returns the trace of a task: a root, and below it each call of the model or of a tool.
func (t task) spans(trace int, in dialect) []object {
	var spans []object

	messages := t.conversation()

	for i, m := range messages {
		switch number := rootSpan + len(spans) + 1; m.role {
		case "assistant":
			spans = append(spans, span(trace, number, number, "chat", in.model(messages[:i], m)))
		case "tool":
			spans = append(spans, span(trace, number, number, messages[i-1].tool, in.tool(messages[i-1], m.text)))
		}
	}

	return append(spans, span(trace, rootSpan, rootSpan+len(spans), "handle ticket", object{"task_id": t.id}))
}

// healthCheck returns a trace that has nothing to do with the agent.
func healthCheck(trace int) []object {
	return []object{span(trace, rootSpan, rootSpan, "GET /health", object{"http.response.status_code": 200})}
}

// span returns a span that runs from the second of its own number to the end of the second until.
func span(trace, number, until int, name string, attributes object) object {
	began := time.Date(2026, time.March, 2, 8, trace, 0, 0, time.UTC)

	made := object{
		"traceId":           fmt.Sprintf("5a3b1e%026x", trace),
		"spanId":            fmt.Sprintf("%016x", number),
		"name":              name,
		"startTimeUnixNano": fmt.Sprint(began.Add(time.Duration(number) * time.Second).UnixNano()),
		"endTimeUnixNano":   fmt.Sprint(began.Add(time.Duration(until)*time.Second + 800*time.Millisecond).UnixNano()),
		"attributes":        typed(attributes),
	}
	if number != rootSpan {
		made["parentSpanId"] = fmt.Sprintf("%016x", rootSpan)
	}

	return made
}

func typed(attributes object) []object {
	var list []object

	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		kind := "stringValue"
		if _, whole := attributes[key].(int); whole {
			kind = "intValue"
		}

		list = append(list, object{"key": key, "value": object{kind: fmt.Sprint(attributes[key])}})
	}

	return list
}

func export(spans []object) object {
	resource := typed(object{"service.name": "synthetic-support-agent", "service.version": "1.4.0"})

	return object{"resourceSpans": []object{{
		"resource":   object{"attributes": resource},
		"scopeSpans": []object{{"spans": spans}},
	}}}
}
