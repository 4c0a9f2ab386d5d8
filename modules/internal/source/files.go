// Package source has the modules that read files: plain rows, traces and transcripts.
package source

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/records"
)

// input is the surveyed files of a source.
type input struct {
	files []records.File

	// splits has the pieces of each split.
	splits [][]*records.Piece

	// notes has what each task of the survey learned besides.
	notes [][]byte
}

// inspector learns something from the records of one task of a survey.
type inspector interface {
	observer() records.Observer
	note() ([]byte, error)
}

// finding is the result of one task of a survey.
type finding struct {
	Pieces []*records.Piece
	Note   []byte
}

// surveyFiles surveys the files of the option `path`. It returns nil after a mistake in the spec.
func surveyFiles(
	ctx context.Context, p dag.Planner, paths []string, how records.Options, inspect func() inspector,
) (*input, error) {
	if err := records.CheckEncoding(how.Encoding); err != nil {
		p.Errorf("encoding", "%v", err)

		return nil, nil
	}

	listing, err := records.Find(ctx, paths)
	if err != nil {
		return nil, err
	}

	in := inputOf(p, listing)
	if in == nil {
		return nil, nil
	}

	var total int64
	for _, file := range in.files {
		total += file.Size
	}

	tasks, err := records.Divide(in.files, records.SplitSize(total), how)
	if err != nil {
		return nil, err
	}

	results, err := p.Survey(ctx, len(tasks), func(ctx context.Context, task int) ([]byte, error) {
		return surveyTask(ctx, tasks[task], inspect)
	})
	if err != nil {
		return nil, err
	}

	var unread []*records.Piece

	for _, result := range results {
		var found finding
		if err := decodeNote(result, &found); err != nil {
			return nil, err
		}

		unread = append(unread, in.add(found)...)
	}

	records.Number(slices.Concat(in.splits...))

	if !in.passOver(p, unread, how.Readable(), len(results) == len(tasks)) {
		return nil, nil
	}

	return in, nil
}

// inputOf returns the listed files, or nil after a mistake in the spec.
func inputOf(p dag.Planner, listing records.Listing) *input {
	sound := len(listing.Problems) > 0
	if !sound {
		p.Errorf("path", "path must name at least one file, folder or pattern")
	}

	for i, problem := range listing.Problems {
		if problem != nil {
			sound = false

			p.Errorf("path."+strconv.Itoa(i), "%v", problem)
		}
	}

	if !sound || !fillPipes(p, listing.Files) {
		return nil
	}

	if len(listing.PassedOver) > 0 {
		p.Warn(fmt.Sprintf("passed over %s: hidden, marked with _, a cache, a lake or not a regular file",
			someOf(listing.PassedOver)))
	}

	return &input{files: listing.Files}
}

// fillPipes reads the files that are pipes, and reports whether it could.
func fillPipes(p dag.Planner, files []records.File) bool {
	for i, file := range files {
		if file.Pipe == "" {
			continue
		}

		content := p.Pipe("path", file.Pipe)
		if content == nil {
			return false
		}

		if files[i].Fill(content); content.Size() == 0 {
			p.Warn(fmt.Sprintf("nothing came through %s; did the command before it fail?", file.Name))
		}
	}

	return true
}

func surveyTask(ctx context.Context, task records.Task, inspect func() inspector) (_ []byte, err error) {
	var found finding

	if inspect == nil {
		found.Pieces, err = task.Survey(ctx, records.Observer{})
	} else {
		looker := inspect()
		if found.Pieces, err = task.Survey(ctx, looker.observer()); err == nil {
			found.Note, err = looker.note()
		}
	}

	if err != nil {
		return nil, err
	}

	return encodeNote(found)
}

// add makes splits of a task's pieces: one of small files together, and one of each part of a large file. It returns
// the pieces that cannot be read. Those of them that hold records are in a split too, to be dropped there.
func (in *input) add(found finding) (unread []*records.Piece) {
	var last *records.Piece

	for _, piece := range found.Pieces {
		if piece.Instead != "" {
			unread = append(unread, piece)
		}

		switch {
		case piece.Instead != "" && !piece.Lost:
			continue
		case last == nil || last.File == piece.File:
			in.splits = append(in.splits, nil)
		}

		in.splits[len(in.splits)-1], last = append(in.splits[len(in.splits)-1], piece), piece
	}

	in.notes = append(in.notes, found.Note)

	return unread
}

// passOver deals with the files that cannot be read: a warning for those that only lay in a folder with others, and
// else a mistake. It reports whether the source can run.
func (in *input) passOver(p dag.Planner, unread []*records.Piece, tried string, complete bool) bool {
	readable := func(piece *records.Piece) bool { return piece.Instead == "" }
	alone := complete && !slices.ContainsFunc(slices.Concat(in.splits...), readable)

	// The file that is meant to be data explains more than one that lies beside it.
	if at := slices.IndexFunc(unread, func(piece *records.Piece) bool { return piece.Lost }); alone && at > 0 {
		unread = unread[at:]
	}

	var passed, lost []string

	for _, piece := range unread {
		switch file := in.files[piece.File]; {
		case file.Named || alone:
			p.Errorf("path", "cannot read %s, which is %s", file.Name, explain(piece.Instead, tried))

			return false
		case piece.Lost:
			lost = append(lost, fmt.Sprintf("%s (%s)", file.Name, piece.Instead))
		default:
			passed = append(passed, fmt.Sprintf("%s (%s)", file.Name, piece.Instead))
		}
	}

	if len(lost) > 0 {
		p.Warn(fmt.Sprintf("cannot read %s; one drop stands for each such file", someOf(lost)))
	}

	if len(passed) > 0 {
		p.Warn(fmt.Sprintf("passed over %s; the formats that were tried are %s", someOf(passed), tried))
	}

	return true
}

// explain adds the formats that were tried to what a file is, unless its encoding is the trouble.
func explain(instead, tried string) string {
	if strings.Contains(instead, records.EncodingOption) {
		return instead
	}

	return instead + "; the formats that were tried are " + tried
}

// someOf lists the first few names.
func someOf(names []string) string {
	const listed = 5

	if len(names) > listed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:listed], ", "), len(names)-listed)
	}

	return strings.Join(names, ", ")
}
