package dialect

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/span"
	"github.com/rowmill/rowmill/internal/trajectory"
)

// Producers mix these spellings freely, whatever dialect their messages are in.
var (
	modelKeys       = []string{"gen_ai.response.model", "llm.model_name", "gen_ai.request.model"}
	inputTokenKeys  = []string{"gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"}
	outputTokenKeys = []string{
		"gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion",
	}
	cacheReadKeys = []string{
		"gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens",
		"llm.token_count.prompt_details.cache_read",
	}
	cacheWriteKeys = []string{
		"gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_creation_input_tokens",
		"llm.token_count.prompt_details.cache_write",
	}
	costKeys       = []string{"gen_ai.usage.cost", "llm.cost.total"}
	sideEffectKeys = []string{"side_effect", "tool.side_effect", "gen_ai.tool.side_effect"}
)

func timing(s *span.Span) trajectory.Timing {
	return trajectory.Timing{SpanID: s.SpanID, Start: span.Time(s.Start), End: span.Time(s.End)}
}

func readUsage(a span.Attributes, call *trajectory.ModelCall) {
	call.InputTokens, call.OutputTokens = integer(a, inputTokenKeys...), integer(a, outputTokenKeys...)
	call.Cost = number(a, costKeys...)

	var cached int64

	for _, n := range []*int64{integer(a, cacheReadKeys...), integer(a, cacheWriteKeys...)} {
		if n != nil {
			cached += *n
		}
	}

	// The conventions count cached tokens as input. A producer that does not shows it by a smaller number.
	if call.InputTokens != nil && *call.InputTokens < cached {
		*call.InputTokens += cached
	}
}

func number(a span.Attributes, keys ...string) *float64 {
	text := a.Get(keys...)
	if text == "" {
		return nil
	}

	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || n < 0 || n > 1<<53 {
		return nil
	}

	return &n
}

func integer(a span.Attributes, keys ...string) *int64 {
	if n := number(a, keys...); n != nil {
		return new(int64(*n))
	}

	return nil
}

func sideEffect(a span.Attributes) *bool {
	if text := a.Get(sideEffectKeys...); text != "" {
		if has, err := strconv.ParseBool(text); err == nil {
			return &has
		}
	}

	return nil
}

// failure returns how a span failed, if it is flagged as failed. It timed out if the flag or the result says so.
func failure(s *span.Span, result string) string {
	kind := s.Attributes.Get("error.type")
	evidence := []string{s.StatusMessage, kind, result}
	failed := s.Status == span.Error || kind != "" && s.Status != span.OK

	for _, event := range s.Events {
		if event.Name == "exception" {
			failed = failed || s.Status != span.OK
			evidence = append(evidence, event.Attributes.Get("exception.type"), event.Attributes.Get("exception.message"))
		}
	}

	if !failed {
		return ""
	}

	for _, text := range evidence {
		text = strings.ToLower(text[:min(len(text), 500)])

		for _, word := range []string{"timeout", "timed out", "deadline exceeded", "deadline_exceeded"} {
			if strings.Contains(text, word) {
				return trajectory.Timeout
			}
		}
	}

	return trajectory.Error
}

func addGap(call *trajectory.ModelCall, kind, detail string) {
	call.Gaps = append(call.Gaps, trajectory.Gap(kind, detail))
}

// addUnread records that the JSON under a key could not be read to its end, if there was an error.
func addUnread(call *trajectory.ModelCall, key string, err error) {
	if errors.Is(err, message.ErrCut) {
		addGap(call, trajectory.CutAttribute, key)
	} else if err != nil {
		addGap(call, trajectory.UnreadMessage, key)
	}
}
