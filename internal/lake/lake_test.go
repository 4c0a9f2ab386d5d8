package lake_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

func open(t *testing.T, folder string) *lake.Lake {
	t.Helper()

	l, err := lake.Open(t.Context(), folder)
	must(t, err)

	return l
}

func catalog(t *testing.T, l *lake.Lake) *lake.Catalog {
	t.Helper()

	c, err := l.Catalog(t.Context())
	must(t, err)

	return c
}

// write makes an output with one text column, _id, and one shard for each list of ids.
func write(ctx context.Context, l *lake.Lake, name string, shards ...[]string) (lake.Output, error) {
	schema := arrow.NewSchema([]arrow.Field{columns.Field("_id", arrow.BinaryTypes.String)}, nil)
	output := lake.Output{Name: name, Layout: lake.Layout{Format: lake.Parquet, Columns: columns.Describe(schema)}}

	var written []lake.NewShard

	for _, ids := range shards {
		writer, err := l.Shared().Begin("key").CreateShard(ctx, name, lake.Parquet, "train", schema)
		if err != nil {
			return output, err
		}

		builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
		builder.Field(0).(*array.StringBuilder).AppendValues(ids, nil)

		if err := writer.WriteRows(builder.NewRecordBatch()); err != nil {
			return output, err
		}

		shard, err := writer.Finish()
		if err != nil {
			return output, err
		}

		written = append(written, shard)
	}

	var err error

	output.Segment, err = l.Seal(ctx, output.Layout, written)

	return output, err
}

func publish(ctx context.Context, l *lake.Lake, outputs ...lake.Output) (versions []*lake.Summary, err error) {
	c, err := l.Catalog(ctx)
	if err != nil {
		return nil, err
	}

	err = l.Publish(ctx, c, lake.Report{RunID: "run", Outputs: outputs, Record: func(v []*lake.Summary) any {
		versions = v

		return struct{}{}
	}})

	return versions, err
}

// put publishes ids as the dataset "d", and returns the version that holds them.
func put(t *testing.T, l *lake.Lake, appending bool, shards ...[]string) *lake.Version {
	t.Helper()

	output, err := write(t.Context(), l, "d", shards...)
	must(t, err)

	output.Append = appending
	versions, err := publish(t.Context(), l, output)
	must(t, err)

	return find(t, l, versions[0].Ref())
}

func find(t *testing.T, l *lake.Lake, ref string) *lake.Version {
	t.Helper()

	version, err := catalog(t, l).Find(t.Context(), ref)
	must(t, err)

	return version
}

func damage(t *testing.T, path string) {
	t.Helper()

	content, err := os.ReadFile(path)
	must(t, err)

	content[len(content)/2] ^= 1
	must(t, os.WriteFile(path, content, 0o666))
}

// The hashed bytes are spelled out from the definition in docs/format.md, which has the first as its test vector.
func TestTheContentHashIsAsDefined(t *testing.T) {
	a, b := sha256.Sum256([]byte("\x01\x01a")), sha256.Sum256([]byte("\x01\x01b"))
	first := fmt.Sprintf("%x", sha256.Sum256(
		[]byte("\x04rows\x07parquet"+"\x01\x03_id\x06string\x00"+"\x05train\x02"+string(a[:])+string(b[:]))))

	for _, shards := range [][][]string{{{"a", "b"}}, {{"a"}, {"b"}}} {
		if got := put(t, open(t, t.TempDir()), false, shards...).ContentSHA256; got != first {
			t.Errorf("%v: got %s, want %s", shards, got, first)
		}
	}

	l := open(t, t.TempDir())
	put(t, l, true, []string{"a", "b"})
	appended := put(t, l, true, []string{"c"})

	want := fmt.Sprintf("%x", sha256.Sum256([]byte("\x08segments\x40"+first+"\x40"+appended.Segments[1].ContentSHA256)))
	if appended.ContentSHA256 != want {
		t.Errorf("appended: got %s, want %s", appended.ContentSHA256, want)
	}

	manual, err := os.ReadFile("../../docs/format.md")
	if must(t, err); !strings.Contains(string(manual), first) {
		t.Errorf("docs/format.md lacks the test vector %s", first)
	}
}

func TestTheUnorderedHashIsAsDefined(t *testing.T) {
	var (
		ids []string
		sum big.Int
	)

	for i := range 10_000 { // more digests than are read at once
		ids = append(ids, fmt.Sprintf("%04d", i))
		digest := sha256.Sum256([]byte("\x01\x04" + ids[i]))
		slices.Reverse(digest[:])
		sum.Add(&sum, new(big.Int).SetBytes(digest[:]))
	}

	low := sum.FillBytes(make([]byte, 40))[8:]
	slices.Reverse(low)

	want := fmt.Sprintf("%x", sha256.Sum256(
		[]byte("\x04rows\x07parquet"+"\x01\x03_id\x06string\x00"+"\x05train\x90\x4e"+string(low))))
	if got := put(t, open(t, t.TempDir()), false, ids[9:], ids[:9]).Segments[0].UnorderedSHA256; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyNewContentMakesAVersion(t *testing.T) {
	l := open(t, t.TempDir())

	for i, c := range []struct {
		appending     bool
		ids           string
		version, rows int
	}{
		{false, "a b", 1, 2},
		{false, "a b", 1, 2},
		{false, "b a", 2, 2},
		{true, "c", 3, 3},
		{true, "b a", 3, 3},
		{true, "", 3, 3},
		{false, "", 4, 0},
		{true, "c", 5, 1},
	} {
		var shards [][]string
		for id := range strings.FieldsSeq(c.ids) {
			shards = append(shards, []string{id})
		}

		if got := put(t, l, c.appending, shards...); got.Number != c.version || got.Rows != int64(c.rows) {
			t.Errorf("case %d: version %d with %d rows", i, got.Number, got.Rows)
		}
	}

	for _, ref := range []string{"e", "d@0", "d@6", "d@x"} {
		if _, err := catalog(t, l).Find(t.Context(), ref); !errors.Is(err, lake.ErrUnknown) {
			t.Errorf("Find(%s): %v", ref, err)
		}
	}
}

func TestOtherColumnsCannotBeAppended(t *testing.T) {
	l := open(t, t.TempDir())
	put(t, l, false, []string{"a"})

	output, err := write(t.Context(), l, "d", []string{"b"})
	must(t, err)

	output.Append, output.Columns = true, append(output.Columns, columns.Description{Name: "n", Type: "int64"})
	if _, err := publish(t.Context(), l, output); err == nil || !strings.Contains(err.Error(), `no column "n"`) {
		t.Errorf("got %v", err)
	}
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	folder := t.TempDir()

	var writers sync.WaitGroup

	for i := range 12 {
		l := open(t, folder)

		writers.Go(func() {
			output, err := write(t.Context(), l, "d", []string{fmt.Sprint(i)})
			output.Append = true

			if _, failure := publish(t.Context(), l, output); err != nil || failure != nil {
				t.Error(err, failure)
			}
		})
	}

	writers.Wait()

	if latest := find(t, open(t, folder), "d"); latest.Number != 12 || latest.Rows != 12 {
		t.Errorf("version %d has %d rows", latest.Number, latest.Rows)
	}
}

func TestADamagedShardIsNamedRefusedAndMendedByARerun(t *testing.T) {
	l := open(t, t.TempDir())
	version := put(t, l, false, []string{"a"}, []string{"b"})
	shard := version.Shards()[1]
	damage(t, l.Locate(shard.File))

	found, err := l.Verify(t.Context())
	if must(t, err); len(found.Damaged) != 1 || found.Damaged[0].Path != shard.Path || found.Damaged[0].Of[0] != "d@1" {
		t.Errorf("Verify found %+v", found)
	}

	if err := l.Copy(t.Context(), io.Discard, shard.File); !errors.Is(err, lake.ErrDamaged) {
		t.Errorf("Copy: %v", err)
	}

	mended := put(t, l, false, []string{"a", "b"})
	if must(t, l.Check(t.Context(), mended.Shards()[0].File)); mended.Number != 2 {
		t.Errorf("the rerun gave version %d", mended.Number)
	}
}

func TestTheSameRowsMendAPartialOrDamagedSegmentInItsPlace(t *testing.T) {
	l := open(t, t.TempDir())
	put(t, l, true, []string{"a"})

	partial, err := write(t.Context(), l, "d", []string{"b"})
	must(t, err)

	partial.Append, partial.Segment.Partial = true, true
	_, err = publish(t.Context(), l, partial)
	must(t, err)

	before := put(t, l, true, []string{"c"})
	must(t, os.Remove(l.Locate(before.Shards()[0].File)))

	for i, id := range []string{"b", "a"} {
		mended := put(t, l, true, []string{id})
		if !before.Partial || mended.Partial || mended.Number != 4+i || mended.ContentSHA256 != before.ContentSHA256 {
			t.Errorf("after %s: %+v, from %+v", id, mended, before)
		}
	}

	for _, shard := range find(t, l, "d").Shards() {
		must(t, l.Check(t.Context(), shard.File))
	}
}

func TestALogThatCannotBeTrustedIsRefused(t *testing.T) {
	const first, second = "log/0000000000/000000000001.json", "log/0000000000/000000000002.json"

	replace := func(folder, entry string) error {
		content := fmt.Appendf(nil, `{"sha256":"%x","entry":%s}`, sha256.Sum256([]byte(entry)), entry)

		return os.WriteFile(filepath.Join(folder, second), content, 0o666)
	}

	for want, spoil := range map[string]func(folder string) error{
		"hash differs": func(folder string) error {
			return os.WriteFile(filepath.Join(folder, second), []byte(`{"sha256":"00","entry":{"kind":"run"}}`), 0o666)
		},
		"is missing":           func(folder string) error { return os.Remove(filepath.Join(folder, first)) },
		`kind "rename"`:        func(folder string) error { return replace(folder, `{"kind":"rename"}`) },
		`unknown field "undo"`: func(folder string) error { return replace(folder, `{"kind":"run","undo":1}`) },
		"has format 2": func(folder string) error {
			return os.WriteFile(filepath.Join(folder, "lake.json"), []byte(`{"format": 2}`), 0o666)
		},
	} {
		folder := t.TempDir()
		put(t, open(t, folder), false, []string{"a"})
		put(t, open(t, folder), false, []string{"b"})
		must(t, spoil(folder))

		l, err := lake.Open(t.Context(), folder)
		if err == nil {
			_, err = l.Catalog(t.Context())
		}

		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestALateFileIsStoredBeforeTheNextOneOrTheMarker(t *testing.T) {
	l := open(t, t.TempDir())

	a := l.Shared().Begin("task").StoreLate()
	defer a.Close(t.Context())

	written := func() lake.File {
		drops, err := a.CreateDrops(t.Context())
		must(t, err)
		file, err := drops.Finish()
		must(t, err)

		if !a.Waiting() || l.Check(t.Context(), file) == nil {
			t.Error("a file was stored at once")
		}

		return file
	}

	first, second := written(), written()
	must(t, l.Check(t.Context(), first))

	_, err := a.Finish(t.Context(), []byte("{}"))
	must(t, err)
	must(t, l.Check(t.Context(), second))
}

func TestTheFirstAttemptWinsUntilItsFilesAreDamaged(t *testing.T) {
	l := open(t, t.TempDir())

	attempt := func(name string) (lake.File, string) {
		a := l.Shared().Begin("task")
		defer a.Close(t.Context())

		writer, err := a.CreateWork(t.Context(), ".txt")
		must(t, err)
		fmt.Fprint(writer, name)

		file, err := writer.Finish()
		must(t, err)
		result, err := a.Finish(t.Context(), fmt.Appendf(nil, "%q", name))
		must(t, err)

		return file, strings.Trim(string(result), `"`)
	}

	won, _ := attempt("first")
	lost, result := attempt("second")

	if result != "first" || l.Check(t.Context(), won) != nil || l.Check(t.Context(), lost) == nil {
		t.Errorf("the result is %s; the files are %v and %v", result, l.Check(t.Context(), won), l.Check(t.Context(), lost))
	}

	damage(t, l.Locate(won))

	if stored, err := l.Shared().Result(t.Context(), "task"); stored != nil || err != nil {
		t.Errorf("a damaged result came back: %s, %v", stored, err)
	}

	if _, result := attempt("third"); result != "third" {
		t.Errorf("the result is %s", result)
	}
}
