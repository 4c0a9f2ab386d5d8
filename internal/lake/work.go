package lake

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const sharedFolder = workFolder + "/shared"

// Workspace is where tasks keep what they make. A task is known by a key, which stands for everything that its
// result depends on, and is done once it has a marker.
type Workspace struct {
	lake   *Lake
	prefix string
}

// Shared returns the workspace of all runs. Its work is kept, so that later runs need not repeat it.
func (l *Lake) Shared() Workspace {
	return Workspace{lake: l, prefix: sharedFolder + "/"}
}

// Private returns the workspace for what must not outlive a run.
func (l *Lake) Private(runID string) Workspace {
	return Workspace{lake: l, prefix: privateFolder + "/" + runID + "."}
}

// privateOwner returns the run in whose private workspace a file is.
func privateOwner(path string) (runID string, private bool) {
	name, private := strings.CutPrefix(path, privateFolder+"/")
	runID, _, named := strings.Cut(name, ".")

	return runID, private && named
}

// ClearPrivate deletes everything in a run's private workspace.
func (l *Lake) ClearPrivate(ctx context.Context, runID string) error {
	prefix := l.Private(runID).prefix

	files, err := l.store.List(ctx, privateFolder, prefix, 0)
	if err != nil {
		return err
	}

	return l.Discard(ctx, slices.DeleteFunc(files, func(f Listed) bool { return !strings.HasPrefix(f.Name, prefix) }))
}

// Orphans returns the runs that died and left files in their private workspaces. It removes their temporary folders
// on this machine, which may hold the same rows.
func (l *Lake) Orphans(ctx context.Context) ([]string, error) {
	files, err := l.store.List(ctx, privateFolder, "", 0)
	if err != nil || len(files) == 0 {
		return nil, err
	}

	// A run announces itself before it writes, so whoever wrote these files and still lives is listed now.
	processes, err := l.Processes(ctx)
	if err != nil {
		return nil, err
	}

	var orphans []string

	for _, file := range files {
		if owner, ok := privateOwner(file.Name); ok && !processes[owner].Alive && !slices.Contains(orphans, owner) {
			orphans = append(orphans, owner)
			processes[owner].RemoveScratch()
		}
	}

	return orphans, nil
}

// deletesAtOnce hides the time that each takes in an object store.
const deletesAtOnce = 16

// Discard deletes files below work/. That is safe at any time, as no commit names them.
func (l *Lake) Discard(ctx context.Context, files []Listed) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(deletesAtOnce)

	for _, file := range files {
		group.Go(func() error {
			if !isWork(file.Name) {
				return fmt.Errorf("%s is no work file, and can be deleted only through the log", file.Name)
			}

			return cmp.Or(ctx.Err(), l.store.Delete(ctx, file.Name))
		})
	}

	return group.Wait()
}

func isWork(path string) bool {
	return strings.HasPrefix(path, workFolder+"/")
}

// marker records a finished task.
type marker struct {
	Files  []File          `json:"files"`
	Result json.RawMessage `json:"result"`
}

func (w Workspace) markerPath(key string) string {
	return w.prefix + key + ".json"
}

// Result returns what a finished task reported, or nil if the task has yet to be done. A task whose files are
// gone or damaged counts as not done.
func (w Workspace) Result(ctx context.Context, key string) ([]byte, error) {
	content, err := w.lake.get(ctx, w.markerPath(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	if err != nil {
		return nil, err
	}

	var done marker
	if body, intact := unwrap(content); !intact || json.Unmarshal(body, &done) != nil {
		return nil, w.lake.store.Delete(ctx, w.markerPath(key))
	}

	for _, file := range done.Files {
		if err := w.lake.Check(ctx, file); errors.Is(err, ErrDamaged) {
			return nil, w.lake.store.Delete(ctx, w.markerPath(key))
		} else if err != nil {
			return nil, err
		}
	}

	return done.Result, nil
}

// Attempt is one try at a task. Its files have names of their own, so any number of attempts can run at once.
type Attempt struct {
	workspace Workspace
	key       string
	writers   []*FileWriter
	kept      bool
	late      bool
}

// Begin starts an attempt. The caller must Close it.
func (w Workspace) Begin(key string) *Attempt {
	return &Attempt{workspace: w, key: key}
}

// StoreLate has the attempt's shards and drops reach the disk only when it finishes, or starts another file. That
// takes time but no processor, so the caller can start other work first.
func (a *Attempt) StoreLate() *Attempt {
	a.late = true

	return a
}

// Waiting reports whether any file is written, but not yet stored.
func (a *Attempt) Waiting() bool {
	return slices.ContainsFunc(a.writers, (*FileWriter).waiting)
}

func (a *Attempt) storeWaiting() error {
	for _, w := range a.writers {
		if w.waiting() {
			if err := w.commit(); err != nil {
				return err
			}
		}
	}

	return nil
}

// CreateWork starts a work file.
func (a *Attempt) CreateWork(ctx context.Context, suffix string) (*FileWriter, error) {
	return a.create(ctx, a.workspace.prefix+uniqueName()+suffix)
}

func (a *Attempt) create(ctx context.Context, path string) (*FileWriter, error) {
	if err := a.storeWaiting(); err != nil {
		return nil, err
	}

	upload, err := a.workspace.lake.store.Create(ctx, path)
	if err != nil {
		return nil, err
	}

	w := &FileWriter{path: path, upload: upload, digest: newDigest(path), late: a.late && !isWork(path)}
	w.buffer = bufio.NewWriterSize(io.MultiWriter(w.digest, upload), bufferBytes)
	a.writers = append(a.writers, w)

	return w, nil
}

// Finish marks the task as done, with a result in JSON. It returns the result that counts, which is another
// attempt's if that one was first.
func (a *Attempt) Finish(ctx context.Context, result []byte) ([]byte, error) {
	if err := a.storeWaiting(); err != nil {
		return nil, err
	}

	done := marker{Result: result}
	for _, w := range a.writers {
		done.Files = append(done.Files, w.digest.file(w.path))
	}

	content, err := wrap(done)
	if err != nil {
		return nil, err
	}

	// From here on the files stay unless the attempt is known to have lost: a put that reports a failure may have
	// worked, and then another run may be using them.
	a.kept = true

	err = a.workspace.lake.store.PutIfAbsent(ctx, a.workspace.markerPath(a.key), content)
	if !errors.Is(err, fs.ErrExist) {
		return result, err
	}

	winner, err := a.workspace.Result(ctx, a.key)
	if winner == nil {
		return result, err
	}

	a.kept = string(winner) == string(result)

	return winner, nil
}

// FinishAs is Finish for a task whose key could not be known when it began.
func (a *Attempt) FinishAs(ctx context.Context, key string, result []byte) ([]byte, error) {
	a.key = key

	return a.Finish(ctx, result)
}

// Close removes the attempt's files, unless they are the ones that count.
func (a *Attempt) Close(ctx context.Context) {
	if a.kept {
		return
	}

	for _, w := range a.writers {
		if w.upload.Abort(); w.done {
			_ = a.workspace.lake.store.Delete(context.WithoutCancel(ctx), w.path) // a stray file does no harm
		}
	}
}
