package hub_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/hub"
)

func firstModel() *hub.Model {
	return &hub.Model{
		Revision: first, Tokenizer: []byte(vocabulary), Templates: texts{"default": "one"}, StopIDs: []int32{1},
	}
}

// tree returns the files below root, and for a link its target after an arrow.
func tree(t *testing.T, root string) texts {
	t.Helper()

	files := texts{}

	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if target, notLink := os.Readlink(filepath.Join(root, path)); notLink == nil {
			files[path] = "→ " + target
		} else if err == nil && !entry.IsDir() {
			content, err := os.ReadFile(filepath.Join(root, path))
			files[path] = string(content)

			return err
		}

		return err
	}))

	return files
}

func wantWarning(t *testing.T, model *hub.Model, want string) {
	t.Helper()

	if len(model.Warnings) != 1 || !strings.Contains(model.Warnings[0], want) {
		t.Errorf("got warnings %q, want %q", model.Warnings, want)
	}
}

func TestTheCacheHasPythonsLayoutWhoeverWinsTheRace(t *testing.T) {
	s := serve(t)

	var loads errgroup.Group

	for range 4 {
		loads.Go(func() error {
			model, err := hub.Load(t.Context(), name, hub.Options{})
			wantEqual(t, model, firstModel())

			return err
		})
	}

	must(t, loads.Wait())

	large := fmt.Sprintf("blobs/%x", sha256.Sum256([]byte(vocabulary)))
	template, config := "blobs/"+blobID("one"), "blobs/"+blobID(`{"eos_token_id": 1}`)
	snapshot, absent := "snapshots/"+first+"/", ".no_exist/"+first+"/"

	wantEqual(t, tree(t, s.cache), texts{
		"refs/main": first, large: vocabulary, template: "one", config: `{"eos_token_id": 1}`,

		snapshot + "tokenizer.json":      "→ ../../" + large,
		snapshot + "chat_template.jinja": "→ ../../" + template,
		snapshot + "config.json":         "→ ../../" + config,

		absent + "tokenizer_config.json": "", absent + "special_tokens_map.json": "",
		absent + "generation_config.json": "", absent + "additional_chat_templates": "",
	})
}

func TestWhatIsCachedIsNotAskedForAgain(t *testing.T) {
	s := serve(t)
	load(t, name)
	s.seen()

	wantEqual(t, load(t, name), firstModel())
	wantEqual(t, len(s.seen()), 1)

	wantEqual(t, load(t, name+"@"+first), firstModel())
	wantEqual(t, len(s.seen()), 0)
}

func TestOffline(t *testing.T) {
	for _, variable := range []string{"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"} {
		s := serve(t)
		online := load(t, name+"@refs/pr/1")
		wantEqual(t, online.Templates, texts{"default": "two", "tool use": "t"})

		s.seen()
		t.Setenv(variable, "yes")

		wantEqual(t, load(t, name+"@refs/pr/1"), online)
		wantRefused(t, name, "not in the cache at "+filepath.Dir(s.cache))
		wantEqual(t, len(s.seen()), 0)
	}
}

func TestACacheThatPythonFilledInPart(t *testing.T) {
	s := serve(t)
	write(t, s.cache, texts{
		"refs/main": first,

		"snapshots/" + first + "/tokenizer.json":          vocabulary,
		"snapshots/" + first + "/chat_template.jinja":     "one",
		".no_exist/" + first + "/tokenizer_config.json":   "",
		".no_exist/" + first + "/special_tokens_map.json": "",
	})

	t.Setenv("HF_HUB_OFFLINE", "1")
	wantWarning(t, load(t, name), "whether the model has config.json or generation_config.json")

	t.Setenv("HF_HUB_OFFLINE", "0")
	wantEqual(t, load(t, name), firstModel())
}

func TestAllFilesComeFromOneCommit(t *testing.T) {
	s := serve(t)
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			s.refs["main"] = second
		}

		return false
	})

	wantEqual(t, load(t, name), firstModel())
	wantEqual(t, load(t, name).Templates["default"], "two")
	wantEqual(t, tree(t, s.cache)["refs/main"], second)
}

func TestReadOnlyWritesNothing(t *testing.T) {
	serve(t)

	model, err := hub.Load(t.Context(), name, hub.Options{ReadOnly: true})
	must(t, err)
	wantEqual(t, model, firstModel())

	entries, _ := os.ReadDir(os.Getenv("HOME"))
	wantEqual(t, len(entries), 0)
}

func TestWhereTheCacheIs(t *testing.T) {
	serve(t)

	// Each outranks those before it.
	for _, c := range [][3]string{
		{"XDG_CACHE_HOME", "~/a", "a/huggingface/hub"}, {"HF_HOME", "$HOME/b", "b/hub"}, {"HF_HUB_CACHE", "~/c", "c"},
	} {
		t.Setenv(c[0], c[1])
		load(t, name)
		wantEqual(t, tree(t, os.Getenv("HOME"))[c[2]+"/models--acme--tiny/refs/main"], first)
	}

	t.Setenv("HF_HUB_CACHE", filepath.Join(folderOf(t, nil), "tokenizer.json"))
	wantWarning(t, load(t, name), "could not be cached")
}

func TestTheTokenGoesToTheEndpointAlone(t *testing.T) {
	for _, give := range []func(){
		func() { t.Setenv("HF_TOKEN", " "+token) },
		func() { write(t, os.Getenv("HOME"), texts{".cache/huggingface/token": "\ufeff" + token + "\r\n"}) },
		func() { t.Setenv("HF_TOKEN_PATH", folderOf(t, texts{"t": token})+"/t") },
	} {
		s := serve(t)

		give()
		load(t, name)

		sent := map[request]bool{}
		for _, r := range s.seen() {
			sent[request{authorization: r.authorization, toStore: r.toStore}] = true
		}

		if len(sent) != 2 || !sent[request{authorization: "Bearer " + token}] || !sent[request{toStore: true}] {
			t.Errorf("sent %v", sent)
		}
	}
}

func TestRefusals(t *testing.T) {
	s := serve(t)

	wantRefused(t, "acme/other", "shows no such model; check the name, and if the model is private, set HF_TOKEN")
	wantRefused(t, name+"@v9", `no branch, tag or commit "v9"`)

	t.Setenv("HF_TOKEN", token)

	for want, answer := range map[string]func(http.ResponseWriter) bool{
		"gated; accept its terms at " + s.URL + "/" + name: func(w http.ResponseWriter) bool {
			return refuse(w, 403, "GatedRepo")
		},
		"only a SentencePiece":             func(w http.ResponseWriter) bool { return refuse(w, 404, "EntryNotFound") },
		"no such model, no revision":       func(w http.ResponseWriter) bool { return refuse(w, 404, "") },
		"answers 503 Service Unavailable":  func(w http.ResponseWriter) bool { return refuse(w, 503, "") },
		"does not name the model's commit": func(http.ResponseWriter) bool { return true },
		"out of reach": func(w http.ResponseWriter) bool {
			connection, _, _ := w.(http.Hijacker).Hijack()
			fmt.Fprintln(connection, token)

			return connection.Close() == nil
		},
	} {
		s.intercept(func(w http.ResponseWriter, _ *http.Request) bool { return answer(w) })
		wantRefused(t, name, want)

		passing := strings.Contains(want, "503") || want == "out of reach"
		if _, err := hub.Load(t.Context(), name, hub.Hasty(hub.Options{})); hub.Passing(err) != passing {
			t.Errorf("%v: passing is not %t", err, passing)
		}
	}

	t.Setenv("HF_TOKEN", "Bearer "+token)
	wantRefused(t, name, "HF_TOKEN must hold the hub's token and nothing else")

	t.Setenv("HF_ENDPOINT", strings.TrimPrefix(s.URL, "http://"))
	wantRefused(t, name, "HF_ENDPOINT must be an address")
}

func TestMistypedPathsAndNamesAreNotSent(t *testing.T) {
	s := serve(t)
	write(t, ".", texts{"acme/notes": ""})

	for want, refs := range map[string][]string{
		"there is no such folder or file": {"./x", "../x", t.TempDir() + "/x", "~/x", "a/b/c", `a\b`, "a/", "tokenizer.json"},
		"write acme/tiny@main":            {name},
		"OWNER/MODEL[@REVISION]":          {"", "a--b", "a/..", "a b", "a/b?c", s.URL + "/" + name},
		"a branch, a tag or a commit":     {"a/b@", "a/b@../c", "a/b@c/../../d", "a/b@/c"},
	} {
		for _, ref := range refs {
			wantRefused(t, ref, want)
		}
	}

	wantEqual(t, len(s.seen()), 0)
	wantEqual(t, load(t, name+"@main").Revision, first)
}

func TestNamesFromTheHubStayInTheCache(t *testing.T) {
	s := serve(t)
	s.commits[first]["additional_chat_templates/../../../../stray.jinja"] = "x"

	wantEqual(t, load(t, name), firstModel())

	s.refs["odd"], s.commits["../odd"] = "../odd", s.commits[first]
	wantRefused(t, name+"@odd", "does not name the model's commit")
}

// Each request of a load fails in turn, once and then for good.
func TestPassingFaults(t *testing.T) {
	for kind, fault := range map[string]func(http.ResponseWriter){
		"busy": func(w http.ResponseWriter) { w.WriteHeader(http.StatusTooManyRequests) },
		"cut":  func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		s := serve(t)
		load(t, name)

		for _, failing := range s.seen() {
			for _, times := range []int{1, 100} {
				must(t, os.RemoveAll(s.cache))

				left := times

				s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
					if r.Method+" "+r.URL.Path != failing.line || left == 0 {
						return false
					}

					left--

					fault(w)

					return true
				})

				model, err := hub.Load(t.Context(), name, hub.Hasty(hub.Options{}))
				if times == 1 {
					wantEqual(t, model, firstModel())
				} else if _, gone := os.Stat(s.cache); err == nil || gone == nil {
					t.Errorf("%s at %s: got %v, and of the cache %v", kind, failing.line, err, gone)
				}
			}
		}
	}
}

func TestDamagedDownloadsAreRefused(t *testing.T) {
	s := serve(t)

	for _, c := range []struct{ path, header, value, want string }{
		{"/large", "", "", "tokenizer.json came from"},
		{"/chat_template.jinja", "Etag", blobID("one"), "chat_template.jinja came from"},
		{"/chat_template.jinja", "X-Linked-Size", "3", "chat_template.jinja came from"},
		{"/chat_template.jinja", "Content-Length", "100", "unexpected EOF"},
	} {
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, c.path) {
				return false
			}

			w.Header().Set(c.header, c.value)
			fmt.Fprint(w, strings.ToUpper(vocabulary))

			return true
		})

		wantRefused(t, name, c.want)
	}
}

func TestADamagedCacheIsRefusedOrMended(t *testing.T) {
	s := serve(t)
	load(t, name)
	write(t, s.cache, texts{"blobs/" + blobID("one"): "on"})

	t.Setenv("HF_HUB_OFFLINE", "1")
	wantRefused(t, name, "chat_template.jinja is not as it was fetched")

	for _, offline := range []string{"", "1"} {
		t.Setenv("HF_HUB_OFFLINE", offline)
		wantEqual(t, load(t, name), firstModel())
	}
}

func TestTheCacheStandsInForTheHub(t *testing.T) {
	s := serve(t)
	load(t, name)
	t.Setenv("HF_HUB_ETAG_TIMEOUT", "1")

	for want, answer := range map[string]func(http.ResponseWriter, *http.Request) bool{
		"502":             func(w http.ResponseWriter, _ *http.Request) bool { return refuse(w, 502, "") },
		"gated":           func(w http.ResponseWriter, _ *http.Request) bool { return refuse(w, 401, "GatedRepo") },
		"no answer in 1s": func(_ http.ResponseWriter, r *http.Request) bool { <-r.Context().Done(); return true },
	} {
		s.intercept(answer)

		model := load(t, name)
		wantWarning(t, model, want)
		wantEqual(t, model.Templates, texts{"default": "one"})
	}
}

func TestCancelling(t *testing.T) {
	s := serve(t)
	load(t, name)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		cancel()
		<-r.Context().Done()

		return true
	})

	if _, err := hub.Load(ctx, name, hub.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
