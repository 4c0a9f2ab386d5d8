package hub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	attempts     = 4
	firstPause   = 500 * time.Millisecond
	longestPause = time.Minute
	maxRedirects = 10

	// maxFile is more than ten times the largest tokenizer in use.
	maxFile = 512 << 20
)

// fault is a failure that says nothing against a cached copy.
type fault struct {
	text string

	// passing says that another try may work.
	passing bool

	// wait is how long the hub asked to be left alone.
	wait time.Duration
}

func (f *fault) Error() string { return f.text }

// Passing reports whether an error of [Load] says nothing against the name, so that a later try may work.
func Passing(err error) bool {
	f, ok := errors.AsType[*fault](err)

	return ok && f.passing
}

// answer is the end of a request and its redirects.
type answer struct {
	status int
	body   []byte

	// header has only what the hub itself said. A store that it redirects to tags files in its own way.
	header http.Header

	// elsewhere says that the status is that of such a store.
	elsewhere bool
}

func (a answer) code() string { return a.header.Get("X-Error-Code") }

func (c *client) retry(ctx context.Context, attempt func() error) error {
	for tries, pause := 1, c.pause; ; tries, pause = tries+1, 2*pause {
		err := attempt()

		f, ok := errors.AsType[*fault](err)
		if !ok || !f.passing || tries == attempts || f.wait > longestPause {
			return err
		}

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(max(pause, f.wait)):
		}
	}
}

// ask makes one request, which fails if nothing arrives for as long as silence.
func (c *client) ask(ctx context.Context, method, address string, silence time.Duration) (answer, error) {
	watched, cancel := context.WithCancel(ctx)
	defer cancel()

	watchdog := time.AfterFunc(silence, cancel)
	defer watchdog.Stop()

	a, err := c.exchange(watched, method, address, func() { watchdog.Reset(silence) })

	switch {
	case err == nil:
		return a, nil
	case ctx.Err() != nil:
		return a, ctx.Err()
	case watched.Err() != nil:
		err = fmt.Errorf("no answer in %s", silence)
	}

	return a, c.unreachable(err)
}

// unreachable leaves out the URL, which may be signed, and the token, which a broken server may send back.
func (c *client) unreachable(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}

	cause := err.Error()
	if c.token != "" {
		cause = strings.ReplaceAll(cause, c.token, "…")
	}

	return &fault{passing: true, text: fmt.Sprintf(
		"%s is out of reach (%s); check the network, HF_ENDPOINT and HTTPS_PROXY, or name a folder", c.endpoint.Host, cause)}
}

func (c *client) exchange(ctx context.Context, method, address string, alive func()) (answer, error) {
	a := answer{header: http.Header{}}

	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return a, err
	}

	request.Header.Set("User-Agent", "rowmill")

	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}

	response, err := (&http.Client{Transport: c.transport, CheckRedirect: c.follow(&a)}).Do(request)
	if err != nil {
		return a, err
	}
	defer response.Body.Close()

	a.status, a.elsewhere = response.StatusCode, !c.fromHub(response)
	c.note(&a, response)

	if method == http.MethodHead && a.status/100 == 3 {
		a.status = http.StatusOK
	}

	if a.status != http.StatusOK {
		return a, nil
	}

	body := &progress{alive: alive}
	if size, err := io.Copy(body, io.LimitReader(response.Body, maxFile+1)); err != nil {
		return a, err
	} else if size > maxFile {
		return a, errors.New("it sends more than any tokenizer holds")
	}

	a.body = body.buffer.Bytes()

	return a, nil
}

// follow returns the rule for redirects. Go's own would hand the token to subdomains and to other ports.
func (c *client) follow(a *answer) func(*http.Request, []*http.Request) error {
	return func(next *http.Request, earlier []*http.Request) error {
		c.note(a, next.Response)

		switch {
		case len(earlier) > maxRedirects:
			return errors.New("too many redirects")
		case c.isEndpoint(next.URL):
			return nil
		case next.Method == http.MethodHead && a.header.Get("X-Repo-Commit") != "":
			return http.ErrUseLastResponse // that is all that was asked
		}

		next.Header.Del("Authorization")

		return nil
	}
}

func (c *client) isEndpoint(address *url.URL) bool {
	return address.Scheme == c.endpoint.Scheme && strings.EqualFold(address.Host, c.endpoint.Host)
}

// fromHub tells the hub from a store. A mirror may redirect to the hub that it stands for, which its headers give away.
func (c *client) fromHub(response *http.Response) bool {
	return c.isEndpoint(response.Request.URL) ||
		response.Header.Get("X-Repo-Commit") != "" || response.Header.Get("X-Error-Code") != ""
}

// note keeps the headers of a response from the hub. The ETag of a redirect is that of its own few words.
func (c *client) note(a *answer, response *http.Response) {
	if !c.fromHub(response) {
		return
	}

	for name, values := range response.Header {
		if name != "Etag" || response.StatusCode == http.StatusOK {
			a.header[name] = values
		}
	}
}

// progress collects a body, and says when more of it has come.
type progress struct {
	buffer bytes.Buffer
	alive  func()
}

func (p *progress) Write(part []byte) (int, error) {
	p.alive()

	return p.buffer.Write(part)
}
