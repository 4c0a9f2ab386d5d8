package gateway

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/net/http/httpproxy"
)

// connectTimeout is for making a connection, and again for securing it.
const connectTimeout = 15 * time.Second

// errTunnel is a proxy's refusal to connect to the gateway.
var errTunnel = errors.New("the proxy answered")

func newHTTPClient(concurrency int) *http.Client {
	proxy := httpproxy.FromEnvironment().ProxyFunc()

	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                  func(r *http.Request) (*url.URL, error) { return proxy(r.URL) },
			OnProxyConnectResponse: checkTunnel,
			DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout:    connectTimeout,
			MaxIdleConnsPerHost:    concurrency,
			IdleConnTimeout:        90 * time.Second,
			ForceAttemptHTTP2:      true,
			HTTP2:                  &http.HTTP2Config{SendPingTimeout: time.Minute},
		},
	}
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, r *http.Response) error {
	if r.StatusCode != http.StatusOK {
		return fmt.Errorf("%w HTTP %d", errTunnel, r.StatusCode)
	}

	return nil
}

// proxyVariable returns the name of the variable that names the proxy for an address.
func proxyVariable(address *url.URL) string {
	name := strings.ToUpper(address.Scheme) + "_PROXY"
	if os.Getenv(name) == "" {
		return strings.ToLower(name)
	}

	return name
}

// object is a JSON object to be sent. Its fields go out in the order of their names.
type object map[string]any

func (o object) encode() ([]byte, error) {
	var body bytes.Buffer

	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(o)

	return body.Bytes(), err
}

// response is a reply, read whole.
type response struct {
	address *url.URL
	status  int
	header  http.Header
	body    []byte

	// json does not exist if the body is something else.
	json gjson.Result
}

func (r response) isPage() bool { return bytes.HasPrefix(bytes.TrimSpace(r.body), []byte("<")) }

// isError reports whether the status or the body says so.
func (r response) isError() bool {
	inner := r.json.Get("error")

	return r.status >= 300 || inner.Str != "" || len(inner.Map()) > 0
}

// exchange posts a body to a path below the base URL, or gets that path if there is no body. It reads a reply of up to
// limit bytes.
func (c *Client) exchange(ctx context.Context, path string, body []byte, limit int64) (response, *Fault) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()

	var connected atomic.Bool

	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}

	request, err := c.newRequest(httptrace.WithClientTrace(ctx, trace), path, body)
	if err != nil {
		return response{}, &Fault{Kind: WrongPath, flaw: "a `base_url` that is no URL"}
	}

	reply, err := c.http.Do(request)
	if err != nil {
		return response{}, c.networkFault(request, connected.Load(), err)
	}
	defer reply.Body.Close()

	r := response{address: request.URL, status: reply.StatusCode, header: reply.Header}

	if r.body, err = io.ReadAll(io.LimitReader(reply.Body, limit+1)); err != nil {
		return response{}, c.networkFault(request, true, err)
	}

	if int64(len(r.body)) > limit {
		return response{}, &Fault{Kind: Malformed, flaw: fmt.Sprintf("a reply of more than %d MiB", limit>>20)}
	}

	if text := bytes.TrimPrefix(r.body, []byte("\ufeff")); json.Valid(text) {
		r.json = gjson.ParseBytes(text)
	}

	return r, nil
}

func (c *Client) newRequest(ctx context.Context, path string, body []byte) (*http.Request, error) {
	address, err := url.JoinPath(c.config.BaseURL, path)
	if err != nil {
		return nil, err
	}

	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}

	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}

	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "rowmill")

	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+string(c.key))
	}

	return request, nil
}

// networkFault classes an error that left no reply.
func (c *Client) networkFault(request *http.Request, connected bool, err error) *Fault {
	if wrapper, is := errors.AsType[*url.Error](err); is {
		err = wrapper.Err
	}

	f := &Fault{Kind: brokenOff, said: c.quote(err.Error())}

	var operation string
	if failed, is := errors.AsType[*net.OpError](err); is {
		operation = failed.Op
	}

	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)

	switch {
	case operation == "proxyconnect" || strings.HasPrefix(operation, "socks") || errors.Is(err, errTunnel):
		f.Kind, f.flaw = DeadProxy, proxyVariable(request.URL)
	case untrusted || notTLS || errors.Is(err, http.ErrSchemeMismatch):
		f.Kind = badTLS
	case !connected || operation == "dial":
		f.Kind = Unreachable
	case request.Context().Err() != nil:
		f.Kind, f.flaw, f.said = timedOut, c.config.Timeout.String(), ""
	}

	return f
}
