package gateway

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rowmill/rowmill/llm"
)

// Kind is a class of [Fault].
type Kind int

// The faults that may pass, so that the request is repeated.
const (
	Unreachable Kind = iota + 1
	DeadProxy
	brokenOff
	timedOut
	Throttled
	ServerError
	NoChoices
	NotJSON
	Malformed
)

// The faults that cost the one request.
const (
	cutOff Kind = iota + 100
	refusal
	tooLong
	Rejection
)

// The faults that last, and stop the run.
const (
	BadKey Kind = iota + 200
	NoQuota
	UnknownModel
	WrongPath
	Redirected
	badTLS
	OtherModel
	wrongLength
	longWait
)

// Fault is what went wrong with one request that was sent.
type Fault struct { //nolint:errname // The docs call it so.
	Kind Kind

	// Status is that of the reply, or 0 if there was none.
	Status int

	// flaw is what the kind's sentence is completed with, and code the gateway's own word for the fault. Neither
	// quotes a row or the key.
	flaw, code string

	// said is the message of the gateway or the network, short and without the key. complaint is all that the gateway
	// wrote, and is only searched. Both may quote a row.
	said, complaint string

	// suspect says that the fault looks like one that every request would meet.
	suspect bool

	// retry is what the gateway says of repeating the request, and wait how long it asks to wait first.
	retry *bool
	wait  *time.Duration

	// text is the whole of it for a person: what happened, and what to do.
	text string
}

func (f *Fault) Error() string { return f.text }

func (f *Fault) lasts() bool { return f.Kind >= BadKey }

func (f *Fault) passes() bool {
	if f.retry != nil && (f.Kind < cutOff || f.Kind == Rejection) {
		return *f.retry
	}

	return f.Kind < cutOff
}

// failure returns the fault as the reason for which rows are dropped.
func (f *Fault) failure(attempts int) *llm.Failure {
	failure := &llm.Failure{Reason: llm.Unanswered, Detail: f.brief(), Complaint: f.said}

	switch {
	case f.Kind == cutOff:
		failure.Reason = llm.Truncated
	case f.Kind == refusal:
		failure.Reason = llm.Refused
	case f.Kind == tooLong:
		failure.Reason = llm.TooLong
	case f.Kind == Rejection:
		failure.Reason = llm.Rejected
	case attempts > 1:
		failure.Detail = fmt.Sprintf("at the last of %d attempts, %s", attempts, failure.Detail)
	}

	return failure
}

// brief says what happened, in words that may be stored with a row.
func (f *Fault) brief() string {
	what := f.what()

	switch {
	case f.code != "":
		return fmt.Sprintf("%s (HTTP %d, %s)", what, f.Status, f.code)
	case f.Status >= 300:
		return fmt.Sprintf("%s (HTTP %d)", what, f.Status)
	default:
		return what
	}
}

func (f *Fault) what() string {
	switch f.Kind {
	case Unreachable:
		return "the gateway could not be reached"
	case DeadProxy:
		return "the proxy in " + f.flaw + " does not work"
	case brokenOff:
		return "the connection broke off"
	case timedOut:
		return "no reply came within " + f.flaw
	case Throttled:
		return "the gateway's rate limit was reached"
	case ServerError:
		return "the gateway failed"
	case NoChoices:
		return "the gateway sent a reply with empty `choices`"
	case NotJSON:
		return "the gateway sent a reply that is no JSON object"
	case cutOff:
		return "the answer was cut off at its limit of tokens"
	case refusal:
		return "the model or a content filter refused to answer"
	case tooLong:
		return "the request is too long for the model"
	case Rejection:
		return "the gateway rejected the request"
	case BadKey:
		return "the gateway " + f.flaw
	case NoQuota:
		return "the account's quota is spent"
	case UnknownModel:
		return "the gateway has no model " + f.flaw
	case WrongPath:
		return "the gateway serves nothing at " + f.flaw
	case Redirected:
		return "the gateway redirects to " + f.flaw
	case badTLS:
		return "no secure connection could be made"
	case longWait:
		return "the gateway asks for a wait of " + f.flaw + ", as when a quota is spent"
	default:
		return "the gateway sent " + f.flaw
	}
}

func (f *Fault) quotation() string {
	if f.said == "" {
		return ""
	}

	return fmt.Sprintf(": %q", f.said)
}

// Storable returns the text of an error without a gateway's own words, which may quote a row.
func Storable(err error) string {
	if f, quotes := errors.AsType[*Fault](err); quotes && f.said != "" {
		return strings.ReplaceAll(err.Error(), f.quotation(), "")
	}

	return err.Error()
}

// explain gives a fault its text.
func (c *Client) explain(f *Fault) {
	f.text = f.brief() + f.quotation()

	if advice := c.advice(f); advice != "" {
		f.text += "; " + advice
	}
}

func (c *Client) advice(f *Fault) string {
	switch f.Kind {
	case Unreachable:
		return "start the server, or correct `base_url`, which is " + c.config.BaseURL
	case DeadProxy:
		return "correct or unset that variable, or name the gateway's host in NO_PROXY"
	case timedOut:
		return "raise `timeout`, or lower `concurrency`"
	case Throttled:
		return "set `requests_per_minute` and `tokens_per_minute` to the account's limits"
	case NoChoices:
		return "see the gateway's log, as one that fails to reach its provider may answer so"
	case NotJSON:
		return "see that `base_url` is the address of the API, which mostly ends in /v1, and not that of a web page"
	case BadKey:
		if c.config.KeyVariable == "" {
			return "put it into a variable, and name that in `api_key_env`"
		}

		return "see that it is current, and one for " + c.config.BaseURL
	case NoQuota:
		return "add credit, or raise the limit with the provider"
	case UnknownModel:
		return "correct `model`"
	case WrongPath:
		return "correct `base_url`, which mostly ends in /v1, once"
	case Redirected:
		return "no key is sent after a redirect, so make `base_url` the final address"
	case badTLS:
		return "see that `base_url` has the right scheme and host, and name a private authority in SSL_CERT_FILE"
	case OtherModel:
		return "correct `model`, or list that name in `answers_as` if it is the same model"
	case wrongLength:
		return "leave `dimensions` out for this model"
	case longWait:
		return "run again after that"
	default:
		return ""
	}
}
