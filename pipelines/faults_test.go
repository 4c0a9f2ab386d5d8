package pipelines_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/freeze"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/lake/storetest"
	"github.com/rowmill/rowmill/internal/milltest"
	"github.com/rowmill/rowmill/internal/rounds"
	"github.com/rowmill/rowmill/pipelines"
)

// operation changes the lake in a store.
type operation func(context.Context, lake.Store) error

// onCatalog makes an operation of a function that takes an open lake.
func onCatalog(do func(context.Context, *lake.Lake, *lake.Catalog) error) operation {
	return func(ctx context.Context, store lake.Store) error {
		opened, err := lake.On(ctx, store)
		if err != nil {
			return err
		}

		catalog, err := opened.Catalog(ctx)
		if err != nil {
			return err
		}

		return do(ctx, opened, catalog)
	}
}

func onLake(do func(context.Context, *lake.Lake) error) operation {
	return onCatalog(func(ctx context.Context, l *lake.Lake, _ *lake.Catalog) error { return do(ctx, l) })
}

func collecting(options collect.Options) operation {
	return onLake(func(ctx context.Context, l *lake.Lake) error {
		_, err := collect.Run(ctx, l, options)

		return err
	})
}

func running(mill *milltest.Mill, spec string) operation {
	return func(ctx context.Context, store lake.Store) error {
		_, err := pipelines.Run(ctx, spec, mill.Config(milltest.Threads(1)).On(store))

		return err
	}
}

// usedMill returns a mill whose lake has the versions notes@1, notes@2 and items@1, the second from so many runs.
func usedMill(t *testing.T, runs int) *milltest.Mill {
	t.Helper()

	mill := milltest.New(t)
	publish := func(sink, line string) {
		path := mill.Write("in.jsonl", line)
		mill.Run(fmt.Sprintf("- {uses: read, with: {path: %q}}\n- {uses: dataset, with: {%s}}", path, sink))
	}

	publish("name: notes", `{"text": "first"}`)

	for range runs {
		publish("name: notes", `{"text": "second"}`+"\n"+`{"text": "second"}`)
	}

	publish("name: items, purpose: golden, retain: 30d",
		`{"item_id": "1", "input": "What is due?", "rubric": "Names the sum"}`)

	return mill
}

func TestWhicheverCallFailsTheLakeIsAsBeforeOrAsAfter(t *testing.T) {
	t.Parallel()

	mill, checkpointed := usedMill(t, 1), usedMill(t, 14).Lake
	events := mill.Write("events.jsonl", `{"seen": "2026-03-01T10:00:00Z", "text": "a"}
		{"seen": "2026-03-01T11:00:00Z", "text": "a"}
		{"seen": "2026-03-01T12:00:00Z", "text": "c"}
		{"seen": "2026-03-02T10:00:00Z", "text": "b"}`)

	twoOutputs := mill.Write("two.yaml", `{name: two, version: 1, steps: [
		{uses: read, with: {dataset: notes}}, {uses: redact}, {uses: dedup_exact, with: {text: text}},
		{uses: dataset, with: {name: notes, mode: append}}, {uses: dataset, with: {name: copy}}]}`)

	nightly := mill.Write("nightly.yaml", fmt.Sprintf(`{name: nightly, version: 1, schedule: {cron: "0 0 * * *"}, steps: [
		{uses: read, with: {path: %q}}, {uses: window, with: {time: seen}},
		{uses: dedup_exact, with: {text: text, seen: days}}, {uses: dataset, with: {name: days, mode: append}}]}`, events))

	firstDay := milltest.New(t)
	_, err := pipelines.Run(t.Context(), nightly, firstDay.Config(milltest.Window("2026-03-01..2026-03-02")))
	must(t, err)

	for name, s := range map[string]sweep{
		"the first run": {do: running(mill, mill.Write("first.yaml", fmt.Sprintf(
			`{name: first, steps: [{uses: read, with: {path: %q}}, {uses: dataset, with: {name: out}}]}`, events)))},

		"a run with two outputs": {from: mill.Lake, do: running(mill, twoOutputs)},

		"a backfill of the second day": {from: firstDay.Lake, do: func(ctx context.Context, store lake.Store) error {
			config := mill.Config(milltest.Threads(1), milltest.Window("2026-03-01..2026-03-03")).On(store)

			done, err := pipelines.Backfill(ctx, nightly, config, pipelines.BackfillOptions{})
			if err == nil && len(done.Windows) > 0 {
				err = done.Windows[0].Err
			}

			return err
		}},

		"a promotion": {from: checkpointed, do: func(ctx context.Context, store lake.Store) error {
			_, err := pipelines.Promote(ctx, nightly, mill.Config().On(store), pipelines.PromoteOptions{To: pipelines.Online})

			return err
		}},

		"a freeze": {from: checkpointed, do: onCatalog(func(ctx context.Context, l *lake.Lake, c *lake.Catalog) error {
			_, err := freeze.Version(ctx, l, c, "items", freeze.Options{})

			return err
		})},

		"an erasure": {from: firstDay.Lake, inSteps: true, do: onLake(func(ctx context.Context, l *lake.Lake) error {
			_, err := erasure.Erase(ctx, l, "text = 'a'", erasure.Options{})

			return err
		})},

		"an expiry": {from: mill.Lake, inSteps: true, do: onLake(func(ctx context.Context, l *lake.Lake) error {
			_, err := erasure.Expire(ctx, l, time.Now().AddDate(0, 0, 31), false)

			return err
		})},

		"gc": {from: mill.Lake, inSteps: true, do: collecting(collect.Options{Drafts: &collect.Drafts{}})},
	} {
		for _, fault := range []storetest.Fault{storetest.Refused, storetest.Unanswered, storetest.Last} {
			t.Run(name+"/"+string(fault), func(t *testing.T) {
				t.Parallel()
				s.run(t, fault)
			})
		}
	}
}

// sweep fails each call of an operation in turn, on a copy of a lake.
type sweep struct {
	from string // empty for no lake
	do   operation

	// inSteps says that the operation has several commits, so that a failure may leave some of its changes.
	inSteps bool
}

func (s sweep) copy(t *testing.T) lake.Folder {
	folder := t.TempDir()
	if s.from != "" {
		must(t, os.CopyFS(folder, os.DirFS(s.from)))
	}

	return lake.Folder(folder)
}

func (s sweep) run(t *testing.T, fault storetest.Fault) {
	sound := s.copy(t)
	before := visible(t, sound)
	must(t, s.do(t.Context(), sound))

	after := visible(t, sound)
	if slices.Equal(before, after) {
		t.Fatal("the operation changes nothing")
	}

	storetest.Sweep(fault, func(store *storetest.Faulty) {
		// Calls that change the store are few, and matter most, so only the sweep over all calls skips any.
		if fault == storetest.Refused {
			store.At = 1 + (store.At-1)*int64(rounds.Stride())
		}

		folder := s.copy(t)
		defer os.RemoveAll(string(folder))

		store.Store = folder
		err := s.do(t.Context(), store)
		got := visible(t, folder)

		switch {
		case err != nil && !errors.Is(err, storetest.ErrInjected):
			t.Fatalf("call %d: the error hides its cause: %v", store.At, err)
		case err == nil && slices.Equal(got, after):
		case err != nil && slices.Equal(got, before):
		case errors.Is(err, lake.ErrUnsettled) && slices.Equal(got, after):
		case err != nil && s.inSteps && between(got, before, after):
		default:
			t.Fatalf("call %d: after the error %v the lake has\n%q\nin place of\n%q or\n%q", store.At, err, got, before, after)
		}

		// Its process lives on in this one, so the silence of a dead one is brought about.
		must(t, os.RemoveAll(folder.Locate("work/live")))

		if !slices.Equal(got, after) || s.inSteps {
			must(t, s.do(t.Context(), folder))
		}

		must(t, collecting(collect.Options{})(t.Context(), folder))

		if got := visible(t, folder); !slices.Equal(got, after) {
			t.Fatalf("call %d: after a second try the lake has\n%q\nin place of\n%q", store.At, got, after)
		}

		if left := strays(t, folder); len(left) > 0 {
			t.Fatalf("call %d: gc leaves %q", store.At, left)
		}
	})
}

// between reports whether some facts include all that hold both before and after, and no others than either has.
func between(got, before, after []string) bool {
	foreign := func(fact string) bool { return !slices.Contains(before, fact) && !slices.Contains(after, fact) }
	lost := func(fact string) bool { return slices.Contains(after, fact) && !slices.Contains(got, fact) }

	return !slices.ContainsFunc(got, foreign) && !slices.ContainsFunc(before, lost)
}

// visible verifies a lake, and returns what it says of the versions of its datasets and pipelines.
func visible(t *testing.T, folder lake.Folder) (facts []string) {
	t.Helper()

	must(t, onCatalog(func(ctx context.Context, l *lake.Lake, c *lake.Catalog) error {
		found, err := l.Verify(ctx)
		if len(found.Damaged) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatalf("verify: %+v, %v", found, err)
		}

		for v, err := range c.Versions(ctx, "") {
			must(t, err)

			facts = append(facts, fmt.Sprintf("%s %s %d %.8s", v.Ref(), v.Status, v.Rows, v.ContentSHA256))
		}

		promoted, err := pipelines.Versions(ctx, pipelines.Config{Lake: string(folder)})
		for _, v := range promoted {
			if v.Status != pipelines.Draft {
				facts = append(facts, v.Ref()+" "+string(v.Status))
			}
		}

		return err
	})(t.Context(), folder))

	return facts
}

// strays returns a lake's work files, and the data files that it has not published.
func strays(t *testing.T, folder lake.Folder) (names []string) {
	t.Helper()

	must(t, onCatalog(func(ctx context.Context, _ *lake.Lake, c *lake.Catalog) error {
		published, err := c.Published(ctx)

		for _, below := range []string{"datasets", "drops", "work/shared", "work/private", "work/unfinished"} {
			files, err := folder.List(ctx, below, "", 0)
			must(t, err)

			for _, file := range files {
				if _, ok := published[file.Name]; !ok {
					names = append(names, file.Name)
				}
			}
		}

		return err
	})(t.Context(), folder))

	return names
}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}
