package lake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowmill/rowmill/internal/process"
)

// A process that writes files before it commits them leaves a heartbeat, so that gc can spare its work. Nothing but
// time is lost if gc takes it for dead: it finds its files gone, or its commit refused, and starts over.
const (
	liveFolder = workFolder + "/live"

	beatEvery = time.Minute

	// silentFor is how long a process on another machine may leave no beat before it counts as dead.
	silentFor = 10 * time.Minute
)

var (
	beatName    = regexp.MustCompile(`^` + liveFolder + `/([\w-]+)\.\d{6,}\.json$`)
	scratchName = regexp.MustCompile(`^rowmill-\d+$`)
)

// Claim is what a live process needs, beyond the files that it writes.
type Claim struct {
	// Work lists the starts of the keys of its tasks.
	Work []string `json:"work,omitempty"`

	// Versions lists what it reads, as NAME@VERSION.
	Versions []string `json:"versions,omitempty"`

	// Scratch is its temporary folder.
	Scratch string `json:"scratch,omitempty"`

	// OnlyReads says that none of the lake's files is its own. A server would otherwise keep gc from all that is younger.
	OnlyReads bool `json:"only_reads,omitempty"`
}

type beat struct {
	Claim

	Process process.ID `json:"process"`
}

// Heartbeat tells others that this process is at work in the lake.
type Heartbeat struct {
	lake    *Lake
	id      string
	stop    context.CancelFunc
	beating sync.WaitGroup

	mutex sync.Mutex
	claim Claim
	beats []string // those that may be in the store
	count int
}

// Announce starts a heartbeat under an id of letters, digits and dashes, such as a run's. The caller must Close it.
func (l *Lake) Announce(ctx context.Context, id string) (*Heartbeat, error) {
	if err := l.create(ctx); err != nil {
		return nil, err
	}

	h := &Heartbeat{lake: l, id: id}
	ctx, h.stop = context.WithCancel(ctx)

	if err := h.beat(ctx); err != nil {
		h.Close(ctx)

		return nil, err
	}

	h.beating.Go(func() {
		for ticks := time.Tick(beatEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				_ = h.beat(ctx) // the next one may get through
			}
		}
	})

	return h, nil
}

// Claim replaces what the process claims.
func (h *Heartbeat) Claim(ctx context.Context, claim Claim) error {
	h.mutex.Lock()
	h.claim = claim
	h.mutex.Unlock()

	return h.beat(ctx)
}

// beat keeps the first beat, whose time says which files may be the process's, and the last two, so that a listing
// made meanwhile has one of them.
func (h *Heartbeat) beat(ctx context.Context) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()

	content, err := json.Marshal(beat{Claim: h.claim, Process: process.Self()})
	if err != nil {
		return err
	}

	h.count++
	name := fmt.Sprintf("%s/%s.%06d.json", liveFolder, h.id, h.count)
	h.beats = append(h.beats, name)

	if err := h.lake.store.PutIfAbsent(ctx, name, content); err != nil {
		return err
	}

	for len(h.beats) > 3 && h.lake.store.Delete(ctx, h.beats[1]) == nil {
		h.beats = slices.Delete(h.beats, 1, 2)
	}

	return nil
}

// Close ends the heartbeat, also after ctx was cancelled.
func (h *Heartbeat) Close(ctx context.Context) {
	h.stop()
	h.beating.Wait()

	for _, name := range h.beats {
		_ = h.lake.store.Delete(context.WithoutCancel(ctx), name) // what stays is a dead process's, which gc removes
	}
}

// Process is one that has announced itself, and has not taken that back.
type Process struct {
	Claim

	Alive bool

	// Since is the time of its first beat, by the store's clock.
	Since time.Time

	// Beats are its files.
	Beats []Listed

	local bool
}

// Processes returns those that have heartbeats in the lake, by id. One on this machine is known to be dead at once,
// and any other after ten minutes of silence.
func (l *Lake) Processes(ctx context.Context) (map[string]Process, error) {
	return l.processes(ctx, "")
}

// processes returns those whose ids have a prefix.
func (l *Lake) processes(ctx context.Context, prefix string) (map[string]Process, error) {
	files, err := l.store.List(ctx, liveFolder, "", 0)
	if err != nil {
		return nil, err
	}

	beats := map[string][]Listed{}

	for _, file := range files {
		if match := beatName.FindStringSubmatch(file.Name); match != nil && strings.HasPrefix(match[1], prefix) {
			beats[match[1]] = append(beats[match[1]], file)
		}
	}

	processes := map[string]Process{}

	for id, its := range beats {
		if processes[id], err = l.process(ctx, its); err != nil {
			return nil, err
		}
	}

	return processes, nil
}

func (l *Lake) process(ctx context.Context, beats []Listed) (Process, error) {
	last := beats[len(beats)-1]
	p := Process{Alive: time.Since(last.Modified) < silentFor, Since: beats[0].Modified, Beats: beats}

	content, err := l.get(ctx, last.Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return p, err
	}

	// A beat that has just gone, or that a loss of power has emptied, is judged by its time alone.
	var said beat
	if json.Unmarshal(content, &said) == nil {
		if p.Claim, p.local = said.Claim, said.Process.Local(); p.local {
			p.Alive = said.Process.Alive()
		}
	}

	return p, nil
}

// RemoveScratch removes the temporary folder of a process that died on this machine. As the path comes from the lake,
// which others write to, it must be one that this process could have made itself.
func (p Process) RemoveScratch() {
	folder, name := filepath.Split(p.Scratch)

	if p.local && !p.Alive && filepath.Clean(folder) == filepath.Clean(os.TempDir()) && scratchName.MatchString(name) {
		_ = os.RemoveAll(p.Scratch) // it may be another user's
	}
}
