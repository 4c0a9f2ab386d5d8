// Package nacos reads and writes one configuration on a Nacos server, of 1.x, 2.x or 3.x, over HTTP.
//
// Credentials come from the environment. They are never in a URL or an error, and never follow a redirect.
package nacos

import (
	"cmp"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/rowmill/rowmill/internal/visible"
)

const (
	timeout      = 15 * time.Second
	maxReply     = 32 << 20
	maxQuotation = 200

	pathHint = "; check the port, which is the server's and not the console's, and the parameter context"
)

// Config is one configuration. It must be closed.
type Config struct {
	at     Address
	api    api
	client *http.Client

	user, password, token string
}

// Open finds out which API the server has, and logs in if the environment names a user.
func Open(ctx context.Context, at Address) (*Config, error) {
	c := &Config{at: at, user: os.Getenv(UserVariable), password: os.Getenv(PasswordVariable), client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment},
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}

	err := c.chooseAPI(ctx)
	if err == nil && c.user != "" {
		err = c.login(ctx)
	}

	if err != nil {
		c.Close()
		return nil, err
	}

	return c, nil
}

// Close ends the connections.
func (c *Config) Close() {
	c.client.CloseIdleConnections()
}

// chooseAPI takes v3 unless the server has no such path. It needs no credentials, as a refusal shows the path too.
func (c *Config) chooseAPI(ctx context.Context) error {
	if c.api = v3(); c.at.api == v1().name {
		c.api = v1()
	}

	if c.at.api != "" {
		return nil
	}

	r, err := c.get(ctx)
	if r.status == http.StatusNotFound && !c.api.saysAbsent(r) {
		c.api = v1()
	}

	return err
}

func (c *Config) login(ctx context.Context) error {
	r, err := c.post(ctx, c.api.loginPath, url.Values{"username": {c.user}, "password": {c.password}}, http.Header{})
	if err != nil {
		return err
	}

	if r.status == http.StatusNotFound {
		return fmt.Errorf("there is no login at %s%s", c.at.endpoint(c.api.loginPath), pathHint)
	}

	if c.token = gjson.Get(r.body, "accessToken").Str; r.status != http.StatusOK || c.token == "" {
		// The reply is not quoted, as it may hold a token under another name.
		return fmt.Errorf("the server refused the login at %s (HTTP %d); check %s and %s",
			c.at.endpoint(c.api.loginPath), r.status, UserVariable, PasswordVariable)
	}

	return nil
}

// Read returns the content, which is empty only if there is no such configuration.
func (c *Config) Read(ctx context.Context) ([]byte, error) {
	r, err := c.get(ctx)
	if err != nil || c.api.saysAbsent(r) {
		return nil, err
	}

	content := gjson.Get(r.body, c.api.result+".content").Str
	if r.status != http.StatusOK || content == "" {
		return nil, c.refusal("read", r)
	}

	return []byte(content), nil
}

// Replace writes JSON in place of what [Config.Read] returned. From 2.3 on, a server refuses that if another writer has
// been first. It takes any hash for a configuration that it does not have, so the same holds for the first write.
func (c *Config) Replace(ctx context.Context, old, content []byte) error {
	form := c.api.naming(c.at)
	form.Set("type", "json")
	form.Set("content", string(content))

	r, err := c.post(ctx, c.api.configPath, form, http.Header{"casMd5": {fmt.Sprintf("%x", md5.Sum(old))}})
	if err != nil {
		return err
	}

	if r.status != http.StatusOK || gjson.Get(r.body, c.api.result).Type != gjson.True {
		return c.refusal("write", r)
	}

	return nil
}

type reply struct {
	status int
	body   string
}

func (c *Config) get(ctx context.Context) (reply, error) {
	address := c.at.endpoint(c.api.configPath) + "?" + c.api.reading(c.at).Encode()

	return c.send(ctx, http.MethodGet, address, "", http.Header{})
}

func (c *Config) post(ctx context.Context, path string, form url.Values, header http.Header) (reply, error) {
	header.Set("Content-Type", "application/x-www-form-urlencoded; charset=UTF-8")

	return c.send(ctx, http.MethodPost, c.at.endpoint(path), form.Encode(), header)
}

func (c *Config) send(ctx context.Context, method, address, body string, header http.Header) (reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return reply{}, err
	}

	if request.Header = header; c.token != "" {
		header.Set("Authorization", "Bearer "+c.token)
	}

	response, err := c.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return reply{}, fmt.Errorf("there is no answer from %s: %w", c.at.host, failed.Err)
	} else if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()

	text, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return reply{}, fmt.Errorf("the answer from %s broke off: %w", c.at.host, err)
	}

	return reply{response.StatusCode, string(text)}, nil
}

func (c *Config) refusal(what string, r reply) error {
	hint := ""

	switch denied := r.status == http.StatusUnauthorized || r.status == http.StatusForbidden; {
	case denied && c.user == "":
		hint = fmt.Sprintf("; set %s and %s", UserVariable, PasswordVariable)
	case denied:
		hint = "; the user needs to read and write in this namespace"
	case r.status == http.StatusNotFound:
		hint = pathHint
	}

	return fmt.Errorf("the server refused the %s at %s (HTTP %d: %s)%s",
		what, c.at.endpoint(c.api.configPath), r.status, c.quote(r.body), hint)
}

// quote returns the gist of an error's body, without the credentials that it may echo.
func (c *Config) quote(body string) string {
	text := cmp.Or(gjson.Get(body, "data").Str, gjson.Get(body, "message").Str, gjson.Get(body, "error").Str, body)

	for _, secret := range []string{c.token, c.password, url.QueryEscape(c.password)} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "…")
		}
	}

	return visible.Text(fmt.Sprintf("%.*s", maxQuotation, cmp.Or(strings.TrimSpace(text), "no text")))
}
