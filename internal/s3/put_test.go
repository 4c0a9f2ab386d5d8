package s3_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/s3"
	"github.com/rowmill/rowmill/internal/s3/s3test"
)

func TestPutIfAbsentSettlesEveryOutcome(t *testing.T) {
	type turns = []s3test.Interceptor

	var (
		pass, drop = s3test.Passing, s3test.Dropping
		conflict   = s3test.Refusing(409, "ConditionalRequestConflict")
		taken      = s3test.Refusing(412, "PreconditionFailed")
		broken     = s3test.Refusing(500, "InternalError")
		denied     = s3test.Refusing(403, "AccessDenied")
		errFailed  = errors.New("any other error")
	)

	for name, c := range map[string]struct {
		puts   turns
		rival  string
		want   error
		stored string
	}{
		"free":                          {puts: turns{pass}, stored: "ours"},
		"taken":                         {puts: turns{pass}, rival: "theirs", want: fs.ErrExist, stored: "theirs"},
		"409, and the rival failed":     {puts: turns{conflict, pass}, stored: "ours"},
		"409, and the rival won":        {puts: turns{conflict, pass}, rival: "theirs", want: fs.ErrExist, stored: "theirs"},
		"409 for ever":                  {puts: turns{conflict}, want: errFailed},
		"412, but it is gone since":     {puts: turns{taken, pass}, stored: "ours"},
		"412, as a proxy sent it twice": {puts: turns{s3test.After(taken)}, stored: "ours"},
		"the request is lost":           {puts: turns{drop, pass}, stored: "ours"},
		"the request is lost to a rival": {
			puts: turns{drop, pass}, rival: "theirs", want: fs.ErrExist, stored: "theirs",
		},
		"the answer is lost":        {puts: turns{s3test.After(drop), pass}, stored: "ours"},
		"every answer is lost":      {puts: turns{s3test.After(drop)}, stored: "ours"},
		"500, though it was stored": {puts: turns{s3test.After(broken), pass}, stored: "ours"},
		"stored, lost, then denied": {puts: turns{s3test.After(drop), denied}, stored: "ours"},
		"500 for ever":              {puts: turns{broken}, want: s3.ErrUnsettled},
		"500 for ever, and a rival": {puts: turns{broken}, rival: "theirs", want: fs.ErrExist, stored: "theirs"},
		"lost, then denied":         {puts: turns{drop, denied}, want: s3.ErrUnsettled},
		"denied":                    {puts: turns{denied}, want: errFailed},
	} {
		server, bucket := start(t)
		if c.rival != "" {
			server.Put("log", []byte(c.rival))
		}

		server.Intercept(s3test.InTurn("PUT", c.puts...))

		got := bucket.PutIfAbsent(t.Context(), "log", []byte("ours"))
		if got != nil && !errors.Is(got, fs.ErrExist) && !errors.Is(got, s3.ErrUnsettled) {
			got = errFailed
		}

		if stored := server.Objects()["log"]; !errors.Is(got, c.want) || stored != c.stored {
			t.Errorf("%s: got %v and %q, want %v and %q", name, got, stored, c.want, c.stored)
		}

		if requests := strings.Join(server.Requests(), " "); strings.Contains(requests, "DELETE") {
			t.Errorf("%s: %s", name, requests)
		}
	}
}

func TestAPutIsToldFromARivalsEqualOne(t *testing.T) {
	server, bucket := start(t)
	must(t, bucket.PutIfAbsent(t.Context(), "log", []byte("same")))
	server.Intercept(s3test.InTurn("PUT", s3test.Dropping, s3test.Passing))

	if err := bucket.PutIfAbsent(t.Context(), "log", []byte("same")); !errors.Is(err, fs.ErrExist) {
		t.Errorf("got %v", err)
	}
}

func TestAPutThatCannotBeReadBackOrIsCancelledStaysUnsettled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	for _, fault := range []s3test.Interceptor{
		s3test.Dropping,
		func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			cancel()
			stalling(w, r, store)
		},
	} {
		server, bucket := start(t)
		server.Intercept(s3test.After(fault))

		err := bucket.PutIfAbsent(ctx, "log", []byte("ours"))
		if !errors.Is(err, s3.ErrUnsettled) || errors.Is(err, fs.ErrExist) || server.Objects()["log"] != "ours" {
			t.Errorf("got %v, and the store has %v", err, server.Objects())
		}
	}
}

func TestProbe(t *testing.T) {
	var server *s3test.Server

	removing := func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		server.Remove("probe")
		store.ServeHTTP(w, r)
	}

	for name, c := range map[string]struct {
		store     s3test.Interceptor
		key, want string
	}{
		"a good store":          {store: s3test.Passing},
		"with a key":            {store: s3test.Passing, key: "key"},
		"with a lost answer":    {store: s3test.InTurn("PUT", s3test.After(s3test.Dropping), s3test.Passing)},
		"beside gc":             {store: s3test.InTurn("PUT", s3test.Passing, removing, s3test.Passing)},
		"beside gc, with a key": {store: s3test.InTurn("GET", removing, s3test.Passing), key: "key"},
		"condition ignored":     {store: s3test.Ignoring("If-None-Match"), want: "ignores conditional writes"},
		"condition unknown":     {store: s3test.Refusing(501, "NotImplemented"), want: "does not support conditional"},
		"key ignored": {
			store: s3test.Ignoring("X-Amz-Server-Side-Encryption"), key: "key", want: "ignores the KMS",
		},
	} {
		server = s3test.Start(t)
		server.Intercept(c.store)

		bucket := connect(t)
		if c.key != "" {
			must(t, bucket.Encrypt(c.key))
		}

		err := bucket.Probe(t.Context(), "probe")
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}

		if left := server.Objects(); len(left) > 0 {
			t.Errorf("%s left %v", name, left)
		}
	}
}

func section(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

func TestAnUploadOutlivesLostAnswers(t *testing.T) {
	lost := s3test.After(s3test.Dropping)

	for _, size := range []int{1000, 17 << 20} {
		server, bucket := start(t)
		puts := s3test.InTurn("PUT", lost, s3test.Dropping, s3test.Passing)
		posts := s3test.InTurn("POST", s3test.Passing, lost, s3test.Passing)

		server.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			puts(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { posts(w, r, store) }))
		})

		content := noise(size)
		must(t, bucket.Put(t.Context(), "a", section(content)))

		if server.Objects()["a"] != string(content) || server.Unfinished() > 0 {
			t.Errorf("%d bytes were not stored, or parts are left", size)
		}
	}
}

func TestAnUploadThatFailsLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	cancelling := func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		cancel()
		stalling(w, r, store)
	}
	failsLate := func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		store.ServeHTTP(httptest.NewRecorder(), r)
		s3test.Refuse(w, http.StatusOK, "InternalError")
	}

	for _, c := range []struct {
		size  int
		fault s3test.Interceptor
	}{
		{1000, s3test.InTurn("PUT", s3test.After(s3test.Dropping))},
		{17 << 20, s3test.InTurn("PUT", s3test.Passing, s3test.Refusing(403, "AccessDenied"))},
		{17 << 20, s3test.InTurn("POST", s3test.Passing, failsLate)},
		{17 << 20, s3test.InTurn("PUT", cancelling)},
	} {
		server, bucket := start(t)
		server.Intercept(c.fault)

		err := bucket.Put(ctx, "a", section(make([]byte, c.size)))
		if err == nil || len(server.Objects()) > 0 || server.Unfinished() > 0 {
			t.Errorf("got %v, with %d objects and %d uploads left", err, len(server.Objects()), server.Unfinished())
		}
	}
}
