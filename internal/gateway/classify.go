package gateway

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// longestWait is the most that a gateway may ask a request to wait for.
	longestWait = 15 * time.Minute

	// longestQuote is how many characters of a gateway's message are shown, and searched how many bytes are looked at.
	longestQuote = 300
	searched     = 16 << 10
)

// The codes and types that gateways give their errors.
var (
	quotaCodes = []string{
		"insufficient_quota", "budget_exceeded", "billing_hard_limit_reached", "billing_not_active", "billing_error",
	}
	keyCodes    = []string{"invalid_api_key", "authentication_error"}
	modelCodes  = []string{"model_not_found", "deploymentnotfound", "unknown_model", "invalid_model"}
	filterCodes = []string{"content_filter", "content_policy_violation", "responsibleaipolicyviolation", "invalid_prompt"}
	lengthCodes = []string{
		"context_length_exceeded", "exceed_context_size_error", "string_above_max_length", "max_tokens_per_request",
		"request_too_large",
	}
)

// What gateways write where they have no code. A message may quote a row, so none of these alone stops a run.
var (
	saysTooLong = regexp.MustCompile(`(?i)context[ _]?(length|size|window)|maximum (context|model length)|` +
		`(prompt|input|request) (is )?too (long|large)|too large to process|too many tokens|` +
		`input token count|must have less than \d+ tokens`)
	saysFiltered = regexp.MustCompile(`(?i)content[ _]?(management |usage )?(policy|filter)|was flagged`)
	saysNoModel  = regexp.MustCompile(`(?i)(invalid|unknown|no such|not a valid) model|` +
		`model\b.{0,120}(not found|not exist)`)
	saysAccount = regexp.MustCompile(`(?i)api[ _]key|credit balance|quota`)

	// A 429 quotes no row. Gemini words the limits of a minute as OpenAI does a spent quota, but says when they pass.
	saysSpent  = regexp.MustCompile(`(?i)exceeded your current quota`)
	saysPasses = regexp.MustCompile(`(?i)per[ _-]?min|retry[ _]?(delay|after|in\b)|try again in|rate_limit_exceeded`)

	plainCode = regexp.MustCompile(`^[A-Za-z][A-Za-z_]{2,39}$`)
)

// complaint is a gateway's error, from any of the layouts that are in use.
type complaint struct {
	status  int
	codes   []string
	message string
}

func readComplaint(r response) complaint {
	body := r.json
	if body.IsArray() {
		body = body.Get("0")
	}

	inner := body.Get("error")
	if inner.IsObject() {
		body = inner
	}

	c := complaint{status: r.status, message: cmp.Or(body.Get("message").String(), body.Get("detail").String(), inner.Str)}

	if !r.json.Exists() && !r.isPage() {
		c.message = string(r.body)
	}

	for _, field := range []string{"code", "type", "innererror.code"} {
		if code := body.Get(field).Str; code != "" {
			c.codes = append(c.codes, code)
		}
	}

	// An error under 200 may carry the status that it should have had.
	if status := int(body.Get("code").Int()); c.status < 300 && status >= 400 && status < 600 {
		c.status = status
	}

	c.message = c.message[:min(len(c.message), searched)]

	return c
}

func (c complaint) has(codes []string) bool {
	return slices.ContainsFunc(c.codes, func(code string) bool { return slices.Contains(codes, strings.ToLower(code)) })
}

func (c complaint) is(statuses ...int) bool { return slices.Contains(statuses, c.status) }

func (c complaint) kind() Kind {
	switch {
	case c.has(quotaCodes) || slices.Contains(quotaCodes, c.message) || c.is(http.StatusPaymentRequired):
		return NoQuota
	case c.has(keyCodes) || c.is(http.StatusUnauthorized):
		return BadKey
	case c.has(modelCodes) || c.is(http.StatusNotFound) && saysNoModel.MatchString(c.message):
		return UnknownModel
	case c.is(http.StatusNotFound, http.StatusMethodNotAllowed):
		return WrongPath
	case c.is(http.StatusTooManyRequests) && strings.HasPrefix(c.message, "Request too large"):
		return tooLong
	case c.is(http.StatusTooManyRequests):
		return Throttled
	case c.has(lengthCodes) || c.is(http.StatusRequestEntityTooLarge):
		return tooLong
	case c.has(filterCodes) || c.status < 500 && saysFiltered.MatchString(c.message):
		return refusal
	case c.is(http.StatusForbidden):
		return BadKey
	case strings.HasPrefix(c.message, "Could not finish the message because max_tokens"):
		return cutOff
	case saysTooLong.MatchString(c.message):
		return tooLong
	case c.is(http.StatusRequestTimeout, http.StatusConflict, http.StatusTooEarly) || c.status < 300:
		return ServerError
	case c.status < 500 || c.is(http.StatusNotImplemented):
		return Rejection
	default:
		return ServerError
	}
}

// classify returns the fault of a reply that is an error.
func (c *Client) classify(r response) *Fault {
	said := readComplaint(r)
	f := &Fault{Kind: said.kind(), said: c.quote(said.message), complaint: string(r.body[:min(len(r.body), searched)])}

	for _, code := range said.codes {
		if plainCode.MatchString(code) && c.key.scrub(code) == code {
			f.code = cmp.Or(f.code, code)
		}
	}

	switch {
	case r.status == http.StatusProxyAuthRequired:
		f.Kind, f.flaw = DeadProxy, proxyVariable(r.address)
	case r.status >= 300 && r.status < 400:
		target, _, _ := strings.Cut(r.header.Get("Location"), "?")
		f.Kind, f.flaw = Redirected, c.quote(target)
	case r.status == http.StatusForbidden && r.isPage():
		// A firewall in front of the gateway may have taken offence at this row alone.
		f.Kind, f.suspect = Rejection, true
	case f.Kind == Throttled && saysSpent.MatchString(said.message):
		if retryAfter(r.header) == nil && !saysPasses.MatchString(f.complaint) {
			f.Kind = NoQuota
		}
	case f.Kind == BadKey && c.key == "":
		f.flaw = "wants a key"
	case f.Kind == BadKey:
		f.flaw = "refused the key in " + c.config.KeyVariable
	case f.Kind == UnknownModel:
		f.flaw = strconv.Quote(c.config.Model)
	case f.Kind == WrongPath:
		f.flaw = r.address.Redacted()
	case f.Kind == Rejection:
		f.suspect = saysNoModel.MatchString(said.message) || saysAccount.MatchString(said.message)
	}

	return f
}

// quote makes another's message fit to be shown: one short line, without the key.
func (c *Client) quote(message string) string {
	line := []rune(strings.Join(strings.Fields(c.key.scrub(message)), " "))
	if len(line) > longestQuote {
		return string(line[:longestQuote]) + "…"
	}

	return string(line)
}

// heed notes what the headers of a reply say about repeating the request.
func (f *Fault) heed(header http.Header) {
	if retry, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		f.retry = &retry
	}

	if f.wait = retryAfter(header); f.passes() && f.wait != nil && *f.wait > longestWait {
		f.Kind, f.flaw = longWait, f.wait.Round(time.Second).String()
	}
}

func retryAfter(header http.Header) *time.Duration {
	if wait := parseWait(header.Get("Retry-After-Ms"), time.Millisecond); wait != nil {
		return wait
	}

	until, err := http.ParseTime(header.Get("Retry-After"))
	if err != nil {
		return parseWait(header.Get("Retry-After"), time.Second)
	}

	// The date is by the gateway's clock, which may be off from ours.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}

	return new(max(until.Sub(now), 0))
}

func parseWait(text string, unit time.Duration) *time.Duration {
	count, err := strconv.ParseFloat(text, 64)
	if err != nil || count < 0 || math.IsNaN(count) {
		return nil
	}

	return new(time.Duration(min(count*float64(unit), math.MaxInt64/2)))
}
