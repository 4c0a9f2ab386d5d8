package gateway

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	fake "github.com/rowmill/rowmill/internal/gateway/gatewaytest"
)

func askAt(t *testing.T, baseURL string) error {
	client := New(Config{Role: "judge", BaseURL: baseURL, Model: "small", Retries: new(0)})
	defer client.Close()

	_, err := client.Chat(t.Context(), saying("row"), nil)

	return err
}

func TestConnectionsAreKeptForTheWholeConcurrency(t *testing.T) {
	const concurrency = 128

	var (
		opened atomic.Int64
		wave   sync.WaitGroup
	)

	server := httptest.NewUnstartedServer(fake.Unstarted(func(fake.Request) fake.Reply {
		wave.Done()
		wave.Wait()

		return fake.Say("fine")
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}

	server.Start()
	defer server.Close()

	client := New(Config{BaseURL: server.URL + "/v1?api-version=1", Model: "small", Concurrency: concurrency})
	defer client.Close()

	for range 3 {
		var all sync.WaitGroup

		wave.Add(concurrency)

		for range concurrency {
			all.Go(func() {
				_, err := client.Chat(t.Context(), saying("row"), nil)
				equal(t, err, nil)
			})
		}

		all.Wait()
	}

	equal(t, opened.Load(), concurrency)
}

func TestTLSFailuresStopTheRun(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)

	untrusted.StartTLS()
	defer untrusted.Close()

	mentions(t, askAt(t, untrusted.URL), "no secure connection", "certificate", "SSL_CERT_FILE")

	plain := fake.New(t, nil)
	mentions(t, askAt(t, strings.Replace(plain.URL, "http:", "https:", 1)), "no secure connection", "scheme")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	other := fake.New(t, fake.Always(fake.Say("fine")))
	first := fake.New(t, fake.Always(fake.Raw(308, "").With("Location", other.URL+"/chat/completions")))

	mentions(t, askAt(t, first.URL), "redirects to "+other.URL)
	equal(t, other.Count(), 0)
}

func TestAProxyFromTheEnvironmentIsUsedAndNamed(t *testing.T) {
	proxy := fake.New(t, fake.Always(fake.Say("fine")))

	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY"} {
		t.Setenv(name, strings.Replace(proxy.URL, "//", "//user:s3cret@", 1))
		t.Setenv(strings.ToLower(name), "")
	}

	equal(t, askAt(t, "http://gateway.test/v1"), nil)
	mentions(t, askAt(t, "https://gateway.test/v1"), "the proxy in HTTPS_PROXY", "HTTP 404")

	proxy.Close()

	err := askAt(t, "http://gateway.test/v1")
	if mentions(t, err, "the proxy in HTTP_PROXY", "NO_PROXY"); strings.Contains(err.Error(), "s3cret") {
		t.Errorf("the password is in %v", err)
	}
}

func TestAnEndlessReplyIsGivenUp(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for block := make([]byte, 1<<20); ; {
			if _, err := w.Write(block); err != nil {
				return
			}
		}
	}))
	defer server.Close()

	mentions(t, askAt(t, server.URL), "unanswered", "more than 32 MiB")
}
