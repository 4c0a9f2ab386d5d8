package collect_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/lake"
)

// site is a lake in a folder.
type site struct {
	*testing.T

	folder lake.Folder
	lake   *lake.Lake
}

func newSite(t *testing.T) site {
	t.Parallel()

	s := site{T: t, folder: lake.Folder(t.TempDir())}

	var err error

	s.lake, err = lake.On(t.Context(), s.folder)
	s.must(err)

	return s
}

func (s site) must(err error) {
	s.Helper()

	if err != nil {
		s.Fatal(err)
	}
}

func (s site) check(what string, got, want any) {
	s.Helper()

	if !reflect.DeepEqual(got, want) {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (s site) catalog() *lake.Catalog {
	c, err := s.lake.Catalog(s.Context())
	s.must(err)

	return c
}

// write makes an output of the dataset "d" with one line, and leaves a task's marker.
func (s site) write(line string, appending bool) (lake.Output, error) {
	output := lake.Output{Name: "d", Append: appending, Layout: lake.Layout{Format: lake.JSONL}}

	attempt := s.lake.Shared().Begin(fmt.Sprintf("%016x-%x", 0, fmt.Sprintf("%16s", line)))
	defer attempt.Close(s.Context())

	writer, err := attempt.CreateShard(s.Context(), "d", lake.JSONL, "train", nil)
	if err != nil {
		return output, err
	}

	err = writer.WriteLine([]byte(line))
	shard, unfinished := writer.Finish()

	if err = errors.Join(err, unfinished); err == nil {
		_, err = attempt.Finish(s.Context(), fmt.Appendf(nil, "%q", shard.Path))
	}

	if err == nil {
		output.Segment, err = s.lake.Seal(s.Context(), output.Layout, []lake.NewShard{shard})
	}

	return output, err
}

func (s site) log(c *lake.Catalog, runID, status string, outputs ...lake.Output) error {
	return s.lake.Publish(s.Context(), c, lake.Report{
		RunID: runID, Outputs: outputs, Record: func([]*lake.Summary) any { return map[string]string{"status": status} },
	})
}

func (s site) publish(appending bool, lines ...string) {
	for _, line := range lines {
		output, err := s.write(line, appending)
		s.must(errors.Join(err, s.log(s.catalog(), line, "completed", output)))
	}
}

func (s site) collect(options collect.Options) collect.Report {
	s.Helper()

	report, err := collect.Run(s.Context(), s.lake, options)
	s.must(err)

	found, err := s.lake.Verify(s.Context())
	s.must(err)
	s.check("damage", found.Damaged, []lake.Damage{})

	return report
}

// files returns what lies below a folder of the lake, by path.
func (s site) files(below string) map[string]string {
	listed, err := s.folder.List(s.Context(), below, "", 0)
	s.must(err)

	files := map[string]string{}

	for _, file := range listed {
		content, err := os.ReadFile(s.folder.Locate(file.Name))
		s.must(err)

		files[file.Name] = strings.TrimSpace(string(content))
	}

	return files
}

func (s site) shards() []string {
	return slices.Sorted(maps.Values(s.files("datasets")))
}

func TestWhatADeadRunLeftGoesAndIsCountedBeforehand(t *testing.T) {
	s := newSite(t)
	s.publish(false, "kept")
	s.must(s.log(s.catalog(), "dead", "running"))

	_, err := s.write("abandoned", false)
	s.must(err)

	before := s.files(".")
	planned := s.collect(collect.Options{DryRun: true})
	s.check("after a dry run", s.files("."), before)

	done := s.collect(collect.Options{})
	planned.DryRun = false

	s.check("the report", done, planned)
	s.check("unpublished", done.Unpublished, collect.Amount{Files: 1, Bytes: int64(len("abandoned\n"))})
	s.check("abandoned runs", done.AbandonedRuns, []string{"dead"})
	s.check("shards", s.shards(), []string{"kept"})
	s.check("work", s.files("work"), map[string]string{})

	run, err := s.catalog().Run(t.Context(), "dead")
	if s.must(err); !strings.Contains(string(run.Record), `"status":"failed"`) {
		t.Errorf("the dead run's record is %s", run.Record)
	}

	log := s.files("log")
	s.collect(collect.Options{})
	s.check("the log after a needless gc", s.files("log"), log)
}

func TestOnlyOldDraftsGoAndOnlyOnRequest(t *testing.T) {
	s := newSite(t)
	s.publish(false, "1", "2", "3", "4", "5", "6")
	s.must(s.lake.Amend(t.Context(), s.catalog(), func() (lake.Amendment, error) {
		return lake.Amendment{Statuses: []lake.StatusChange{
			{Name: "d", Number: 1, Status: lake.Frozen}, {Name: "d", Number: 2, Status: lake.Retired},
		}}, nil
	}))

	for _, c := range []struct {
		drafts *collect.Drafts
		left   string
	}{
		{nil, "1 2 3 4 5 6"},
		{&collect.Drafts{Before: time.Now().Add(-time.Hour)}, "1 2 3 4 5 6"},
		{&collect.Drafts{Keep: 3, Before: time.Now().Add(time.Hour)}, "1 2 4 5 6"},
		{&collect.Drafts{}, "1 2 6"},
	} {
		s.collect(collect.Options{Drafts: c.drafts})
		s.check(fmt.Sprint(c.drafts), s.shards(), strings.Fields(c.left))
	}

	if _, err := s.catalog().Find(t.Context(), "d@3"); !errors.Is(err, lake.ErrGone) {
		t.Errorf("a deleted draft: %v", err)
	}
}

func TestADraftLeavesTheFilesThatALaterVersionHas(t *testing.T) {
	s := newSite(t)
	s.publish(true, "1", "2", "3")

	s.check("deleted", s.collect(collect.Options{Drafts: &collect.Drafts{}}).DeletedVersions, []string{"d@1", "d@2"})
	s.check("shards", s.shards(), []string{"1", "2", "3"})
}

func TestALiveRunKeepsWhatItReadsAndWrites(t *testing.T) {
	s := newSite(t)
	s.publish(false, "read", "old", "latest")

	heartbeat, err := s.lake.Announce(t.Context(), "live")
	s.must(err)

	defer heartbeat.Close(t.Context())

	c := s.catalog()
	s.must(errors.Join(heartbeat.Claim(t.Context(), lake.Claim{Versions: []string{"d@1"}}), s.log(c, "live", "running")))

	output, err := s.write("new", false)
	s.must(err)

	report := s.collect(collect.Options{Drafts: &collect.Drafts{}})
	s.check("live runs", report.LiveRuns, []string{"live"})
	s.check("abandoned runs", report.AbandonedRuns, []string{})
	s.check("shards", s.shards(), []string{"latest", "new", "read"})
	s.must(s.log(c, "live", "completed", output))
}

func TestAProcessThatOnlyReadsKeepsItsVersionAndNothingElse(t *testing.T) {
	s := newSite(t)
	s.publish(false, "read", "old", "latest")

	heartbeat, err := s.lake.Announce(t.Context(), "server")
	s.must(err)

	defer heartbeat.Close(t.Context())

	s.must(heartbeat.Claim(t.Context(), lake.Claim{Versions: []string{"d@1"}, OnlyReads: true}))

	_, err = s.write("stray", false)
	s.must(err)

	s.collect(collect.Options{Drafts: &collect.Drafts{}})
	s.check("shards", s.shards(), []string{"latest", "read"})
}

func TestAProcessOnAnotherMachineIsDeadAfterTenSilentMinutes(t *testing.T) {
	s := newSite(t)
	s.must(s.log(s.catalog(), "far", "running"))

	const beat = "work/live/far.000001.json"

	s.must(s.folder.PutIfAbsent(t.Context(), beat, []byte("{}")))

	for dead, silence := range []time.Duration{9 * time.Minute, 11 * time.Minute} {
		s.must(os.Chtimes(s.folder.Locate(beat), time.Time{}, time.Now().Add(-silence)))
		s.check(fmt.Sprint("dead after ", silence), len(s.collect(collect.Options{}).AbandonedRuns), dead)
	}

	s.check("work", s.files("work"), map[string]string{})
}

func TestOtherPeoplesFilesStay(t *testing.T) {
	s := newSite(t)
	s.publish(false, "kept")

	theirs := []string{"notes.txt", "datasets/d/extract.parquet", "drops/README.md", "work/thesis.tex"}
	for _, name := range theirs {
		s.must(s.folder.PutIfAbsent(t.Context(), name, []byte("theirs")))
	}

	s.collect(collect.Options{Drafts: &collect.Drafts{}})

	for _, name := range theirs {
		_, err := os.Stat(s.folder.Locate(name))
		s.check(name, err, nil)
	}
}

func TestNothingIsDeletedUnlessTheLogIsWhole(t *testing.T) {
	for _, lost := range []string{"lake.json", "log", "log/0000000000/000000000001.json"} {
		t.Run(filepath.Base(lost), func(t *testing.T) {
			s := newSite(t)
			s.publish(false, "1", "2")
			s.must(os.RemoveAll(s.folder.Locate(lost)))

			if _, err := collect.Run(t.Context(), s.lake, collect.Options{}); !errors.Is(err, lake.ErrRefused) {
				t.Errorf("got %v", err)
			}

			s.check("shards", s.shards(), []string{"1", "2"})
		})
	}
}

// The writers have no heartbeats, so gc takes each of their files that it sees.
func TestWritersThatAreTakenForDeadLoseNothing(t *testing.T) {
	s := newSite(t)
	s.publish(true, "first")

	var writers sync.WaitGroup

	want := []string{"first"}

	for i := range 12 {
		line, c := fmt.Sprintf("row %02d", i), s.catalog()
		want = append(want, line)

		writers.Go(func() {
			for err := lake.ErrStale; errors.Is(err, lake.ErrStale); {
				var output lake.Output
				if output, err = s.write(line, true); err == nil {
					err = s.log(c, line, "completed", output)
				}

				if err != nil && !errors.Is(err, lake.ErrStale) {
					t.Error(err)
				}
			}
		})
	}

	for range 20 {
		s.collect(collect.Options{})
	}

	writers.Wait()
	s.collect(collect.Options{})
	s.check("shards", s.shards(), want)
}
