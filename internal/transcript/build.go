package transcript

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/privacy"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Trajectory builds the transcript's trajectory. All its text but the id passes through the filter.
func (t *Transcript) Trajectory(id string, filter *privacy.Filter) *trajectory.Trajectory {
	field := func(names ...string) string { return filter.Field(names[0], t.Record.Text(names...)) }

	built := &trajectory.Trajectory{
		ID:           id,
		TenantID:     field("tenant_id"),
		UserID:       field("user_id"),
		TaskID:       field("task_id", "instance_id"),
		TaskRunID:    field("task_run_id"),
		SessionID:    field("session_id", "conversation_id"),
		ParentID:     field("parent_id"),
		AgentKey:     field("agent_key"),
		AgentRelease: field("agent_release"),
		ModelVersion: field("model_version", "model"),
		Content:      filter.Level(),
	}

	for name, version := range built.Versions.All() {
		*version = cmp.Or(filter.Field(name, message.Text(t.Record["versions"].Get(name))), field(name+"_version"))
	}

	if trial, err := strconv.ParseInt(t.Record.Text("trial"), 10, 64); err == nil {
		built.Trial = &trial
	}

	if len(t.Turns) == 0 {
		built.AddGap(trajectory.MissingMessages, "the record has none")
	}

	built.Judge(t.Record.Text("outcome"), t.Record.Text("outcome_source"), t.Record.Text("reward"))
	built.FromTranscript(filter.Turns(t.Turns), filter.Tools(t.Tools))

	return built
}

// CheckVerdicts returns an error if the record's step verdicts name messages by positions that are not the same in
// its trajectory. They would be taken for verdicts on other messages.
func (t *Transcript) CheckVerdicts(built *trajectory.Trajectory) error {
	verdicts := t.Record.Value(trajectory.VerdictsColumn)
	if verdicts.Type == gjson.Null || !gjson.Get(message.Text(verdicts), "#(message>=0)").Exists() {
		return nil
	}

	if listed := int(gjson.Get(t.listed, "#").Int()); listed != len(t.Turns) || listed != len(built.Messages) {
		return fmt.Errorf("`%s` names messages by position, but the record's %d are read as %d; give one verdict for "+
			"each reply instead", trajectory.VerdictsColumn, listed, len(built.Messages))
	}

	return nil
}
