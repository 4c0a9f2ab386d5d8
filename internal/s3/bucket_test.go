package s3_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/s3"
	"github.com/rowmill/rowmill/internal/s3/s3test"
)

const tries = 3

func must(t testing.TB, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()

	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got the error %v, want one with %q", err, word)
		}
	}
}

func noise(size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)

	return content
}

func connect(t *testing.T) *s3.Bucket {
	bucket, err := s3.Connect(t.Context(), s3test.Bucket)
	must(t, err)
	bucket.Hurry(tries)

	return bucket
}

func start(t *testing.T) (*s3test.Server, *s3.Bucket) {
	server := s3test.Start(t)

	return server, connect(t)
}

func stalling(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)

	<-r.Context().Done()
}

func TestParse(t *testing.T) {
	for url, want := range map[string]string{
		"s3://bucket":                "bucket|",
		"s3://bucket/":               "bucket|",
		"s3://my.bucket/a/b/":        "my.bucket|a/b/",
		"s3://bucket/a b?c#d%20@e:f": "bucket|a b?c#d%20@e:f",
		"s3:/bucket":                 "",
		"s3://":                      "",
		"s3:///key":                  "",
		"s3://a b/key":               "",
		"s3://host:9000/bucket":      "",
		"s3://id:hidden@bucket/key":  "",
		"s3://id:hidden/x@bucket":    "",
	} {
		bucket, key, err := s3.Parse(url)
		if err == nil && bucket+"|"+key != want || err != nil && (want != "" || strings.Contains(err.Error(), "hidden")) {
			t.Errorf("%s: got %q, %q, %v", url, bucket, key, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("s3://bucket/a/b")

	f.Fuzz(func(t *testing.T, url string) {
		bucket, key, err := s3.Parse(url)
		if whole := "s3://" + bucket + "/" + key; err == nil && whole != url && whole != url+"/" {
			t.Errorf("%q became %q", url, whole)
		}
	})
}

func TestAListingGoesOnWhereAFaultEndedIt(t *testing.T) {
	const objects = 2500

	server, bucket := start(t)
	for i := range objects {
		server.Put(fmt.Sprintf("a/%04d", i), nil)
	}

	// Every page but the first fails once, which with one try would otherwise be the end.
	bucket.Hurry(1)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.URL.Query().Has("continuation-token") {
			s3test.Refuse(w, http.StatusServiceUnavailable, "SlowDown")
		} else {
			store.ServeHTTP(w, r)
		}
	})

	found, err := bucket.List(t.Context(), "a/", "", 0)
	if err != nil || len(found) != objects {
		t.Fatalf("got %d objects, %v", len(found), err)
	}

	for i, object := range found {
		if object.Key != fmt.Sprintf("a/%04d", i) {
			t.Fatalf("object %d is %s", i, object.Key)
		}
	}
}

func TestACancelledListingIsNotAnEmptyOne(t *testing.T) {
	_, bucket := start(t)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	if _, err := bucket.List(ctx, "a/", "", 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAStoreThatListsFromElsewhereIsRefused(t *testing.T) {
	server, bucket := start(t)
	server.Put("a/1", nil)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		r.URL.RawQuery = ""
		store.ServeHTTP(w, r)
	})

	_, err := bucket.List(t.Context(), "a/", "a/2", 0)
	wantError(t, err, "does not list keys in order")
}

func TestLastingFaultsSayWhatToDoAndAreNotTriedAgain(t *testing.T) {
	for _, c := range []struct {
		status     int
		code, want string
		is         error
	}{
		{404, "NoSuchKey", "no such object", fs.ErrNotExist},
		{404, "NoSuchBucket", `has no bucket "bucket"`, nil},
		{403, "AccessDenied", "access is denied", fs.ErrPermission},
		{403, "InvalidAccessKeyId", "AWS_ACCESS_KEY_ID", fs.ErrPermission},
		{403, "SignatureDoesNotMatch", "AWS_SECRET_ACCESS_KEY", fs.ErrPermission},
		{400, "InvalidToken", "AWS_SESSION_TOKEN", fs.ErrPermission},
		{403, "RequestTimeTooSkewed", "clock", nil},
		{400, "KMS.NotFoundException", "KMS key", nil},
		{507, "XMinioStorageFull", "the store is full", nil},
		{400, "Novel", "answered Novel: Bad Request", nil},
	} {
		server, bucket := start(t)
		server.Intercept(s3test.Refusing(c.status, c.code))

		_, err := bucket.Stat(t.Context(), "a")
		wantError(t, err, "reading s3://bucket/a: ", c.want)

		for _, kind := range []error{fs.ErrNotExist, fs.ErrPermission} {
			if errors.Is(err, kind) != errors.Is(c.is, kind) {
				t.Errorf("%s is %q: %t", c.code, kind, errors.Is(err, kind))
			}
		}

		if requests := server.Requests(); len(requests) != 1 || s3.Passing(err) {
			t.Errorf("%s was taken to pass: %v", c.code, requests)
		}
	}
}

func TestErrorsHoldNoSecretAndNoControlCharacter(t *testing.T) {
	server := s3test.Start(t)
	t.Setenv("AWS_SESSION_TOKEN", "hidden-"+"token")

	for _, page := range []string{
		"<html>\x1b[2J %s</html>",
		"<Error><Code>Odd</Code><Message>line\n\u202e%s</Message></Error>",
	} {
		server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, page, r.Header.Get("X-Amz-Security-Token"))
		})

		_, err := connect(t).Stat(t.Context(), "a")
		if err == nil || strings.Contains(err.Error(), "hidden") || strings.ContainsAny(err.Error(), "\n\x1b\u202e") {
			t.Errorf("got %q", err)
		}
	}
}

func TestPassingFaultsAreTriedAgain(t *testing.T) {
	for name, fault := range map[string]s3test.Interceptor{
		"500":     s3test.Refusing(500, "InternalError"),
		"503":     s3test.Refusing(503, "SlowDown"),
		"429":     s3test.Refusing(429, "TooManyRequests"),
		"dropped": s3test.Dropping,
	} {
		server, bucket := start(t)
		server.Put("a", nil)
		server.Intercept(s3test.InTurn("DELETE", fault, fault, s3test.Passing))

		if err := bucket.Delete(t.Context(), "a"); err != nil || len(server.Objects()) > 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAStalledStoreIsGivenUpAndThenNotWaitedFor(t *testing.T) {
	server, bucket := start(t)
	bucket.Expect(50 * time.Millisecond)
	server.Intercept(stalling)

	for range 100 {
		err := bucket.Delete(t.Context(), "a")
		if wantError(t, err, server.URL, "nothing arrived for 50ms"); !s3.Passing(err) {
			t.Fatal("a stall was taken to last")
		}
	}

	if requests := server.Requests(); len(requests) > tries+1 {
		t.Errorf("made %d requests", len(requests))
	}
}

func TestAStoreThatComesBackGetsEveryTryAgain(t *testing.T) {
	server, bucket := start(t)
	fail := s3test.Refusing(400, "RequestTimeout")
	server.Intercept(s3test.InTurn("DELETE", fail, fail, fail, s3test.Passing, fail, fail, s3test.Passing))

	wantError(t, bucket.Delete(t.Context(), "a"), "RequestTimeout")
	must(t, bucket.Delete(t.Context(), "a"))
	must(t, bucket.Delete(t.Context(), "a"))
}

func TestAnEndpointThatCannotBeUsedIsNamed(t *testing.T) {
	plain := httptest.NewServer(http.NotFoundHandler())
	s3test.Point(t, strings.Replace(plain.URL, "http", "https", 1), "id", "key")

	_, err := connect(t).Stat(t.Context(), "a")
	wantError(t, err, "does not speak TLS")

	plain.Close()
	t.Setenv("AWS_ENDPOINT_URL", plain.URL)

	err = connect(t).PutIfAbsent(t.Context(), "a", nil)
	if wantError(t, err, "cannot reach "+plain.URL); errors.Is(err, s3.ErrUnsettled) {
		t.Error("a put that was never sent is in doubt")
	}
}

func TestTheBucketIsFollowedToItsRegion(t *testing.T) {
	server, bucket := start(t)
	server.Put("a", []byte("text"))
	server.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/") {
			store.ServeHTTP(w, r)
		} else {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			s3test.Refuse(w, http.StatusMovedPermanently, "PermanentRedirect")
		}
	})

	for range 2 {
		_, err := bucket.Stat(t.Context(), "a")
		must(t, err)
	}

	if requests := server.Requests(); len(requests) != 3 {
		t.Errorf("got %v", requests)
	}
}
