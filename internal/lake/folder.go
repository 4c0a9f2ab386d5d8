package lake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Folder is a [Store] in the folder at this absolute path. It is made by the first write.
type Folder string

// unfinished holds objects that are still being written, so that no reader meets half of one.
const unfinished = "work/unfinished"

// Locate implements [Store].
func (f Folder) Locate(name string) string {
	return filepath.Join(string(f), filepath.FromSlash(name))
}

// Open implements [Store].
func (f Folder) Open(_ context.Context, name string) (Object, error) {
	file, err := os.Open(f.Locate(name))
	if err != nil {
		return nil, err
	}

	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}

	return struct {
		*io.SectionReader
		io.Closer
	}{io.NewSectionReader(file, 0, info.Size()), file}, nil
}

// Create implements [Store].
func (f Folder) Create(_ context.Context, name string) (Upload, error) {
	// What is bound for a private folder waits in it too, and so goes when that folder goes.
	waiting := f.Locate(unfinished + "/" + uniqueName())
	if strings.HasPrefix(name, privateFolder+"/") {
		waiting = f.Locate(name + ".unfinished")
	}

	if err := makeFolder(filepath.Dir(waiting), false); err != nil {
		return nil, f.explain(err)
	}

	file, err := os.OpenFile(waiting, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, f.explain(err)
	}

	return &folderUpload{folder: f, file: file, target: f.Locate(name), durable: !isWork(name)}, nil
}

// explain says what to do about a write that failed.
func (f Folder) explain(err error) error {
	_, linking := errors.AsType[*os.LinkError](err)

	switch {
	case errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("the disk of the lake %s is full; make room, as `rowmill gc` does: %w", f, err)
	case linking && (errors.Is(err, syscall.EPERM) || errors.Is(err, errors.ErrUnsupported)):
		return fmt.Errorf("the lake %s must be on a file system that has hard links: %w", f, err)
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return fmt.Errorf("writing to the lake %s is not allowed; check its permissions: %w", f, err)
	default:
		return err
	}
}

// PutIfAbsent implements [Store].
func (f Folder) PutIfAbsent(ctx context.Context, name string, content []byte) error {
	for {
		if err := f.tryPut(ctx, name, content); !errors.Is(err, ErrStale) {
			return err
		}
	}
}

func (f Folder) tryPut(ctx context.Context, name string, content []byte) error {
	upload, err := f.Create(ctx, name)
	if err != nil {
		return err
	}
	defer upload.Abort()

	if _, err := upload.Write(content); err != nil {
		return err
	}

	return upload.Commit()
}

// List implements [Store].
func (f Folder) List(_ context.Context, folder, after string, limit int) ([]Listed, error) {
	l := listing{root: f, after: after, limit: limit}
	err := l.walk(folder)

	return l.found, err
}

type listing struct {
	root  Folder
	after string
	limit int
	found []Listed
}

// walk opens no folder whose names all sort before after. What is deleted while it runs is left out.
func (l *listing) walk(folder string) error {
	entries, err := os.ReadDir(l.root.Locate(folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}

	// A folder sorts as the names below it do.
	byName := map[string]fs.DirEntry{}

	for _, entry := range entries {
		name := folder + "/" + entry.Name()
		if entry.IsDir() {
			name += "/"
		}

		if name > l.after || entry.IsDir() && strings.HasPrefix(l.after, name) {
			byName[name] = entry
		}
	}

	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if err != nil || l.limit > 0 && len(l.found) == l.limit {
			break
		}

		err = l.add(name, byName[name])
	}

	return err
}

func (l *listing) add(name string, entry fs.DirEntry) error {
	if entry.IsDir() {
		return l.walk(strings.TrimSuffix(name, "/"))
	}

	info, err := entry.Info()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}

	if err == nil {
		l.found = append(l.found, Listed{Name: name, Bytes: info.Size(), Modified: info.ModTime()})
	}

	return err
}

// Delete implements [Store].
func (f Folder) Delete(_ context.Context, name string) error {
	if err := os.Remove(f.Locate(name)); !errors.Is(err, fs.ErrNotExist) {
		return f.explain(err)
	}

	return nil
}

type folderUpload struct {
	folder  Folder
	file    *os.File
	target  string
	durable bool
}

func (u *folderUpload) Write(p []byte) (int, error) {
	n, err := u.file.Write(p)

	return n, u.folder.explain(err)
}

func (u *folderUpload) Commit() error {
	defer u.Abort()

	return u.folder.explain(u.link())
}

// link gives the file its name. A rename would replace what another writer put there.
func (u *folderUpload) link() error {
	if u.durable {
		if err := u.file.Sync(); err != nil {
			return err
		}
	}

	if err := errors.Join(u.file.Close(), makeFolder(filepath.Dir(u.target), u.durable)); err != nil {
		return err
	}

	err := os.Link(u.file.Name(), u.target)
	if errors.Is(err, fs.ErrNotExist) {
		if _, missing := os.Lstat(u.file.Name()); errors.Is(missing, fs.ErrNotExist) {
			return fmt.Errorf("%w: %s was deleted while it was being written", ErrStale, u.target)
		}
	}

	if err != nil || !u.durable {
		return err
	}

	return syncFolder(filepath.Dir(u.target))
}

func (u *folderUpload) Abort() {
	_ = u.file.Close()
	_ = os.Remove(u.file.Name())
}

// makeFolder makes a folder and its parents. A durable one survives a loss of power.
func makeFolder(path string, durable bool) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	parent := filepath.Dir(path)
	if err := makeFolder(parent, durable); err != nil {
		return err
	}

	if err := os.Mkdir(path, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}

	if !durable {
		return nil
	}

	return syncFolder(parent)
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}

	return errors.Join(folder.Sync(), folder.Close())
}
