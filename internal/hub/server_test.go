package hub_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

const (
	name  = "acme/tiny"
	token = "hf_" + "madeUpForTests"

	first  = "1111111111111111111111111111111111111111"
	second = "2222222222222222222222222222222222222222"
)

// server is a hub with one model. Like the real one, it redirects to a store for large files, here tokenizer.json.
type server struct {
	*httptest.Server

	store *httptest.Server
	cache string // the model's folder in the cache

	mu       sync.Mutex
	refs     texts
	commits  map[string]texts
	requests []request

	// before may answer in the hub's place, and then returns true.
	before func(http.ResponseWriter, *http.Request) bool
}

type request struct {
	line, authorization string
	toStore             bool
}

// serve starts a hub, and leaves nothing of the user's own in the environment.
func serve(t *testing.T) *server {
	t.Helper()

	s := &server{
		refs: texts{"main": first, "refs/pr/1": second},
		commits: map[string]texts{
			first: {"tokenizer.json": vocabulary, "chat_template.jinja": "one", "config.json": `{"eos_token_id": 1}`},
			second: {
				"tokenizer.json": vocabulary, "chat_template.jinja": "two", "additional_chat_templates/tool use.jinja": "t",
			},
		},
	}

	routes := http.NewServeMux()
	routes.HandleFunc("/"+name+"/resolve/{revision}/{file...}", s.file)
	routes.HandleFunc("/api/models/"+name+"/tree/{commit}/{folder}", s.tree)
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, 401, "RepoNotFound") })

	s.Server = httptest.NewServer(s.record(routes, false))
	s.store = httptest.NewServer(s.record(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Etag", `"`+strings.Repeat("a", 64)+`"`) // looks like the content's hash, and is not
		fmt.Fprint(w, vocabulary)
	}), true))

	t.Cleanup(s.Close)
	t.Cleanup(s.store.Close)

	for variable := range strings.FieldsSeq(`HF_HOME HF_HUB_CACHE HUGGINGFACE_HUB_CACHE XDG_CACHE_HOME HF_TOKEN
		HF_TOKEN_PATH HUGGING_FACE_HUB_TOKEN HF_HUB_DISABLE_IMPLICIT_TOKEN HF_HUB_OFFLINE TRANSFORMERS_OFFLINE`) {
		t.Setenv(variable, "")
	}

	home := t.TempDir()
	s.cache = filepath.Join(home, ".cache/huggingface/hub/models--acme--tiny")

	t.Setenv("HOME", home)
	t.Setenv("HF_ENDPOINT", s.URL+"/")
	t.Chdir(t.TempDir())

	return s
}

func (s *server) record(next http.Handler, toStore bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()

		s.requests = append(s.requests, request{r.Method + " " + r.URL.Path, r.Header.Get("Authorization"), toStore})

		if s.before == nil || !s.before(w, r) {
			next.ServeHTTP(w, r)
		}
	})
}

// intercept sets the hook that runs before each request.
func (s *server) intercept(before func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.before = before
}

// seen returns the requests since it was last called.
func (s *server) seen() []request {
	s.mu.Lock()
	defer s.mu.Unlock()

	requests := s.requests
	s.requests = nil

	return requests
}

func refuse(w http.ResponseWriter, status int, code string) bool {
	w.Header().Set("X-Error-Code", code)
	w.Header().Set("X-Error-Message", "refused "+token)
	w.WriteHeader(status)

	return true
}

func blobID(content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

func (s *server) file(w http.ResponseWriter, r *http.Request) {
	commit := r.PathValue("revision")
	if s.refs[commit] != "" {
		commit = s.refs[commit]
	}

	if s.commits[commit] == nil {
		refuse(w, 404, "RevisionNotFound")
		return
	}

	w.Header().Set("X-Repo-Commit", commit)

	switch content, ok := s.commits[commit][r.PathValue("file")]; {
	case !ok:
		refuse(w, 404, "EntryNotFound")
	case r.PathValue("file") == "tokenizer.json":
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(content))))
		w.Header().Set("X-Linked-Size", fmt.Sprint(len(content)))
		http.Redirect(w, r, s.store.URL+"/large", http.StatusFound)
	default:
		w.Header().Set("Etag", `W/"`+blobID(content)+`"`)
		fmt.Fprint(w, content)
	}
}

func (s *server) tree(w http.ResponseWriter, r *http.Request) {
	var entries []texts

	for path := range s.commits[r.PathValue("commit")] {
		if strings.HasPrefix(path, r.PathValue("folder")+"/") {
			entries = append(entries, texts{"type": "file", "path": path})
		}
	}

	if entries == nil {
		refuse(w, 404, "EntryNotFound")
		return
	}

	listing, _ := json.Marshal(entries) // texts cannot fail
	_, _ = w.Write(listing)
}
