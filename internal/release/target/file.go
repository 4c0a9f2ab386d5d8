package target

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// maxBytes is far more than a lock has, and keeps a wrong target from being read whole.
	maxBytes = 16 << 20

	lockWait = 30 * time.Second
)

// file is held against other writers for as long as it is open. Readers need no lock.
type file struct {
	path string
	held *flock.Flock
}

func openFile(ctx context.Context, path string) (*file, error) {
	// A rename would take the place of a link, and leave its target as it was.
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	} else if _, isLink := os.Readlink(path); isLink == nil {
		return nil, fmt.Errorf("it is a link that leads nowhere: %w", err)
	}

	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxBytes) {
		return nil, errors.New("it is no small file, so it cannot be a lock")
	}

	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("its folder does not exist")
	}

	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()

	f := &file{path: path}
	f.held = flock.New(f.beside("lock"), flock.SetPermissions(0o666))

	if _, err := f.held.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking it: %w", err)
	}

	return f, nil
}

func (f *file) beside(suffix string) string {
	return filepath.Join(filepath.Dir(f.path), "."+filepath.Base(f.path)+"."+suffix)
}

func (f *file) Close() {
	_ = f.held.Close() // It has no content to lose.
}

func (f *file) Read(context.Context) ([]byte, error) {
	content, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}

	return content, err
}

func (f *file) Replace(_ context.Context, _, content []byte) error {
	draft, err := os.OpenFile(f.beside(rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())

	_, err = draft.Write(content)

	if old, absent := os.Stat(f.path); absent == nil {
		err = errors.Join(err, draft.Chmod(old.Mode().Perm()))
	}

	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}

	return os.Rename(draft.Name(), f.path)
}
