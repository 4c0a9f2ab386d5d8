package records_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/records"
	"github.com/rowmill/rowmill/internal/s3"
	"github.com/rowmill/rowmill/internal/s3/s3test"
)

const bucketURL = "s3://" + s3test.Bucket + "/"

func namesOf(listing records.Listing) string {
	var names []string
	for _, file := range listing.Files {
		names = append(names, file.Name)
	}

	return strings.Join(names, " ")
}

// randomTree returns the paths of some files, whose names try every rule for passing over.
func randomTree(random *rand.Rand) (paths []string) {
	folders := strings.Fields("a a b a-b day=1 _day=2 _temporary .git .old log [1]")
	files := strings.Fields("x.jsonl x.jsonl y.csv a.jsonl é+%.json README.md _SUCCESS .z.jsonl _y.csv lake.json " +
		"state.json dataset_info.json cache-1.arrow")

	for range 60 {
		path := []string{"in"}
		for range random.IntN(3) {
			path = append(path, folders[random.IntN(len(folders))])
		}

		paths = append(paths, strings.Join(path, "/")+"/"+files[random.IntN(len(files))])
	}

	return paths
}

func TestABucketGivesTheFilesThatAFolderDoes(t *testing.T) {
	found := 0

	for seed := range uint64(12) {
		t.Chdir(t.TempDir())
		server := s3test.Start(t)

		for _, name := range randomTree(rand.New(rand.NewPCG(seed, 0))) {
			server.Put(name, []byte("{}"))

			if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
				t.Fatal(err)
			}
		}

		for paths := range strings.SplitSeq("in;in/;in/a;in/_temporary;in/x.jsonl;in/.z.jsonl;in/[1];in/*;in/**;i*;in/a*;"+
			"in/*.jsonl;in/**/*.{csv,json};in/*/x.jsonl;in/**/.*;in/_*;in/{a,b}/?.*;in/day=*/*;in/a/cache-*;in/nothing;"+
			"in/{a,a-b,b}/{x,y}*;in/{,a/}x.jsonl;in/{a*,{b,log}};in/b in/a;in/a in in/a/x.jsonl", ";") {
			want := find(t, strings.Fields(paths)...)
			got := find(t, strings.Fields(bucketURL+strings.ReplaceAll(paths, " ", " "+bucketURL))...)
			found += len(want.Files)

			if namesOf(got) != namesOf(want) || (got.Problems[0] == nil) != (want.Problems[0] == nil) {
				t.Errorf("seed %d, %s:\n got %s %v\nwant %s %v",
					seed, paths, namesOf(got), got.Problems, namesOf(want), want.Problems)
			}

			if !strings.ContainsAny(paths, "*{") && !slices.Equal(got.PassedOver, want.PassedOver) {
				t.Errorf("seed %d, %s: passed over %q, not %q", seed, paths, got.PassedOver, want.PassedOver)
			}
		}
	}

	if found < 800 {
		t.Errorf("only %d files were compared", found)
	}
}

func TestWhatOnlyABucketCanHold(t *testing.T) {
	server := s3test.Start(t)

	for key := range strings.FieldsSeq("in in/ in/a in/a/ in/a_$folder$ in/empty.jsonl empty.jsonl") {
		server.Put(key, nil)
	}

	for key := range strings.FieldsSeq("in/a/x.jsonl in//y.jsonl in/../z.jsonl inner/x.jsonl both both/x.jsonl") {
		server.Put(key, []byte("{}"))
	}

	for path, want := range map[string]string{
		"in": "/y.jsonl a/x.jsonl empty.jsonl", "empty.jsonl": "empty.jsonl", "both": "both", "both/": "x.jsonl",
		"": "both both/x.jsonl empty.jsonl in//y.jsonl in/a/x.jsonl in/empty.jsonl inner/x.jsonl",
	} {
		if got := find(t, bucketURL+path); namesOf(got) != want {
			t.Errorf("%s: got %q, %v", path, namesOf(got), got.Problems)
		}
	}

	for _, path := range []string{"i", "in/b*"} {
		if problem := find(t, bucketURL+path).Problems[0]; !errors.Is(problem, fs.ErrNotExist) {
			t.Errorf("%s: got %v", path, problem)
		}
	}
}

func TestAPolicyNeedGrantNoMoreThanIsRead(t *testing.T) {
	server := s3test.Start(t)
	server.Put("logs/2026-03-01/x.jsonl", []byte("{}"))
	server.Put("logs/2026-04-01/x.jsonl", []byte("{}"))

	var granted string

	server.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if strings.HasPrefix(strings.TrimPrefix(r.URL.Path, "/"+s3test.Bucket+"/")+r.URL.Query().Get("prefix"), granted) {
			store.ServeHTTP(w, r)
		} else {
			s3test.Refuse(w, http.StatusForbidden, "AccessDenied")
		}
	})

	for path, prefix := range map[string]string{
		"logs/2026-03-*/*.jsonl": "logs/2026-03-", "logs/2026-03-01": "logs/2026-03-01/",
	} {
		if granted = prefix; len(find(t, bucketURL+path).Files) != 1 {
			t.Errorf("%s does not give its file", path)
		}
	}

	if _, err := records.Find(t.Context(), []string{bucketURL + "logs/2026-04-01"}); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a denied listing gave %v", err)
	}
}

// formats returns the content of a small and a large file in each of some formats.
func formats() map[string]string {
	random := rand.NewChaCha8([32]byte{})
	stored := map[string]string{}

	for _, rows := range []int{3, 120} {
		texts := make([]string, rows)
		for i := range texts {
			noise := make([]byte, 6<<10)
			_, _ = random.Read(noise)
			texts[i] = hex.EncodeToString(noise)
		}

		lines := `{"text":"` + strings.Join(texts, "\"}\n{\"text\":\"") + "\"}\n"

		for suffix, content := range map[string]string{
			".jsonl": lines, ".jsonl.gz": gzipped(lines), ".csv": "text\n" + strings.Join(texts, "\n"),
			".parquet": parquetFile(texts[:min(rows, 16)]...), ".arrows": arrowStream(texts...),
		} {
			stored[fmt.Sprint(rows, suffix)] = content
		}
	}

	return stored
}

func readAll(t *testing.T, file records.File, pieces []*records.Piece) (err error) {
	for _, piece := range pieces {
		err = errors.Join(err, piece.ReadJSON(t.Context(), file, func(records.Record) error { return nil }))
	}

	return err
}

func TestAnObjectReadsLikeAFileAndFailsOnceItChanges(t *testing.T) {
	server := s3test.Start(t)

	for name, stored := range formats() {
		server.Put(name, []byte(stored))

		file := find(t, bucketURL+name).Files[0]
		got, _ := frame(t, file, 1<<20)

		if want, _ := frame(t, fileOf(name, stored), 1<<20); !slices.Equal(got, want) || len(got) < 2 {
			t.Errorf("%s has %d records that are not the %d of the file", name, len(got), len(want))
		}

		pieces, _ := survey(t, 1<<20, file)
		middle := len(stored) / 2
		server.Put(name, []byte(stored[:middle]+"-"+stored[middle+1:]))

		if err := readAll(t, file, pieces); !errors.Is(err, s3.ErrChanged) {
			t.Errorf("%s changed, and gave %v", name, err)
		}

		again, err := survey(t, 1<<20, find(t, bucketURL+name).Files[0])
		if err == nil && slices.EqualFunc(again, pieces, func(a, b *records.Piece) bool { return a.Hash == b.Hash }) {
			t.Errorf("%s changed, and its hashes did not", name)
		}
	}
}

func TestAFailedRequestIsNeverTakenForDamage(t *testing.T) {
	server := s3test.Start(t)

	for name, stored := range formats() {
		server.Intercept(nil)
		server.Put(name, []byte(stored))
		file := find(t, bucketURL+name).Files[0]

		for fail := 1; ; fail++ {
			requests := 0

			server.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
				if requests++; requests == fail {
					s3test.Refuse(w, http.StatusForbidden, "AccessDenied")
				} else {
					store.ServeHTTP(w, r)
				}
			})

			pieces, err := survey(t, 1<<20, file)
			if err == nil {
				err = readAll(t, file, pieces)
			}

			if requests < fail {
				break
			}

			if _, dropped := errors.AsType[*records.Refusal](err); dropped || !errors.Is(err, fs.ErrPermission) {
				t.Errorf("%s: request %d failed, and that gave %v", name, fail, err)
			}
		}
	}
}

func TestASmallObjectTakesOneRequestForEachPass(t *testing.T) {
	const objects = 40

	server := s3test.Start(t)
	for i := range objects {
		server.Put(fmt.Sprintf("in/%02d.parquet", i), []byte(parquetFile(fmt.Sprint(i))))
	}

	files := find(t, bucketURL+"in/").Files
	tasks, _ := records.Divide(files, 2<<20, records.Options{})

	pieces, err := tasks[0].Survey(t.Context(), records.Observer{})
	if err != nil || len(pieces) != objects {
		t.Fatal(len(pieces), err)
	}

	for i, file := range records.Ahead(files) {
		err := pieces[i].ReadBatches(t.Context(), file, nil, func(rows arrow.RecordBatch) error {
			if got := rows.Column(0).ValueStr(0); got != fmt.Sprint(i) {
				t.Errorf("%s has %s", file.Name, got)
			}

			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}

	if got := len(server.Requests()); got != 1+2*objects {
		t.Errorf("there were %d requests", got)
	}
}

func TestALargeTableIsIndexedOnceAndNotFetchedForItsSurvey(t *testing.T) {
	server := s3test.Start(t)

	for _, name := range []string{"120.parquet", "120.arrows"} {
		server.Put(name, []byte(formats()[name]))

		tasks, err := records.Divide(find(t, bucketURL+name).Files, 256<<10, records.Options{})
		if server.Requests(); err != nil || len(tasks) < 4 {
			t.Fatal(len(tasks), err)
		}

		for _, task := range tasks {
			if _, err := task.Survey(t.Context(), records.Observer{}); err != nil {
				t.Error(err)
			}
		}

		if got := server.Requests(); len(got) > 0 {
			t.Errorf("the survey of %s made %d requests", name, len(got))
		}
	}
}

func TestEachAlternativeOfAPatternIsListedAlone(t *testing.T) {
	server := s3test.Start(t)
	server.Put("t/day=02/x.jsonl", []byte("{}"))

	listed := make(chan string, 10)

	server.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		switch prefix := r.URL.Query().Get("prefix"); {
		case strings.Contains(r.URL.Path+prefix, "{"):
			s3test.Refuse(w, http.StatusBadRequest, "KeyTooLongError")
		default:
			listed <- prefix

			store.ServeHTTP(w, r)
		}
	})

	names := namesOf(find(t, bucketURL+"t/day={01,02}"))
	close(listed)

	var got []string
	for prefix := range listed {
		got = append(got, prefix)
	}

	if slices.Sort(got); names != "day=02/x.jsonl" || !slices.Equal(got, []string{"t/day=01", "t/day=02"}) {
		t.Errorf("found %q by listing %q", names, got)
	}
}
