package lake

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
)

// Overlaid returns the lake for a run that must leave no trace in it. All that is written goes to a folder instead, and
// is read from there. The work of other runs is out of its sight, but for what is derived from published files.
//
// Nothing can be published through it.
func (l *Lake) Overlaid(folder string) *Lake {
	return &Lake{store: overlay{Folder: Folder(folder), below: l.store}}
}

type overlay struct {
	Folder

	below Store
}

func showsThrough(name string) bool {
	return !isWork(name) || strings.HasPrefix(name, derivedFolder+"/")
}

func (o overlay) Open(ctx context.Context, name string) (Object, error) {
	object, err := o.Folder.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) && showsThrough(name) {
		return o.below.Open(ctx, name)
	}

	return object, err
}

func (o overlay) PutIfAbsent(ctx context.Context, name string, content []byte) error {
	if strings.HasPrefix(name, logFolder+"/") {
		return Refusef("a run that is to leave no trace cannot write to the log")
	}

	return o.Folder.PutIfAbsent(ctx, name, content)
}

func (o overlay) List(ctx context.Context, folder, after string, limit int) ([]Listed, error) {
	if isWork(folder + "/") {
		return o.Folder.List(ctx, folder, after, limit)
	}

	return o.below.List(ctx, folder, after, limit)
}

func (o overlay) Locate(name string) string {
	if _, err := os.Stat(o.Folder.Locate(name)); err != nil && showsThrough(name) {
		return o.below.Locate(name)
	}

	return o.Folder.Locate(name)
}
