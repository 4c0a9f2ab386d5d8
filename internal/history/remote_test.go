package history_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/cache"
	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/duck"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/s3/s3test"
)

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

// remote is a mill whose lake is in a bucket.
type remote struct {
	*milltest.Mill
	*s3test.Server

	t *testing.T
}

const remotePrefix = "a lake/é[1]*"

func newRemote(t *testing.T) remote {
	r := remote{Mill: milltest.New(t), Server: s3test.Start(t), t: t}
	r.Lake = "s3://bucket/" + remotePrefix

	t.Setenv("ROWMILL_CACHE_SIZE", "")
	r.freshCache()

	return r
}

// freshCache stands for another machine.
func (r remote) freshCache() string {
	folder := filepath.Join(r.t.TempDir(), "it's [a] cache")
	r.t.Setenv("ROWMILL_CACHE_DIR", folder)

	return folder
}

// fetched returns the folders of published files that were asked for since the last call.
func (r remote) fetched() string {
	folders := map[string]bool{}

	for _, request := range r.Requests() {
		switch parts := strings.Split(strings.TrimPrefix(request, "GET /bucket/"+remotePrefix+"/"), "/"); parts[0] {
		case "datasets":
			folders[parts[1]] = true
		case "drops":
			folders[parts[0]] = true
		}
	}

	return strings.Join(slices.Sorted(maps.Keys(folders)), " ")
}

// number publishes a version with one row, and returns its file.
func (r remote) number(dataset string, n int) lake.File {
	r.Run(fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {name: %s}}",
		r.Write("n.jsonl", fmt.Sprintf(`{"n": %d}`, n)), dataset))

	return r.Version(dataset).Shards()[0].File
}

func (r remote) failure(query string) error {
	return r.History().Query(r.t.Context(), io.Discard, duck.FormatCSV, query)
}

// wantCopies compares the Parquet files below a folder with some of the lake's.
func wantCopies(t *testing.T, folder string, files ...lake.File) {
	t.Helper()

	var got, want []string

	must(t, filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && strings.Contains(entry.Name(), ".parquet") {
			got = append(got, entry.Name())
		}

		return err
	}))

	for _, file := range files {
		want = append(want, filepath.Base(file.Path))
	}

	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the cache has %q, want %q", got, want)
	}
}

func TestAQueryOnS3FetchesWhatItReadsAndGivesWhatAFolderDoes(t *testing.T) {
	r, folder := newRemote(t), milltest.New(t)

	for _, mill := range []*milltest.Mill{r.Mill, folder} {
		publish(mill, "runs", `- {uses: sft, with: {name: lines, format: openai}}`)
		publish(mill, "outcome", `- {uses: filter, with: {where: "task_id = 'b'"}}`)
	}

	for query, want := range map[string]string{
		"SELECT task_id, outcome FROM runs":                                       "runs",
		`SELECT count(*) AS runs FROM "outcome@1" WHERE input != 'lines'`:         "outcome",
		"SELECT task_id FROM runs WHERE task_id IN (SELECT task_id FROM outcome)": "outcome runs",
		"WITH runs AS (SELECT 1 AS n) FROM runs":                                  "",
		"SELECT name, status FROM tool_calls.runs":                                "runs",
		"SELECT messages, tools FROM lines":                                       "lines",
		"SELECT task_id FROM query_table('ru' || 'ns')":                           "runs",
		"SELECT step, row_id, reason FROM meta.drops ORDER BY ALL":                "drops",
		"SELECT name, item_count, content_sha256 FROM meta.datasets":              "",
		"SUMMARIZE SELECT task_id FROM runs":                                      "runs",
		"PIVOT (SELECT task_id FROM runs) ON task_id":                             "runs",
		"DESCRIBE runs":  "",
		"DESCRIBE lines": "",
		"SHOW TABLES":    "",
	} {
		r.freshCache()
		r.Requests()

		var got, local strings.Builder

		must(t, folder.History().Query(t.Context(), &local, duck.FormatJSONL, query))

		err := r.History().Query(t.Context(), &got, duck.FormatJSONL, query)
		if err != nil || got.String() != local.String() {
			t.Errorf("%s: %v\n got %s\nwant %s", query, err, &got, &local)
		}

		if fetched := r.fetched(); fetched != want {
			t.Errorf("%s fetched %q, want %q", query, fetched, want)
		}
	}
}

func TestAMistakeOnS3IsToldBeforeAnythingIsFetched(t *testing.T) {
	r := newRemote(t)
	r.number("numbers", 1)
	r.Requests()

	for query, want := range map[string]string{
		"SELECT m FROM numbers":      `"m"`,
		"FROM number":                `did you mean "numbers"`,
		"FROM numbers WHERE":         "syntax error",
		"FROM numbers; FROM numbers": "expected one query",
	} {
		mistake, ok := errors.AsType[*duck.Mistake](r.failure(query))
		if fetched := r.fetched(); !ok || !strings.Contains(mistake.Message, want) || fetched != "" {
			t.Errorf("%s: got %v, after fetching %q", query, mistake, fetched)
		}
	}
}

func TestTheCacheSparesFetchesAndKeepsItsBound(t *testing.T) {
	r := newRemote(t)
	a, b, folder := r.number("a", 1), r.number("b", 2), r.freshCache()

	t.Setenv("ROWMILL_CACHE_SIZE", fmt.Sprint(a.Bytes+b.Bytes-1))
	expect(t, r.Mill, "SELECT n FROM a", "n", "1")
	r.Requests()
	expect(t, r.Mill, "SELECT n FROM a", "n", "1")

	if fetched := r.fetched(); fetched != "" {
		t.Errorf("fetched %s again", fetched)
	}

	expect(t, r.Mill, "SELECT n FROM b", "n", "2")
	wantCopies(t, folder, b)

	err := r.failure("FROM a, b")
	if !errors.Is(err, cache.ErrTooSmall) || !strings.Contains(err.Error(), "a@1 and b@1") ||
		!strings.Contains(err.Error(), "ROWMILL_CACHE_SIZE") {
		t.Errorf("got %v", err)
	}

	wantCopies(t, folder, b)
}

func TestADamagedObjectIsNeitherReadNorKept(t *testing.T) {
	r := newRemote(t)
	file, folder := r.number("a", 1), r.freshCache()

	content := []byte(r.Objects()[remotePrefix+"/"+file.Path])
	content[len(content)/2] ^= 1
	r.Put(remotePrefix+"/"+file.Path, content)

	if err := r.failure("FROM a"); !errors.Is(err, lake.ErrDamaged) || !strings.Contains(err.Error(), file.Path) {
		t.Errorf("got %v", err)
	}

	wantCopies(t, folder)
}

func TestADeletedVersionLeavesEveryCache(t *testing.T) {
	r := newRemote(t)
	old, latest := r.number("a", 1), r.number("a", 2)

	var folders [2]string

	for i := range folders {
		folders[i] = r.freshCache()

		expect(t, r.Mill, `SELECT n FROM "a@1" UNION ALL SELECT n FROM a ORDER BY n`, "n", "1", "2")
		wantCopies(t, folders[i], old, latest)
	}

	_, err := collect.Run(t.Context(), r.History().Lake, collect.Options{Drafts: &collect.Drafts{Keep: 1}})
	must(t, err)
	wantCopies(t, folders[1], latest)

	// Another machine learns of it with its next query, whatever that reads.
	t.Setenv("ROWMILL_CACHE_DIR", folders[0])
	expect(t, r.Mill, "SELECT 1 AS n", "n", "1")
	wantCopies(t, folders[0], latest)

	if err := r.failure(`FROM "a@1"`); !errors.Is(err, lake.ErrGone) {
		t.Errorf("got %v", err)
	}
}

func TestViewsNameTheObjectsOfOneVersion(t *testing.T) {
	r := newRemote(t)
	r.Lake = "s3://bucket/a lake"

	old, latest := r.number("a", 1), r.number("a", 2)
	r.number("b", 3)

	for name, file := range map[string]lake.File{"a": latest, "a@1": old} {
		views, err := r.History().Views(t.Context(), name)
		must(t, err)

		if len(views) != 1 || !strings.Contains(views[0], "read_parquet(['s3://bucket/a lake/"+file.Path+"'],") {
			t.Errorf("%s: got %q", name, views)
		}
	}

	if _, err := r.History().Views(t.Context(), "a@3"); !errors.Is(err, lake.ErrUnknown) {
		t.Errorf("got %v", err)
	}
}
