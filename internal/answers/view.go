package answers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/internal/lake"
)

const (
	// version is the format of the segments that this build reads and writes. It ends their names.
	version = "1"

	generationDigits = 8

	// mostTries bounds how often anything starts over because another process has deleted a file under it.
	mostTries = 100

	// mostListings bounds the wait for a listing that no merge has disturbed.
	mostListings = 8

	callsAtOnce = 16
)

var segmentName = regexp.MustCompile(`^\d{8}-[a-z2-7]{26}\.v(\d+)$`)

// nameAfter returns a new name, which sorts after those of the segments that it replaces. So a listing that goes by
// name and comes too late for one of them is in time for this one.
func nameAfter(sources []*segment) string {
	generation := 0

	for _, s := range sources {
		its, _ := strconv.Atoi(s.Name[:generationDigits]) // segmentName has matched
		generation = max(generation, its+1)
	}

	return fmt.Sprintf("%0*d-%s.v%s", generationDigits, generation, strings.ToLower(rand.Text()), version)
}

func gone(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// view is the segments that a process knows of. They have all that was stored before it last listed them, and all
// that it has stored since.
type view struct {
	files lake.AnswerFiles

	mutex    sync.Mutex
	segments []*segment // replaced, never changed
	damaged  []string   // the names of those that have left it
}

func (v *view) current() []*segment {
	v.mutex.Lock()
	defer v.mutex.Unlock()

	return v.segments
}

func (v *view) lacks(s *segment) bool { return !slices.Contains(v.current(), s) }

// swap takes some segments out and puts others in, at once.
func (v *view) swap(out []*segment, in ...*segment) {
	v.mutex.Lock()
	defer v.mutex.Unlock()

	next := make([]*segment, 0, len(v.segments)+len(in))

	for _, s := range v.segments {
		switch {
		case !slices.ContainsFunc(out, s.is):
			next = append(next, s)
		case s.damaged.Load():
			v.damaged = append(v.damaged, s.Name)
		}
	}

	for _, s := range in {
		if s != nil && !slices.ContainsFunc(next, s.is) {
			next = append(next, s)
		}
	}

	v.segments = next
}

func (s *segment) is(other *segment) bool { return s.Name == other.Name }

// damage returns the locations of the segments in which damage was ever met, in order.
func (v *view) damage() (found []string) {
	v.mutex.Lock()
	defer v.mutex.Unlock()

	for _, name := range v.damaged {
		found = append(found, v.files.Locate(name))
	}

	for _, s := range v.segments {
		if s.damaged.Load() {
			found = append(found, v.files.Locate(s.Name))
		}
	}

	slices.Sort(found)

	return slices.Compact(found)
}

// listOnce returns the segments by name. It has all that existed from its start to its end.
func (v *view) listOnce(ctx context.Context) (map[string]lake.Listed, error) {
	files, err := v.files.List(ctx)
	listed := make(map[string]lake.Listed, len(files))

	for _, file := range files {
		switch match := segmentName.FindStringSubmatch(file.Name); {
		case match == nil:
		case match[1] != version:
			return nil, lake.Refusef("%s has answers in format %s, and this Rowmill knows only format %s; upgrade Rowmill",
				v.files.Locate(file.Name), match[1], version)
		default:
			listed[file.Name] = file
		}
	}

	return listed, err
}

// list is listOnce for readers. A folder is not read in the order of names, so its listing can miss both a merge's
// sources and its result. One is therefore trusted only if it has all that the one before it had.
func (v *view) list(ctx context.Context) (map[string]lake.Listed, error) {
	listed, err := v.listOnce(ctx)

	for n, settled := 1, false; err == nil && !settled && n < mostListings; n++ {
		before := listed
		listed, err = v.listOnce(ctx)
		settled = !slices.ContainsFunc(slices.Collect(maps.Keys(before)), func(name string) bool {
			return listed[name].Name == ""
		})
	}

	return listed, err
}

// refresh brings the view up to date.
func (v *view) refresh(ctx context.Context) (err error) {
	var loaded sync.Map // by name, for the next try

	for range mostTries {
		if err = v.tryRefresh(ctx, &loaded); !gone(err) {
			break
		}
	}

	return err
}

func (v *view) tryRefresh(ctx context.Context, loaded *sync.Map) error {
	// What this process stores from now on may be missing from the listing, and must stay.
	before := v.current()

	listed, err := v.list(ctx)
	if err != nil {
		return err
	}

	var out []*segment

	for _, s := range before {
		if _, stays := listed[s.Name]; !stays {
			out = append(out, s)
		}

		delete(listed, s.Name)
	}

	fresh := slices.Collect(maps.Values(listed))
	in := make([]*segment, len(fresh))

	err = inParallel(len(fresh), func(i int) (err error) {
		if s, known := loaded.Load(fresh[i].Name); known {
			in[i] = s.(*segment)
		} else if in[i], err = load(ctx, v.files, fresh[i]); err == nil {
			loaded.Store(fresh[i].Name, in[i])
		}

		return err
	})
	if err == nil {
		v.swap(out, in...)
	}

	return err
}

// inParallel makes all of n calls to the store, and returns the first error.
func inParallel(n int, call func(i int) error) error {
	var group errgroup.Group

	group.SetLimit(callsAtOnce)

	for i := range n {
		group.Go(func() error { return call(i) })
	}

	return group.Wait()
}
