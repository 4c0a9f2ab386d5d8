package text

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/layout"
	"github.com/rowmill/rowmill/internal/textstats"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/specs"
)

// Stats returns the module that measures text.
func Stats() dag.Module {
	return dag.Module{
		Name:    "text_stats",
		Summary: "Adds the lengths, script and repetition of a text, and finds odd messages in trajectories.",
		Doc: "On trajectories, `text` is by default all their messages: reasoning, content and call arguments, " +
			"each on a line of its own. Other rows must name it. A null text gives nulls.\n\n" +
			"| Column | Holds |\n|---|---|\n" +
			"| `text_chars`, `text_words`, `text_lines` | code points, words as dedup counts them, and lines |\n" +
			"| `text_script` | the Unicode script of most letters, such as `Latin` or `Han`; null without letters |\n" +
			"| `text_repeated_lines` | the share of non-blank lines that equal an earlier one, from 0 to 1 |\n" +
			"| `text_repeated_grams` | the same for runs of 8 words |\n" +
			"| `text_garbled` | the share of control and replacement characters, their escapes, and long base64 |\n\n" +
			"Trajectories also get these, whatever `text` is:\n\n" +
			"| Column | Holds |\n|---|---|\n" +
			"| `longest_message_chars` | the longest message, with its reasoning and call arguments |\n" +
			"| `user_input_chars` | all user messages together |\n" +
			"| `longest_tool_result_chars` | the longest tool result |\n" +
			"| `empty_tool_results` | results that are empty or white space |\n" +
			"| `garbled_tool_results` | results of which 30% or more is garbled |\n" +
			"| `repetitive_tool_results` | results of 200 characters or more, in which 90% of the lines or of the " +
			"runs of 8 words are repeats, or 90% of the characters equal the one before |\n\n" +
			"The module drops nothing. A `filter` after it does:\n\n" +
			"```yaml\n- uses: text_stats\n- uses: filter\n  with:\n" +
			"    where: user_input_chars <= 20000 AND garbled_tool_results + repetitive_tool_results = 0\n```",
		Example: "text: output",
		Options: func() dag.Options { return &statsOptions{} },
	}
}

type statsOptions struct {
	Text specs.Expr `spec:"text" doc:"What to measure. On trajectories, their messages by default."`
}

func (o *statsOptions) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	m := &measurer{hasMessages: trajectory.Is(p.Schema())}
	added, reads := textTable.Schema().Fields(), []string{}

	if o.Text.Given() {
		m.text = p.Text(o.Text)
		reads = append(reads, m.text.Columns()...)
	} else if !m.hasMessages {
		p.Errorf("text", "these rows are not trajectories, so text must say what to measure")
	}

	if m.hasMessages {
		added, reads = append(added, messageTable.Schema().Fields()...), append(reads, trajectory.MessagesColumn)
	}

	m.schema = columns.Extend(p.Schema(), added...)

	return &dag.Map{Schema: m.schema, Reads: reads, Apply: m.apply}, nil
}

// messageStats are the measures of a trajectory's messages, one by one.
type messageStats struct {
	longest, userInput, longestResult int
	empty, garbled, repetitive        int
}

func count[T any](name string, at func(*T) *int) layout.Field[T] {
	return layout.Derived(name, layout.Int[int64](), func(holder *T) int64 { return int64(*at(holder)) })
}

func share(name string, at func(*textstats.Stats) *float64) layout.Field[textstats.Stats] {
	return layout.Of(name, layout.Float(), at)
}

var textTable = layout.NewTable(
	count("text_chars", func(s *textstats.Stats) *int { return &s.Chars }),
	count("text_words", func(s *textstats.Stats) *int { return &s.Words }),
	count("text_lines", func(s *textstats.Stats) *int { return &s.Lines }),
	layout.Of("text_script", layout.NullIfZero(layout.Text()), func(s *textstats.Stats) *string { return &s.Script }),
	share("text_repeated_lines", func(s *textstats.Stats) *float64 { return &s.RepeatedLines }),
	share("text_repeated_grams", func(s *textstats.Stats) *float64 { return &s.RepeatedGrams }),
	share("text_garbled", func(s *textstats.Stats) *float64 { return &s.Garbled }),
)

var messageTable = layout.NewTable(
	count("longest_message_chars", func(s *messageStats) *int { return &s.longest }),
	count("user_input_chars", func(s *messageStats) *int { return &s.userInput }),
	count("longest_tool_result_chars", func(s *messageStats) *int { return &s.longestResult }),
	count("empty_tool_results", func(s *messageStats) *int { return &s.empty }),
	count("garbled_tool_results", func(s *messageStats) *int { return &s.garbled }),
	count("repetitive_tool_results", func(s *messageStats) *int { return &s.repetitive }),
)

type measurer struct {
	// text is nil where the messages are the text.
	text        dag.Expr
	hasMessages bool
	schema      *arrow.Schema
}

func (m *measurer) apply(ctx context.Context, in dag.Batch) (arrow.RecordBatch, error) {
	meter, added := textstats.NewMeter(), map[string]arrow.Array{}
	ofText := array.NewRecordBuilder(memory.DefaultAllocator, textTable.Schema())

	if m.text != nil {
		texts, err := m.text.Eval(ctx, in.Rows())
		if err != nil {
			return nil, err
		}

		measureTexts(meter, texts.(*array.String), ofText)
	}

	if m.hasMessages {
		reader := trajectory.NewReader(in.Rows(), trajectory.MessagesColumn)
		ofMessages := array.NewRecordBuilder(memory.DefaultAllocator, messageTable.Schema())

		for row := range in.Len() {
			messages := reader.At(row).Messages
			messageTable.Append(ofMessages, measureMessages(meter, messages))

			if m.text == nil {
				textTable.Append(ofText, new(meter.Measure(strings.Join(appendTexts(nil, messages...), "\n"))))
			}
		}

		addColumns(added, ofMessages)
	}

	addColumns(added, ofText)

	return columns.Assemble(m.schema, in.Rows(), added), nil
}

func addColumns(added map[string]arrow.Array, from *array.RecordBuilder) {
	for i, builder := range from.Fields() {
		added[from.Schema().Field(i).Name] = builder.NewArray()
	}
}

func measureTexts(meter *textstats.Meter, texts *array.String, out *array.RecordBuilder) {
	for row := range texts.Len() {
		if texts.IsValid(row) {
			textTable.Append(out, new(meter.Measure(texts.Value(row))))

			continue
		}

		for _, column := range out.Fields() {
			column.AppendNull()
		}
	}
}

// appendTexts appends the parts of messages that have any text.
func appendTexts(texts []string, messages ...trajectory.Message) []string {
	add := func(text string) {
		if text != "" {
			texts = append(texts, text)
		}
	}

	for _, message := range messages {
		add(message.Reasoning)
		add(message.Content)

		for _, call := range message.Calls {
			add(call.Arguments)
		}
	}

	return texts
}

func measureMessages(meter *textstats.Meter, messages []trajectory.Message) *messageStats {
	var (
		s     messageStats
		texts []string
	)

	for _, message := range messages {
		chars := 0

		texts = appendTexts(texts[:0], message)
		for _, text := range texts {
			chars += utf8.RuneCountInString(text)
		}

		s.longest = max(s.longest, chars)

		switch message.Role {
		case trajectory.User:
			s.userInput += chars
		case trajectory.Tool:
			s.addResult(meter, message.Content)
		}
	}

	return &s
}

func (s *messageStats) addResult(meter *textstats.Meter, content string) {
	result := meter.Measure(content)
	s.longestResult = max(s.longestResult, result.Chars)

	if strings.TrimSpace(content) == "" {
		s.empty++

		return
	}

	if result.IsGarbled() {
		s.garbled++
	}

	if result.IsRepetitive() {
		s.repetitive++
	}
}
