// Package s3test is a small S3 server in memory, for tests that must not need a real one, and for faults that a real
// one cannot be made to have. It checks no signature.
package s3test

import (
	"bytes"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Bucket is the name of a server's only bucket.
const Bucket = "bucket"

// Server holds one bucket.
type Server struct {
	URL string

	mutex     sync.Mutex
	objects   map[string]object
	uploads   map[string]*upload
	requests  []string
	intercept Interceptor
}

type object struct {
	content  []byte
	header   http.Header
	etag     string
	modified time.Time
}

// Interceptor stands before the server. It may answer a request itself, or pass it to store.
type Interceptor func(w http.ResponseWriter, r *http.Request, store http.Handler)

// Start starts a server, and points the test's AWS_* variables at it.
func Start(t testing.TB) *Server {
	s := &Server{objects: map[string]object{}, uploads: map[string]*upload{}}

	running := httptest.NewServer(s)
	t.Cleanup(func() {
		running.CloseClientConnections()
		running.Close()
	})

	s.URL = running.URL
	Point(t, s.URL, "tester", "not-a-"+"secret")

	return s
}

// Point sets the test's AWS_* variables, so that nothing of the user's own is read and no other host is asked.
func Point(t testing.TB, endpoint, accessKey, secretKey string) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}

	none := filepath.Join(t.TempDir(), "none")

	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": secretKey,
		"AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none, "AWS_EC2_METADATA_DISABLED": "true",
	} {
		t.Setenv(name, value)
	}
}

// Put stores an object, in place of any that has its key.
func (s *Server) Put(key string, content []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	s.store(key, content, nil)
}

// Remove deletes an object.
func (s *Server) Remove(key string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	delete(s.objects, key)
}

// Objects returns the content of every object, by key.
func (s *Server) Objects() map[string]string {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	contents := map[string]string{}
	for key, o := range s.objects {
		contents[key] = string(o.content)
	}

	return contents
}

// Requests returns the method and path of each request since the last call, as in "GET /bucket/key".
func (s *Server) Requests() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	requests := s.requests
	s.requests = nil

	return requests
}

// Intercept sends later requests through an interceptor, or through none if it is nil.
func (s *Server) Intercept(intercept Interceptor) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	s.intercept = intercept
}

// Refuse answers with one of S3's errors.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, http.StatusText(status))
}

// ServeHTTP implements [http.Handler].
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	s.requests = append(s.requests, r.Method+" "+r.URL.Path)
	intercept := s.intercept
	s.mutex.Unlock()

	if intercept == nil {
		s.serve(w, r)
	} else {
		intercept(w, r, http.HandlerFunc(s.serve))
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	body, err := io.ReadAll(r.Body)

	switch {
	case err != nil:
		Refuse(w, http.StatusBadRequest, "IncompleteBody")
	case bucket != Bucket:
		Refuse(w, http.StatusNotFound, "NoSuchBucket")
	case r.URL.Query().Has("uploads") || r.URL.Query().Has("uploadId"):
		s.multipart(w, r, key, body)
	case key == "":
		s.list(w, r)
	case r.Method == http.MethodPut:
		s.put(w, r, key, body)
	case r.Method == http.MethodDelete:
		s.Remove(key)
		w.WriteHeader(http.StatusNoContent)
	default:
		s.get(w, r, key)
	}
}

func (s *Server) store(key string, content []byte, request http.Header) object {
	o := object{content: content, header: http.Header{}, etag: etagOf(content), modified: time.Now().UTC()}

	for name, values := range request {
		if strings.HasPrefix(name, "X-Amz-Meta-") || strings.HasPrefix(name, "X-Amz-Server-Side-") {
			o.header[name] = values
		}
	}

	s.objects[key] = o

	return o
}

func etagOf(content []byte) string {
	return fmt.Sprintf(`"%.16x"`, sha256.Sum256(content))
}

func (s *Server) put(w http.ResponseWriter, r *http.Request, key string, content []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	old, exists := s.objects[key]
	wanted := r.Header.Get("If-Match")

	if exists && r.Header.Get("If-None-Match") == "*" || wanted != "" && (!exists || wanted != old.etag) {
		Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")

		return
	}

	w.Header().Set("ETag", s.store(key, content, r.Header).etag)
}

func (s *Server) get(w http.ResponseWriter, r *http.Request, key string) {
	s.mutex.Lock()
	o, exists := s.objects[key]
	s.mutex.Unlock()

	switch {
	case !exists:
		Refuse(w, http.StatusNotFound, "NoSuchKey")
	case len(o.content) == 0 && r.Header.Get("Range") != "":
		Refuse(w, http.StatusRequestedRangeNotSatisfiable, "InvalidRange")
	default:
		maps.Copy(w.Header(), o.header)
		w.Header().Set("ETag", o.etag)
		http.ServeContent(w, r, "", o.modified, bytes.NewReader(o.content))
	}
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	type entry struct {
		Key, ETag    string
		Size         int
		LastModified time.Time
	}

	var page struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		Contents              []entry
		IsTruncated           bool
		NextContinuationToken string
	}

	query := r.URL.Query()
	after := max(query.Get("start-after"), query.Get("continuation-token"))

	most, err := strconv.Atoi(query.Get("max-keys"))
	if err != nil {
		most = 1000
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()

	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		if key <= after || !strings.HasPrefix(key, query.Get("prefix")) {
			continue
		}

		if len(page.Contents) == most {
			page.IsTruncated, page.NextContinuationToken = true, page.Contents[most-1].Key

			break
		}

		o := s.objects[key]
		page.Contents = append(page.Contents, entry{Key: key, ETag: o.etag, Size: len(o.content), LastModified: o.modified})
	}

	_ = xml.NewEncoder(w).Encode(page)
}
