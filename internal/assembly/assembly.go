package assembly

import (
	"cmp"
	"slices"

	"github.com/rowmill/rowmill/internal/dialect"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// trace is the spans of one trace, by their start.
type trace struct {
	id    string
	spans []*span.Span
	kinds []dialect.Kind

	// judging holds the ids of the spans under an evaluator or a guardrail.
	judging map[string]bool

	values *values
}

// Assemble builds the trajectory of the different spans that [Group] gave one id. The order of the spans does not
// matter.
//
// It also returns the traces that it left out for having no model or tool call. Such a trace stays only to bring
// its outcome to others that have calls. If none has any, there is no trajectory.
func (f *Fields) Assemble(id string, spans []*span.Span) (t *trajectory.Trajectory, idle map[string]bool) {
	traces := f.tracesOf(spans)
	active := slices.ContainsFunc(traces, (*trace).hasCalls)
	idle = map[string]bool{}

	traces = slices.DeleteFunc(traces, func(tr *trace) bool {
		if !tr.hasCalls() && (!active || tr.values[outcome] == "" && tr.values[reward] == "") {
			idle[tr.id] = true
		}

		return idle[tr.id]
	})

	if !active {
		return nil, idle
	}

	t = &trajectory.Trajectory{ID: id}
	identify(t, traces)
	measure(t, traces)
	noteLosses(t, traces)

	calls, runs := activityOf(traces)
	t.FromCalls(calls, runs)

	for _, call := range calls {
		if !call.Judging && (call.Failure == "" || t.ModelVersion == "") {
			t.ModelVersion = cmp.Or(call.Model, t.ModelVersion)
		}
	}

	return t, idle
}

// tracesOf returns the traces in the order of their starts.
func (f *Fields) tracesOf(spans []*span.Span) []*trace {
	var traces []*trace

	byID := map[string]*trace{}

	for _, s := range slices.SortedFunc(slices.Values(spans), span.Compare) {
		tr := byID[s.TraceID]
		if tr == nil {
			tr = &trace{id: s.TraceID}
			byID[tr.id], traces = tr, append(traces, tr)
		}

		tr.spans, tr.kinds = append(tr.spans, s), append(tr.kinds, dialect.KindOf(s))
	}

	for _, tr := range traces {
		links, said := make([]link, len(tr.spans)), make([]claims, len(tr.spans))
		for i, s := range tr.spans {
			links[i], said[i] = link{s.SpanID, s.ParentID, s.Start}, f.claims(s)
		}

		tr.values, tr.judging = settleTrace(links, said), tr.underJudges()
		tr.settleVerdict(depthsOf(links), said)
	}

	return traces
}

func (tr *trace) hasCalls() bool {
	for i := range tr.spans {
		if tr.isCall(i) {
			return true
		}
	}

	return false
}

// isCall reports whether a span is one of the agent's model calls or tool runs.
func (tr *trace) isCall(i int) bool {
	return (tr.kinds[i] == dialect.Model || tr.kinds[i] == dialect.Tool) && !tr.judging[tr.spans[i].SpanID]
}

// identify takes ids from the first trace that has them. Of outcomes, the most trusted one counts, then the latest.
func identify(t *trajectory.Trajectory, traces []*trace) {
	var (
		v        values
		resource span.Attributes
	)

	for _, tr := range traces {
		v.fill(tr.values)
		t.TraceIDs = append(t.TraceIDs, tr.id)
		t.Judge(tr.values[outcome], tr.values[outcomeSource], tr.values[reward])

		for i, s := range tr.spans {
			if s.Content != "" && s.Content != trajectory.FullContent {
				t.Content = s.Content
			}

			// A trace may start in a gateway. The agent's service is the one that calls models and tools.
			if resource == nil && tr.isCall(i) {
				resource = slices.Concat(s.Resource, s.Attributes, tr.spans[0].Resource, tr.spans[0].Attributes)
			}
		}
	}

	t.TenantID, t.TaskRunID, t.TaskID = v[tenantID], v[taskRunID], v[taskID]
	t.UserID, t.SessionID, t.ParentID = v[userID], v[sessionID], v[parentID]
	t.AgentKey = cmp.Or(v[agentKey], resource.Get("service.name"))
	t.AgentRelease = cmp.Or(v[agentRelease], resource.Get("service.version"))
	t.Versions = trajectory.Versions{
		Prompt: v[promptVersion], ContextPolicy: v[contextPolicyVersion], MemoryPolicy: v[memoryPolicyVersion],
		Skills: v[skillsVersion], Knowledge: v[knowledgeVersion], Tools: v[toolsVersion],
		Runtime: v[runtimeVersion], Baseline: v[baselineVersion],
	}
}

// measure times the run. A verdict that came later in a trace of its own is not part of it.
func measure(t *trajectory.Trajectory, traces []*trace) {
	var start, end int64

	for _, tr := range traces {
		if !tr.hasCalls() {
			continue
		}

		for _, s := range tr.spans {
			if end = max(end, s.End); s.Start != 0 {
				start = min(cmp.Or(start, s.Start), s.Start)
			}
		}
	}

	t.StartedAt = span.Time(start)
	t.DurationMS = trajectory.Milliseconds(t.StartedAt, span.Time(end))
}

// noteLosses records the agent and tool spans that lost attributes. A model call's loss is a gap of its own.
func noteLosses(t *trajectory.Trajectory, traces []*trace) {
	for _, tr := range traces {
		for i, s := range tr.spans {
			if s.DroppedAttributes > 0 && (tr.kinds[i] == dialect.Agent || tr.kinds[i] == dialect.Tool) {
				t.AddGap(trajectory.DroppedAttributes, "some are lost in span "+s.SpanID)
			}
		}
	}
}
