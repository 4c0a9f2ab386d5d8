package nacos_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/nacos"
)

func open(t *testing.T, text string) (*nacos.Config, error) {
	t.Helper()

	address, err := nacos.Parse(text)
	must(t, err)

	config, err := nacos.Open(t.Context(), address)
	if err == nil {
		t.Cleanup(config.Close)
	}

	return config, err
}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()

	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got the error %v, want one with %q", err, text)
	}
}

func TestBothGenerationsOfServers(t *testing.T) {
	t.Run("v1", func(t *testing.T) { exercise(t, start(t, newServer(false))) })
	t.Run("v3", func(t *testing.T) { exercise(t, start(t, newServer(true))) })
}

// The server must be of 2.3 or later, with authentication on. The test leaves three configurations on it.
func TestARealServer(t *testing.T) {
	server := os.Getenv("ROWMILL_TEST_NACOS")
	if server == "" {
		t.Skip("set ROWMILL_TEST_NACOS to nacos://HOST:PORT, and NACOS_USERNAME and NACOS_PASSWORD")
	}

	exercise(t, server)
}

func exercise(t *testing.T, server string) {
	address := server + "/rowmill-test-" + rand.Text() + ".json"
	first, second := []byte("{\"a\": \"退款 & 100% + é\"}\n"), []byte(`{"a": 2}`)

	// Each starts empty, so none is another.
	for _, query := range []string{"", "?group=agents", "?group=agents&namespace=staging"} {
		config, err := open(t, address+query)
		must(t, err)

		holds := func(want []byte) {
			t.Helper()

			if got, err := config.Read(t.Context()); err != nil || string(got) != string(want) {
				t.Fatalf("%q holds %q (%v), want %q", query, got, err, want)
			}
		}

		holds(nil)
		must(t, config.Replace(t.Context(), nil, first))
		holds(first)
		wantError(t, config.Replace(t.Context(), nil, second), "md5 may have changed")
		must(t, config.Replace(t.Context(), first, second))
		wantError(t, config.Replace(t.Context(), first, first), "md5 may have changed")
		holds(second)
	}

	t.Setenv(nacos.PasswordVariable, "wrong")

	_, err := open(t, address)
	wantError(t, err, "refused the login")

	t.Setenv(nacos.UserVariable, "")

	config, err := open(t, address)
	must(t, err)

	_, err = config.Read(t.Context())
	wantError(t, err, "set NACOS_USERNAME and NACOS_PASSWORD")
}

func TestCredentialsStayOutOfErrors(t *testing.T) {
	config, err := open(t, start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "login") {
			login(w, r)
		} else {
			http.Error(w, fmt.Sprintf("bad \x1b %s for %s", r.Header.Get("Authorization"), password), http.StatusBadRequest)
		}
	}))+"/a")
	must(t, err)

	_, err = config.Read(t.Context())
	wantError(t, err, `(HTTP 400: bad \x1b Bearer … for …)`)
}

func TestAPasswordFollowsNoRedirect(t *testing.T) {
	_, err := open(t, start(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/elsewhere" {
			t.Error("the redirect was followed")
		} else {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}
	}))+"/a")
	wantError(t, err, "HTTP 307")
}

func TestAPageThatIsNotNacosIsNoSuccess(t *testing.T) {
	server := start(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Welcome") }))
	t.Setenv(nacos.UserVariable, "")

	for _, query := range []string{"", "?api=v1"} {
		config, err := open(t, server+"/a"+query)
		must(t, err)

		_, err = config.Read(t.Context())
		wantError(t, err, "Welcome")
		wantError(t, config.Replace(t.Context(), nil, []byte("{}")), "Welcome")
	}
}

func TestAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"nacos://h/a.json": "nacos://h:8848/a.json",
		"nacos://h:8848/a?namespace=public&group=DEFAULT_GROUP":  "nacos://h:8848/a",
		"nacos+https://[::1]:443/a?namespace=n&context=/&api=v1": "nacos+https://[::1]:443/a?api=v1&context=%2F&namespace=n",
	} {
		if got, err := nacos.Parse(text); err != nil || got.String() != want {
			t.Errorf("%s is %s (%v), want %s", text, got, err, want)
		}
	}

	for text, want := range map[string]string{
		"nacos://me:hunter2@h/a":       "takes no credentials",
		"nacos://me:hunter2/x@h/a":     "takes no credentials",
		"nacos://h/a?password=hunter2": `no parameter "password"`,
		"nacos://h/a?grup=g":           `did you mean "group"`,
		"nacos://h/a?namespace=":       "takes one value",
		"nacos://h/a?group=a+b":        "letters, digits",
		"nacos://h/a?api=v2":           "v1 or v3",
		"nacos://h/nacos/a":            "a data id alone",
		"nacos://h":                    "a data id alone",
		"nacos:///a":                   "nacos://HOST",
	} {
		_, err := nacos.Parse(text)
		if wantError(t, err, want); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error has the password: %v", err)
		}
	}
}
