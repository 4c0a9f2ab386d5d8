package lake

import (
	"context"
	"io"
	"strings"
)

const answersFolder = "answers"

// AnswerFiles is the folder in which package answers keeps its files. The log knows nothing of them, and nothing
// else in this package reads or deletes one. Names are relative to the folder.
type AnswerFiles struct{ lake *Lake }

// AnswerFiles returns the lake's.
func (l *Lake) AnswerFiles() AnswerFiles {
	return AnswerFiles{l}
}

func (AnswerFiles) path(name string) string { return answersFolder + "/" + name }

// Locate is as in [Store].
func (a AnswerFiles) Locate(name string) string {
	return a.lake.store.Locate(a.path(name))
}

// List returns all, in the order of their names.
func (a AnswerFiles) List(ctx context.Context) ([]Listed, error) {
	files, err := a.lake.store.List(ctx, answersFolder, "", 0)
	for i := range files {
		files[i].Name = strings.TrimPrefix(files[i].Name, a.path(""))
	}

	return files, err
}

// Open is for reading a file from end to end. A bucket reports a missing one only when it is read.
func (a AnswerFiles) Open(ctx context.Context, file Listed) (Object, error) {
	if bucket, ok := a.lake.store.(*Bucket); ok {
		return bucket.openUnseen(ctx, File{Path: a.path(file.Name), Bytes: file.Bytes}), nil
	}

	return a.lake.store.Open(ctx, a.path(file.Name))
}

// ReadRange fills p from an offset. On a bucket that is one request, for no more than those bytes.
func (a AnswerFiles) ReadRange(ctx context.Context, file Listed, p []byte, offset int64) error {
	if bucket, ok := a.lake.store.(*Bucket); ok {
		return bucket.readRange(ctx, File{Path: a.path(file.Name), Bytes: file.Bytes}, p, offset)
	}

	object, err := a.lake.store.Open(ctx, a.path(file.Name))
	if err != nil {
		return err
	}
	defer object.Close()

	_, err = io.ReadFull(io.NewSectionReader(object, offset, int64(len(p))), p)

	return err
}

// Prepare makes the lake, unless it exists. It must come before the first Create.
func (a AnswerFiles) Prepare(ctx context.Context) error {
	return a.lake.create(ctx)
}

// Create is as in [Store]. Commit returns [ErrStale] if gc or an erasure has taken the unfinished file.
func (a AnswerFiles) Create(ctx context.Context, name string) (Upload, error) {
	return a.lake.store.Create(ctx, a.path(name))
}

// Delete is as in [Store].
func (a AnswerFiles) Delete(ctx context.Context, name string) error {
	return a.lake.store.Delete(ctx, a.path(name))
}
