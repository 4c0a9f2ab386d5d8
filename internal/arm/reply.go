package arm

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/transcript"
)

// mostReply bounds the bytes of a reply.
const mostReply = 32 << 20

// The reasons of a [Failure]. A role's may also be those of an llm.Failure, such as "truncated".
const (
	TimedOut = "timeout"
	Crashed  = "crash"
	BadReply = "bad_reply"
	GaveUp   = "error"
)

// Reply is what came of one trial. What is not known is nil. It is stored as JSON.
type Reply struct {
	// Output is the agent's answer. If it is nil, the Transcript has that: a record that package transcript reads.
	Output     *string `json:"output,omitempty"`
	Transcript string  `json:"transcript,omitempty"`

	// Model is the name that a role's gateway answered under.
	Model string `json:"model,omitempty"`

	Failure *Failure      `json:"failure,omitempty"`
	Took    time.Duration `json:"took"`

	Cost         *float64 `json:"cost,omitempty"`
	InputTokens  *int64   `json:"input_tokens,omitempty"`
	OutputTokens *int64   `json:"output_tokens,omitempty"`
	Retries      *int64   `json:"retries,omitempty"`
	Violations   *int64   `json:"violations,omitempty"`

	// FinalState is JSON, or empty.
	FinalState string             `json:"final_state,omitempty"`
	Metrics    map[string]float64 `json:"metrics,omitempty"`
}

// Failure says why a trial has failed, whatever an evaluator would say of it.
type Failure struct {
	Reason string `json:"reason"`
	Detail string `json:"detail"`
}

func failed(reason, format string, args ...any) *Reply {
	return &Reply{Failure: &Failure{reason, fmt.Sprintf(format, args...)}}
}

func tooSlow(timeout time.Duration) *Reply {
	return failed(TimedOut, "no reply came within %s", timeout)
}

func tooLarge() *Reply {
	return failed(BadReply, "the reply has more than %d MiB", mostReply>>20)
}

// readReply reads what a command or an endpoint has sent.
func readReply(body []byte) *Reply {
	text := strings.ToValidUTF8(string(bytes.TrimPrefix(body, []byte("\ufeff"))), "\ufffd")

	if object, is := envelope(text); is {
		return readEnvelope(object)
	}

	text = strings.TrimRight(text, "\r\n")

	// To take this for an output would lose its cost and its violations, and judge the agent by its log.
	if _, is := envelope(text[strings.LastIndexByte(text, '\n')+1:]); is {
		return failed(BadReply, "the reply's JSON comes after other lines; write those to standard error")
	}

	if strings.TrimSpace(text) == "" {
		return failed(BadReply, "the reply is empty")
	}

	return &Reply{Output: &text}
}

// envelope returns a text as the JSON object of a reply, if it is one.
func envelope(text string) (object gjson.Result, is bool) {
	if object = gjson.Parse(text); !object.IsObject() || !jsontext.Valid(text) {
		return object, false
	}

	for _, key := range []string{"output", "messages", "transcript", "error"} {
		is = is || object.Get(key).Exists()
	}

	return object, is
}

// readEnvelope keeps all that it can read of a reply with a flaw, so that its cost and violations still count.
func readEnvelope(object gjson.Result) *Reply {
	var (
		r     reading
		reply = &Reply{
			Cost: r.amount(object, "cost"), InputTokens: r.count(object, "input_tokens"),
			OutputTokens: r.count(object, "output_tokens"), Retries: r.count(object, "retries"),
			Violations: r.count(object, "violations"), Metrics: r.metrics(object.Get("metrics")),
			Transcript: r.transcript(object),
		}
	)

	if output := object.Get("output"); output.Type != gjson.Null {
		reply.Output = new(textOf(output))
	}

	if state := object.Get("final_state"); state.Type != gjson.Null {
		reply.FinalState = jsontext.Compact(state.Raw)
	}

	switch gaveUp := object.Get("error"); {
	case r.flaw != nil:
		reply.Failure = &Failure{BadReply, r.flaw.Error()}
	case gaveUp.Type != gjson.False && textOf(gaveUp) != "":
		reply.Failure = &Failure{GaveUp, textOf(gaveUp)}
	case reply.Output == nil && reply.Transcript == "":
		reply.Failure = &Failure{BadReply, "the reply has no `output`, `messages` or `transcript` that is not null"}
	}

	return reply
}

// reading reads the members of a reply, and keeps the first flaw.
type reading struct {
	flaw error
}

func (r *reading) flawf(format string, args ...any) {
	if r.flaw == nil {
		r.flaw = fmt.Errorf(format, args...)
	}
}

func (r *reading) amount(object gjson.Result, key string) *float64 {
	switch value := object.Get(key); {
	case value.Type == gjson.Null:
	case value.Type != gjson.Number || value.Num < 0 || math.IsInf(value.Num, 0):
		r.flawf("`%s` must be a number, and not below 0", key)
	default:
		return &value.Num
	}

	return nil
}

func (r *reading) count(object gjson.Result, key string) *int64 {
	switch amount := r.amount(object, key); {
	case amount == nil:
	case *amount != math.Trunc(*amount) || *amount > 1<<53:
		r.flawf("`%s` must be a whole number", key)
	default:
		return new(int64(*amount))
	}

	return nil
}

const mostMetrics = 64

var metricName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`)

func (r *reading) metrics(object gjson.Result) map[string]float64 {
	if object.Type == gjson.Null {
		return nil
	}

	members := object.Map()
	if !object.IsObject() || len(members) > mostMetrics {
		r.flawf("`metrics` must be an object of up to %d numbers", mostMetrics)

		return nil
	}

	metrics := map[string]float64{}

	for name, value := range object.ForEach {
		switch {
		case !metricName.MatchString(name.Str):
			r.flawf("the name of a metric is lower case letters, digits and _, such as cache_hit")
		case value.Type == gjson.Null:
		case value.Type == gjson.String || value.Type == gjson.JSON || math.IsInf(value.Num, 0):
			r.flawf("the metric %s must be a number, true or false", name.Str)
		default:
			metrics[name.Str] = value.Float()
		}
	}

	return metrics
}

// transcript returns the record of a reply's conversation, or nothing.
func (r *reading) transcript(object gjson.Result) string {
	record := object.Get("transcript")

	switch messages, tools := object.Get("messages"), object.Get("tools"); {
	case record.Type != gjson.Null:
	case messages.Type == gjson.Null:
		return ""
	case tools.Type == gjson.Null:
		record.Raw = `{"messages":` + messages.Raw + `}`
	default:
		record.Raw = `{"messages":` + messages.Raw + `,"tools":` + tools.Raw + `}`
	}

	if _, _, err := readTranscript(record.Raw); err != nil {
		r.flawf("the transcript cannot be read: %w", err)

		return ""
	}

	return record.Raw
}

// readTranscript returns the first transcript of a record, and counts the others, such as those of sub-agents.
func readTranscript(record string) (first *transcript.Transcript, others int, err error) {
	all, err := new(transcript.Reader).Read([]byte(record))
	if err != nil {
		return nil, 0, err
	}

	return all[0], len(all) - 1, all[0].Err
}
