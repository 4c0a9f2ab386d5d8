//go:build integration

package integration

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/s3/s3test"
	"github.com/rowmill/rowmill/internal/synthetic"
)

func millOnS3(t *testing.T, prefix string) *milltest.Mill {
	mill := milltest.New(t)
	mill.Lake = "s3://" + bucket + "/" + prefix

	t.Setenv("ROWMILL_CACHE_DIR", mill.Dir+"/cache")

	return mill
}

// through sends the rest of a test's requests to MinIO by way of an interceptor.
func through(t *testing.T, intercept s3test.Interceptor) {
	target, err := url.Parse(os.Getenv("AWS_ENDPOINT_URL"))
	must(t, err)

	store := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, store) }))

	t.Cleanup(proxy.Close)
	t.Setenv("AWS_ENDPOINT_URL", proxy.URL)
}

func keysBelow(t *testing.T, client *minio.Client, prefix string) (keys []string) {
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: true}

	for object := range client.ListObjects(t.Context(), bucket, options) {
		must(t, object.Err)

		keys = append(keys, object.Key)
	}

	return keys
}

func verify(t *testing.T, mill *milltest.Mill) {
	t.Helper()

	found, err := mill.History().Lake.Verify(t.Context())
	if must(t, err); len(found.Damaged) > 0 {
		t.Errorf("verify: %+v", found)
	}
}

func appending(mill *milltest.Mill, n int) string {
	return fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {name: out, mode: append}}",
		mill.JSONL([]map[string]int{{"n": n}}))
}

func TestALakeOnS3(t *testing.T) {
	client := startMinIO(t)

	for name, test := range map[string]func(*testing.T, *minio.Client){
		"gives what a folder gives":          givesWhatAFolderGives,
		"loses nothing to rivals and faults": losesNothing,
		"is refused without the condition":   isRefusedWithoutTheCondition,
		"is encrypted, erased and collected": isEncryptedErasedAndCollected,
	} {
		t.Run(name, func(t *testing.T) { test(t, client) })
	}
}

func givesWhatAFolderGives(t *testing.T, client *minio.Client) {
	const steps = `
		- {uses: read_traces, with: {path: '%s/traces'}}
		- uses: assemble
		- uses: dedup_minhash
		- {uses: dataset, with: {name: runs}}
		- {uses: sft, with: {name: lines, verified: true}}`

	local, remote := milltest.New(t), millOnS3(t, "same")

	for name, content := range synthetic.Sample(100) {
		_, err := client.FPutObject(t.Context(), bucket, "in/"+name, local.Write(name, string(content)),
			minio.PutObjectOptions{})
		must(t, err)
	}

	want, got := local.Run(fmt.Sprintf(steps, local.Dir)), remote.Run(fmt.Sprintf(steps, "s3://"+bucket+"/in"))
	if fmt.Sprint(got.Outputs) != fmt.Sprint(want.Outputs) || got.OutputCount == 0 {
		t.Errorf("got %+v, want %+v", got.Outputs, want.Outputs)
	}

	for _, query := range []string{"FROM runs", "FROM lines", "SELECT * EXCLUDE (run_id) FROM meta.drops ORDER BY ALL"} {
		if fmt.Sprint(remote.SQL(query)) != fmt.Sprint(local.SQL(query)) {
			t.Errorf("%s differs", query)
		}
	}

	if again := remote.Run(fmt.Sprintf(steps, "s3://"+bucket+"/in")); again.TasksReused != again.Tasks {
		t.Errorf("a second run reuses %d of %d tasks", again.TasksReused, again.Tasks)
	}

	views, err := remote.History().Views(t.Context(), "runs")
	if file := remote.Lake + "/" + remote.Version("runs").Shards()[0].Path; !strings.Contains(fmt.Sprint(views), file) {
		t.Errorf("the views lack %s: %q, %v", file, views, err)
	}
}

func losesNothing(t *testing.T, _ *minio.Client) {
	const writers = 6

	var (
		commits atomic.Int64
		running sync.WaitGroup
	)

	faults := []s3test.Interceptor{
		s3test.After(s3test.Dropping), s3test.Refusing(http.StatusConflict, "ConditionalRequestConflict"), s3test.Passing,
		s3test.After(s3test.Refusing(http.StatusInternalServerError, "InternalError")), s3test.Dropping, s3test.Passing,
	}

	through(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/log/") {
			faults[commits.Add(1)%int64(len(faults))](w, r, store)
		} else {
			store.ServeHTTP(w, r)
		}
	})

	for n := range writers {
		mill := millOnS3(t, "busy")

		running.Go(func() {
			if _, err := mill.Try(appending(mill, n)); err != nil {
				t.Error(err)
			}
		})
	}

	running.Wait()

	mill := millOnS3(t, "busy")
	verify(t, mill)

	got := fmt.Sprint(mill.SQL("SELECT list(n ORDER BY n) AS ns FROM out"), len(mill.Versions()))
	if got != "[map[ns:[0 1 2 3 4 5]]] 6" || commits.Load() < 4*writers {
		t.Errorf("got %s, after %d tries to commit", got, commits.Load())
	}
}

func isRefusedWithoutTheCondition(t *testing.T, client *minio.Client) {
	// The header is signed, so it cannot be taken out on the way. The object is, which has the same effect.
	through(t, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Header.Get("If-None-Match") != "" {
			_ = client.RemoveObject(r.Context(), bucket, strings.TrimPrefix(r.URL.Path, "/"+bucket+"/"),
				minio.RemoveObjectOptions{})
		}

		store.ServeHTTP(w, r)
	})

	mill := millOnS3(t, "unsafe")

	if _, err := mill.Try(appending(mill, 1)); err == nil || !strings.Contains(err.Error(), "ignores conditional writes") {
		t.Errorf("got %v", err)
	}

	if keys := keysBelow(t, client, "unsafe/"); len(keys) > 0 {
		t.Errorf("it wrote %q", keys)
	}
}

func isEncryptedErasedAndCollected(t *testing.T, client *minio.Client) {
	t.Setenv(lake.KMSKeyVariable, kmsKey)

	mill := millOnS3(t, "secret")
	mill.Run(appending(mill, 1))
	mill.Run(appending(mill, 2))
	mill.SQL("FROM out")

	for _, key := range keysBelow(t, client, "secret/") {
		object, err := client.StatObject(t.Context(), bucket, key, minio.StatObjectOptions{})
		if must(t, err); !strings.HasSuffix(object.Metadata.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id"), kmsKey) {
			t.Errorf("%s is not encrypted with the key", key)
		}
	}

	past := mill.History()

	cache, err := past.Lake.Cache(t.Context(), past.Catalog, nil)
	must(t, err)

	cached := cache.Locate(mill.Version("out").Shards()[0].File)
	_, err = os.Stat(cached)
	must(t, err)

	_, err = erasure.Erase(t.Context(), past.Lake, "n = 1", erasure.Options{})
	must(t, err)

	if _, err := os.Stat(cached); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the cache still has the erased file: %v", err)
	}

	mill.Run(appending(mill, 3))

	_, err = collect.Run(t.Context(), past.Lake, collect.Options{Drafts: &collect.Drafts{}})
	must(t, err)
	verify(t, mill)

	left := append(keysBelow(t, client, "secret/datasets/"), keysBelow(t, client, "secret/work/")...)
	if got := fmt.Sprint(mill.SQL("SELECT n FROM out")); got != "[map[n:2] map[n:3]]" || len(left) != 2 {
		t.Errorf("the rows are %s, and the files %q", got, left)
	}
}
