package arm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rowmill/rowmill/llm"
)

// endpoint is an address that each trial is posted to, once: a second try might repeat what the agent has done.
type endpoint struct {
	*Spec

	token   string
	timeout time.Duration
	secrets *secrets
	client  *http.Client
}

func openEndpoint(s *Spec, timeout time.Duration, secrets *secrets) (*endpoint, error) {
	e := &endpoint{Spec: s, token: strings.TrimSpace(os.Getenv(s.TokenEnv)), timeout: timeout, secrets: secrets}

	if s.TokenEnv != "" && e.token == "" {
		return nil, fmt.Errorf("the variable %s is not set; put the token there, in the environment or in .env", s.TokenEnv)
	}

	e.client = &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },

		// A kept connection that the server has just closed would look like a crash of the agent.
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
	}

	return e, nil
}

func (e *endpoint) try(ctx context.Context, request Request) (reply *Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()

	var connected atomic.Bool

	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request.Dir = ""

	began := time.Now()
	status, body, err := e.post(httptrace.WithClientTrace(ctx, trace), request.line(e.Columns))
	took := time.Since(began)

	switch {
	case err == nil:
		if reply, err = e.read(status, body); err != nil {
			return nil, err
		}
	case !connected.Load():
		return nil, fmt.Errorf("%s cannot be reached: %w; start the server, or correct `url`", e.URL, err)
	case ctx.Err() != nil:
		reply = tooSlow(e.timeout)
	default:
		reply = failed(Crashed, "the connection broke off before the whole reply had come")
	}

	reply.Took = took

	return reply, nil
}

func (e *endpoint) post(ctx context.Context, line []byte) (status int, body []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(line))
	if err != nil {
		return 0, nil, err
	}

	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "rowmill")

	if e.token != "" {
		request.Header.Set("Authorization", "Bearer "+e.token)
	}

	response, err := e.client.Do(request)
	if wrapper, is := errors.AsType[*url.Error](err); is {
		return 0, nil, wrapper.Err
	}
	defer response.Body.Close()

	body, err = io.ReadAll(io.LimitReader(response.Body, mostReply+1))

	return response.StatusCode, body, err
}

// read tells by the status whether the agent has had its try.
func (e *endpoint) read(status int, body []byte) (*Reply, error) {
	answered := fmt.Sprintf("the endpoint answered HTTP %d", status)

	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		return nil, errors.New(answered + "; see that `token_env` names a variable with a current token")
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone, http.StatusUnsupportedMediaType,
		http.StatusNotImplemented:
		return nil, fmt.Errorf("%s; see that %s takes a POST of JSON", answered, e.URL)
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable:
		return nil, &Skipped{llm.Unanswered, answered}
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return failed(TimedOut, "%s", answered), nil
	}

	switch {
	case status >= 300 && status < 400:
		return nil, errors.New(answered + ", and no redirect is followed; make `url` the final address")
	case len(body) > mostReply:
		return tooLarge(), nil
	case status >= 400:
		said := e.secrets.quote(strings.ToValidUTF8(string(body), "\ufffd"))

		return crashed(body, strings.TrimSuffix(answered+": "+said, ": ")), nil
	default:
		return readReply(body), nil
	}
}
