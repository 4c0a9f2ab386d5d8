package experience

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/label"
	"github.com/rowmill/rowmill/internal/profile"
	"github.com/rowmill/rowmill/internal/redact"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// observer makes observations of trajectories and settings, and passes earlier records on.
type observer struct {
	preferences map[string]profile.Preference

	// stated are over a [messageSchema], and habits over the input.
	stated, habits []keyedExpr

	// Either may be nil.
	settings *settings
	inferrer *inferrer

	trustQuotes bool
	least       float64
}

type keyedExpr struct {
	key string
	dag.Expr
}

// settings reads a table of them. At may be nil.
type settings struct{ key, value, at dag.Expr }

// messageSchema is all that an expression for statements sees, so that it cannot read any but the user's words.
func messageSchema() *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{columns.Field("text", arrow.BinaryTypes.String)}, nil)
}

// ownerColumns names those that say what a row is, and whose.
func ownerColumns() []string {
	return []string{
		trajectory.TenantColumn, profile.UserColumn, trajectory.IDColumn, profile.ObservationColumn, profile.DecisionColumn,
	}
}

// runColumns names those of a trajectory that the observer reads itself.
func (w *observer) runColumns() []string {
	names := []string{trajectory.TaskRunColumn, "started_at"}
	hasPatterns := func(p profile.Preference) bool { return len(p.Patterns) > 0 }

	if w.inferrer != nil || w.stated != nil ||
		slices.ContainsFunc(slices.Collect(maps.Values(w.preferences)), hasPatterns) {
		names = append(names, profile.WordsColumns()...)
	}

	return names
}

func (w *observer) reads() []string {
	names := slices.Concat(ownerColumns(), w.runColumns(), []string{inferenceColumn})

	for _, habit := range w.habits {
		names = append(names, habit.Columns()...)
	}

	if s := w.settings; s != nil {
		if names = slices.Concat(names, s.key.Columns(), s.value.Columns()); s.at != nil {
			names = append(names, s.at.Columns()...)
		}
	}

	return names
}

// cellText returns a value as text, or nothing for a null or a missing column.
func cellText(values arrow.Array, row int) string {
	if columns.IsNull(values, row) {
		return ""
	}

	return columns.IDText(values, row)
}

// ownerOf returns whose a row is, or else the reason to drop it. Ids that redaction has changed may stand for anyone.
func ownerOf(rows arrow.RecordBatch, row int) (user profile.User, reason string) {
	user.Tenant = cellText(columns.Named(rows, trajectory.TenantColumn), row)
	user.ID = cellText(columns.Named(rows, profile.UserColumn), row)

	switch {
	case strings.TrimSpace(user.ID) == "":
		return user, "no_user"
	case redact.Marked(user.ID) || redact.Marked(user.Tenant):
		return user, "redacted_user"
	default:
		return user, ""
	}
}

// add keeps an observation if the spec allows its key and value, unless there is a reason against it already.
func (w *observer) add(h *harvest, o profile.Observation, against string) {
	o.User, o.TrajectoryID, o.TaskRunID, o.At = h.source.User, h.source.TrajectoryID, h.source.TaskRunID, h.source.At

	preference, declared := w.preferences[o.Key]

	value, fits := preference.Accept(o.Value)
	o.Value = value
	o.Identify()

	switch {
	case !declared:
		against = profile.UndeclaredKey
	case !fits:
		against = profile.UnfitValue
	}

	if against == "" {
		h.records = append(h.records, profile.Record{ID: o.ID, Observation: &o})
	} else if r := (refusal{label.Hash(o.ID, against), against}); !slices.Contains(h.refused, r) {
		h.refused = append(h.refused, r)
	}
}

func (w *observer) apply(ctx context.Context, in dag.Batch, out dag.Products) error {
	var all, runs, others []*harvest

	read, ids := profile.Records().Reader(in.Rows()), columns.Named(in.Rows(), trajectory.IDColumn)

	for row := range in.Len() {
		var record profile.Record

		read(row, &record)

		user, reason := ownerOf(in.Rows(), row)
		h := &harvest{row: row, source: profile.Observation{User: user, TrajectoryID: cellText(ids, row)}}

		switch {
		case record.Observation != nil || record.Decision != nil:
			all, h.records = append(all, h), []profile.Record{record}
		case reason != "":
			h.drop(in, reason)
		case h.source.TrajectoryID != "":
			all, runs = append(all, h), append(runs, h)
		case w.settings != nil:
			all, others = append(all, h), append(others, h)
		default:
			in.Drop(row, dag.Drop{Reason: "no_trajectory", Fault: true, Detail: "a table of settings needs `settings`"})
		}
	}

	if err := w.observeRuns(ctx, in.Rows(), runs); err != nil {
		return err
	}

	if err := w.observeSettings(ctx, in.Rows(), others); err != nil {
		return err
	}

	return emitHarvests(in, all, out)
}

func (w *observer) observeRuns(ctx context.Context, rows arrow.RecordBatch, runs []*harvest) error {
	if len(runs) == 0 {
		return nil
	}

	rows = rowsOfHarvests(rows, runs)
	reader := trajectory.NewReader(rows, w.runColumns()...)

	for i, h := range runs {
		t := reader.At(i)
		h.source.TaskRunID, h.source.At, h.words = t.TaskRunID, t.StartedAt, profile.UsersWords(profile.Conversation(t))
	}

	if err := w.observeStatements(ctx, runs); err != nil {
		return err
	}

	for _, habit := range w.habits {
		values, err := habit.Eval(ctx, rows)
		if err != nil {
			return err
		}

		for i, h := range runs {
			for _, value := range habitValues(values, i) {
				w.add(h, profile.Observation{Key: habit.key, Value: value, Channel: profile.Habit}, "")
			}
		}
	}

	if w.inferrer == nil {
		return nil
	}

	read := inferences().Reader(rows)

	for i, h := range runs {
		var heard *inference

		if read(i, &heard); heard != nil {
			w.observeInference(h, heard)
		}
	}

	return nil
}

// habitValues returns the different values in a row that has one or a list of them.
func habitValues(values arrow.Array, row int) (texts []string) {
	from, to := int64(row), int64(row+1)

	if list, is := values.(*array.List); is && list.IsValid(row) {
		from, to = list.ValueOffsets(row)
		values = list.ListValues()
	}

	for at := from; at < to; at++ {
		if text := cellText(values, int(at)); text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}

	return texts
}

func (w *observer) observeStatements(ctx context.Context, runs []*harvest) error {
	var speakers []*harvest

	keys, texts := slices.Sorted(maps.Keys(w.preferences)), array.NewStringBuilder(memory.DefaultAllocator)
	state := func(h *harvest, key string, s profile.Statement) {
		w.add(h, profile.Observation{Key: key, Value: s.Value, Channel: profile.Explicit, Quote: s.Quote}, "")
	}

	for _, h := range runs {
		for _, message := range h.words {
			for _, key := range keys {
				for _, statement := range w.preferences[key].Statements(message) {
					state(h, key, statement)
				}
			}

			speakers = append(speakers, h)
			texts.Append(message)
		}
	}

	if len(speakers) == 0 {
		return nil
	}

	messages := texts.NewStringArray()
	rows := array.NewRecordBatch(messageSchema(), []arrow.Array{messages}, int64(len(speakers)))

	for _, stated := range w.stated {
		values, err := stated.Eval(ctx, rows)
		if err != nil {
			return err
		}

		for i, h := range speakers {
			if value := cellText(values, i); value != "" {
				state(h, stated.key, profile.Statement{Value: value, Quote: profile.Quote(messages.Value(i))})
			}
		}
	}

	return nil
}

func (w *observer) observeInference(h *harvest, heard *inference) {
	mark := &profile.Mark{Source: trajectory.ByModel, Model: heard.Model, PromptSHA256: w.inferrer.hash}

	for _, f := range heard.Findings {
		o, against := profile.Observation{
			Key: f.Key, Value: f.Value, Channel: profile.Inferred, Confidence: &f.Confidence, By: mark,
		}, ""

		switch {
		case f.Confidence < w.least:
			against = profile.LowConfidence
		case strings.TrimSpace(f.Quote) == "":
		case !f.IsQuoted(h.words):
			against = profile.UnverifiedQuote
		case w.trustQuotes:
			o.Quote, o.Channel = profile.Quote(f.Quote), profile.Explicit
		default:
			o.Quote = profile.Quote(f.Quote)
		}

		w.add(h, o, against)
	}

	if len(h.records) == 0 {
		nothing := h.source
		nothing.Identify()
		h.records = []profile.Record{{ID: nothing.ID, Observation: &nothing}}
	}
}

func (w *observer) observeSettings(ctx context.Context, rows arrow.RecordBatch, stated []*harvest) (err error) {
	if len(stated) == 0 {
		return nil
	}

	rows = rowsOfHarvests(rows, stated)

	var values [3]arrow.Array

	for i, expr := range []dag.Expr{w.settings.key, w.settings.value, w.settings.at} {
		if expr == nil {
			continue
		}

		if values[i], err = expr.Eval(ctx, rows); err != nil {
			return err
		}
	}

	for i, h := range stated {
		if times, given := values[2].(*array.Timestamp); given && times.IsValid(i) {
			h.source.At = times.Value(i).ToTime(times.DataType().(*arrow.TimestampType).Unit)
		}

		key, value := cellText(values[0], i), cellText(values[1], i)
		w.add(h, profile.Observation{Key: key, Value: value, Channel: profile.Explicit}, "")
	}

	return nil
}
