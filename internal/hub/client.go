package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// noEntry is the hub's code for a path that a commit does not have.
const noEntry = "EntryNotFound"

// client asks the hub about one model.
type client struct {
	repo      repo
	endpoint  *url.URL
	token     string
	transport *http.Transport
	pause     time.Duration
}

func newClient(r repo, pause time.Duration) (*client, error) {
	address, err := endpoint()
	if err != nil {
		return nil, err
	}

	token, err := accessToken()
	if err != nil {
		return nil, err
	}

	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true}

	return &client{repo: r, endpoint: address, token: token, transport: transport, pause: cmp.Or(pause, firstPause)}, nil
}

func (c *client) close() { c.transport.CloseIdleConnections() }

// address returns the URL of a path below the endpoint. Parts are escaped whole, as the hub wants a revision's slashes.
func (c *client) address(path string, parts ...string) string {
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}

	return strings.TrimRight(c.endpoint.String(), "/") + "/" + path
}

// resolve returns the commit that the revision stands for now.
func (c *client) resolve(ctx context.Context, persist bool) (commit string, err error) {
	address := c.address(c.repo.name, "resolve", c.repo.revision, tokenizerFile)

	attempt := func() error {
		a, err := c.ask(ctx, http.MethodHead, address, patience("HF_HUB_ETAG_TIMEOUT", 10*time.Second))

		switch {
		case err != nil:
			return err
		case a.code() == noEntry:
			return errNoTokenizer
		case a.status != http.StatusOK:
			return c.refusal(a)
		}

		if commit = a.header.Get("X-Repo-Commit"); !commitHash.MatchString(commit) {
			return &fault{text: c.endpoint.Host + " does not name the model's commit, as a hub does; " +
				"check HF_ENDPOINT and any proxy"}
		}

		return nil
	}

	if persist {
		err = c.retry(ctx, attempt)
	} else {
		err = attempt()
	}

	return commit, err
}

// get returns the answer for something that may be absent.
func (c *client) get(ctx context.Context, address string) (a answer, found bool, err error) {
	a, err = c.ask(ctx, http.MethodGet, address, patience("HF_HUB_DOWNLOAD_TIMEOUT", 30*time.Second))

	switch {
	case err != nil || a.status == http.StatusOK:
		return a, err == nil, err
	case a.status == http.StatusNotFound && !a.elsewhere && (a.code() == "" || a.code() == noEntry):
		return a, false, nil
	default:
		return a, false, c.refusal(a)
	}
}

// download's file is absent only if the hub itself says so. A bare 404 may be a mirror's gap, not to be cached.
func (c *client) download(ctx context.Context, commit, name string) (f file, found bool, err error) {
	address := c.address(c.repo.name+"/resolve/"+commit, strings.Split(name, "/")...)

	err = c.retry(ctx, func() error {
		a, exists, err := c.get(ctx, address)
		if f, found = (file{name: name, absent: a.code() == noEntry, content: a.body}), exists; !found {
			return err
		}

		tag := cmp.Or(a.header.Get("X-Linked-Etag"), a.header.Get("Etag"))
		f.hash = strings.Trim(strings.TrimPrefix(tag, "W/"), `"`)
		size := a.header.Get("X-Linked-Size")

		if size != "" && size != strconv.Itoa(len(a.body)) || !matches(a.body, f.hash) {
			return &fault{passing: true, text: fmt.Sprintf("%s came from %s with the wrong size or hash", name, c.endpoint.Host)}
		}

		if !contentHash.MatchString(f.hash) {
			f.hash = gitID(a.body)
		}

		return nil
	})

	return f, found, err
}

func (c *client) templates(ctx context.Context, commit string) (names []string, err error) {
	var entries []struct{ Type, Path string }

	err = c.retry(ctx, func() error {
		a, found, err := c.get(ctx, c.address("api/models/"+c.repo.name, "tree", commit, templateFolder))
		if found && json.Unmarshal(a.body, &entries) != nil {
			return errors.New(c.endpoint.Host + " does not list the model's files as a hub does; check HF_ENDPOINT")
		}

		return err
	})

	for _, entry := range entries {
		if name, ok := strings.CutPrefix(entry.Path, templateFolder+"/"); ok && entry.Type == "file" && isTemplateName(name) {
			names = append(names, name)
		}
	}

	return names, err
}

// refusal explains an answer. It never repeats the server's own words, which could hold the token.
func (c *client) refusal(a answer) error {
	host := c.endpoint.Host
	status := strings.TrimSpace(fmt.Sprintf("%d %s", a.status, http.StatusText(a.status)))

	access := "set HF_TOKEN to a token that may read it"
	if c.token != "" {
		access = "check that your token (HF_TOKEN, or that of 'hf auth login') is valid and may read it"
	}

	switch code := a.code(); {
	case a.status >= 500 || a.status == http.StatusTooManyRequests || a.status == http.StatusRequestTimeout:
		seconds, _ := strconv.ParseInt(a.header.Get("Retry-After"), 10, 32) // without one, the usual pause does

		return &fault{passing: true, wait: time.Duration(seconds) * time.Second, text: host + " answers " + status}
	case a.elsewhere:
		return &fault{passing: true, text: "the store that " + host + " keeps its files in answers " + status}
	case code == "GatedRepo":
		return &fault{text: fmt.Sprintf("the model is gated; accept its terms at %s://%s/%s, and %s",
			c.endpoint.Scheme, host, c.repo.name, access)}
	case code == "RevisionNotFound":
		return fmt.Errorf("the model has no branch, tag or commit %q", c.repo.revision)
	case code == "RepoNotFound" || a.status == http.StatusUnauthorized:
		return &fault{text: fmt.Sprintf("there is no such folder, and %s shows no such model; "+
			"check the name, and if the model is private, %s", host, access)}
	case a.status == http.StatusForbidden:
		return &fault{text: fmt.Sprintf("%s refuses the model (%s); check the name, and %s", host, status, access)}
	case a.status == http.StatusNotFound:
		return &fault{text: fmt.Sprintf(
			"there is no such folder, and %s has no such model, no revision %q of it, or no %s in it",
			host, c.repo.revision, tokenizerFile)}
	default:
		return &fault{text: host + " answers " + status + "; check HF_ENDPOINT and any proxy"}
	}
}
