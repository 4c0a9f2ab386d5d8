package trajectory

import (
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
)

// The columns that other packages name.
const (
	IDColumn            = "trajectory_id"
	TenantColumn        = "tenant_id"
	TaskColumn          = "task_id"
	TaskRunColumn       = "task_run_id"
	MessagesColumn      = "messages"
	ToolsColumn         = "tools"
	StepsColumn         = "steps"
	ToolCallsColumn     = "tool_calls"
	OutcomeColumn       = "outcome"
	OutcomeSourceColumn = "outcome_source"
	RewardColumn        = "reward"
	GapsColumn          = "gaps"
	ContentLevelColumn  = "content_level"
)

// The columns that exports heed where rows have them. They are no part of [Schema].
const (
	SplitColumn    = "split"
	VerdictsColumn = "step_verdicts"

	// WithdrawnColumn names the skills that were taken out of a run's messages.
	WithdrawnColumn = "withdrawn_skills"
)

// Schema returns the columns of trajectories, `_id` first.
func Schema() *arrow.Schema { return table.Schema() }

// Is reports whether rows of that schema are trajectories, which is so if they have the message tree. Any other
// column may have been removed.
func Is(schema *arrow.Schema) bool {
	if Check(schema, MessagesColumn) != nil {
		return false
	}

	list, ok := schema.Field(columns.Index(schema, MessagesColumn)).Type.(*arrow.ListType)
	if !ok {
		return false
	}

	message, ok := list.Elem().(*arrow.StructType)
	if !ok {
		return false
	}

	for _, name := range []string{"parent", "role", "content", "generated"} {
		if _, found := message.FieldIdx(name); !found {
			return false
		}
	}

	return true
}

// Check returns an error if one of the named columns of [Schema] is missing, or has a type that cannot be read.
func Check(schema *arrow.Schema, names ...string) error { return table.Check(schema, names...) }

// Append adds a trajectory to a builder whose first columns are those of [Schema].
func Append(out *array.RecordBuilder, t *Trajectory) { table.Append(out, t) }

// Reader reads trajectories from a batch. The strings that it returns share the batch's memory.
type Reader struct {
	read func(int, *Trajectory)
}

// NewReader returns a reader of the named columns of [Schema], or of all if none is named. It costs only what those
// columns cost. Columns that the batch lacks read as unknown.
func NewReader(rows arrow.RecordBatch, names ...string) Reader {
	return Reader{read: table.Reader(rows, names...)}
}

// At returns the trajectory in a row.
func (r Reader) At(row int) *Trajectory {
	t := &Trajectory{}
	r.read(row, t)

	return t
}

func count[T any](name string, at func(*T) **int64) layout.Field[T] {
	return layout.Of(name, layout.Optional(layout.Int[int64]()), at)
}

func position[T any](name string, at func(*T) **int) layout.Field[T] {
	return layout.Of(name, layout.Optional(layout.Int[int]()), at)
}

func number[T any](name string, at func(*T) **float64) layout.Field[T] {
	return layout.Of(name, layout.Optional(layout.Float()), at)
}

var table = layout.NewTable(
	layout.Derived("_id", layout.Text(), func(t *Trajectory) string { return t.ID }),
	layout.OfText(IDColumn, func(t *Trajectory) *string { return &t.ID }),
	layout.OfText(TenantColumn, func(t *Trajectory) *string { return &t.TenantID }),
	layout.OfText("user_id", func(t *Trajectory) *string { return &t.UserID }),
	layout.OfText(TaskColumn, func(t *Trajectory) *string { return &t.TaskID }),
	layout.OfText(TaskRunColumn, func(t *Trajectory) *string { return &t.TaskRunID }),
	layout.OfText("session_id", func(t *Trajectory) *string { return &t.SessionID }),
	layout.OfText("parent_id", func(t *Trajectory) *string { return &t.ParentID }),
	layout.OfText("agent_path", func(t *Trajectory) *string { return &t.AgentPath }),
	count("trial", func(t *Trajectory) **int64 { return &t.Trial }),
	layout.Of("trace_ids", layout.List(layout.Text()), func(t *Trajectory) *[]string { return &t.TraceIDs }),
	layout.OfText("agent_key", func(t *Trajectory) *string { return &t.AgentKey }),
	layout.OfText("agent_release", func(t *Trajectory) *string { return &t.AgentRelease }),
	layout.OfText("model_version", func(t *Trajectory) *string { return &t.ModelVersion }),
	layout.Of("versions", versionsCodec, func(t *Trajectory) *Versions { return &t.Versions }),
	layout.Of("started_at", layout.Time(), func(t *Trajectory) *time.Time { return &t.StartedAt }),
	number("duration_ms", func(t *Trajectory) **float64 { return &t.DurationMS }),
	layout.OfText("input", func(t *Trajectory) *string { return &t.Input }),
	layout.OfText("output", func(t *Trajectory) *string { return &t.Output }),
	layout.Of(MessagesColumn, layout.List(messageCodec), func(t *Trajectory) *[]Message { return &t.Messages }),
	layout.OfText(ToolsColumn, func(t *Trajectory) *string { return &t.Tools }),
	layout.Of(StepsColumn, layout.List(stepCodec), func(t *Trajectory) *[]Step { return &t.Steps }),
	layout.Of(ToolCallsColumn, layout.List(toolCallCodec), func(t *Trajectory) *[]ToolCall { return &t.ToolCalls }),
	count("model_calls", func(t *Trajectory) **int64 { return &t.ModelCalls }),
	count("input_tokens", func(t *Trajectory) **int64 { return &t.InputTokens }),
	count("output_tokens", func(t *Trajectory) **int64 { return &t.OutputTokens }),
	count("cached_tokens", func(t *Trajectory) **int64 { return &t.CachedTokens }),
	count("cache_write_tokens", func(t *Trajectory) **int64 { return &t.CacheWriteTokens }),
	number("cost", func(t *Trajectory) **float64 { return &t.Cost }),
	layout.OfText(OutcomeColumn, func(t *Trajectory) *string { return &t.Outcome }),
	layout.OfText(OutcomeSourceColumn, func(t *Trajectory) *string { return &t.OutcomeSource }),
	number(RewardColumn, func(t *Trajectory) **float64 { return &t.Reward }),
	layout.OfText("risk", func(t *Trajectory) *string { return &t.Risk }),
	layout.Of("human_takeover", layout.Bool(), func(t *Trajectory) *bool { return &t.HumanTakeover }),
	layout.Of("budget_exhausted", layout.Bool(), func(t *Trajectory) *bool { return &t.BudgetExhausted }),
	layout.OfText("evidence", func(t *Trajectory) *string { return &t.Evidence }),
	layout.Derived("has_media", layout.Bool(), func(t *Trajectory) bool {
		return slices.ContainsFunc(t.Messages, func(m Message) bool { return len(m.Media) > 0 })
	}),
	layout.Of(GapsColumn, layout.List(layout.Text()), func(t *Trajectory) *[]string { return &t.Gaps }),
	layout.OfText(ContentLevelColumn, func(t *Trajectory) *string { return &t.Content }),
)

var versionsCodec = layout.Struct(
	layout.OfText("prompt", func(v *Versions) *string { return &v.Prompt }),
	layout.OfText("context_policy", func(v *Versions) *string { return &v.ContextPolicy }),
	layout.OfText("memory_policy", func(v *Versions) *string { return &v.MemoryPolicy }),
	layout.OfText("skills", func(v *Versions) *string { return &v.Skills }),
	layout.OfText("knowledge", func(v *Versions) *string { return &v.Knowledge }),
	layout.OfText("tools", func(v *Versions) *string { return &v.Tools }),
	layout.OfText("runtime", func(v *Versions) *string { return &v.Runtime }),
	layout.OfText("baseline", func(v *Versions) *string { return &v.Baseline }),
)

var messageCodec = layout.Struct(
	position("parent", func(m *Message) **int { return &m.Parent }),
	layout.OfText("role", func(m *Message) *string { return &m.Role }),
	layout.Of("content", layout.Text(), func(m *Message) *string { return &m.Content }),
	layout.OfText("reasoning", func(m *Message) *string { return &m.Reasoning }),
	layout.Of("tool_calls", layout.List(callCodec), func(m *Message) *[]Call { return &m.Calls }),
	layout.OfText("tool_call_id", func(m *Message) *string { return &m.ToolCallID }),
	layout.Of("generated", layout.Bool(), func(m *Message) *bool { return &m.Generated }),
	layout.OfText("name", func(m *Message) *string { return &m.Name }),
	layout.Of("incomplete", layout.Bool(), func(m *Message) *bool { return &m.Incomplete }),
	layout.Of("unfinished", layout.Bool(), func(m *Message) *bool { return &m.Unfinished }),
	layout.OfText("tools", func(m *Message) *string { return &m.Tools }),
	layout.Of("media", layout.List(mediaCodec), func(m *Message) *[]Media { return &m.Media }),
	layout.Of("prompt_token_ids", layout.Int32s(), func(m *Message) *[]int32 { return &m.Recorded.Prompt }),
	layout.Of("completion_token_ids", layout.Int32s(), func(m *Message) *[]int32 { return &m.Recorded.Completion }),
	layout.Of("logprobs", layout.Floats(), func(m *Message) *[]float64 { return &m.Recorded.Logprobs }),
)

var mediaCodec = layout.Struct(
	layout.OfText("kind", func(m *Media) *string { return &m.Kind }),
	layout.OfText("mime_type", func(m *Media) *string { return &m.MimeType }),
	layout.OfText("uri", func(m *Media) *string { return &m.URI }),
	layout.OfText("sha256", func(m *Media) *string { return &m.SHA256 }),
	layout.Of("bytes", layout.NullIfZero(layout.Int[int64]()), func(m *Media) *int64 { return &m.Bytes }),
)

var callCodec = layout.Struct(
	layout.OfText("id", func(c *Call) *string { return &c.ID }),
	layout.OfText("name", func(c *Call) *string { return &c.Name }),
	layout.OfText("arguments", func(c *Call) *string { return &c.Arguments }),
)

var toolCallCodec = layout.Struct(
	layout.OfText("id", func(c *ToolCall) *string { return &c.ID }),
	layout.OfText("name", func(c *ToolCall) *string { return &c.Name }),
	layout.OfText("arguments", func(c *ToolCall) *string { return &c.Arguments }),
	layout.OfText("status", func(c *ToolCall) *string { return &c.Status }),
	layout.Of("attempt", layout.Int[int](), func(c *ToolCall) *int { return &c.Attempt }),
	layout.Of("side_effect", layout.Optional(layout.Bool()), func(c *ToolCall) **bool { return &c.SideEffect }),
	number("duration_ms", func(c *ToolCall) **float64 { return &c.DurationMS }),
	position("message", func(c *ToolCall) **int { return &c.Message }),
	position("result", func(c *ToolCall) **int { return &c.Result }),
)

var stepCodec = layout.Struct(
	layout.OfText("kind", func(s *Step) *string { return &s.Kind }),
	layout.OfText("name", func(s *Step) *string { return &s.Name }),
	layout.OfText("status", func(s *Step) *string { return &s.Status }),
	position("message", func(s *Step) **int { return &s.Message }),
	layout.OfText("span_id", func(s *Step) *string { return &s.SpanID }),
	layout.Of("started_at", layout.Time(), func(s *Step) *time.Time { return &s.StartedAt }),
	number("duration_ms", func(s *Step) **float64 { return &s.DurationMS }),
	count("input_tokens", func(s *Step) **int64 { return &s.InputTokens }),
	count("output_tokens", func(s *Step) **int64 { return &s.OutputTokens }),
	count("cached_tokens", func(s *Step) **int64 { return &s.CachedTokens }),
	count("cache_write_tokens", func(s *Step) **int64 { return &s.CacheWriteTokens }),
	number("cost", func(s *Step) **float64 { return &s.Cost }),
	layout.OfText("id", func(s *Step) *string { return &s.ID }),
	layout.OfText("agent_path", func(s *Step) *string { return &s.AgentPath }),
	position("parent", func(s *Step) **int { return &s.Parent }),
	layout.OfText("evidence", func(s *Step) *string { return &s.Evidence }),
)
