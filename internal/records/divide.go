package records

import (
	"cmp"
	"math/bits"
	"runtime"

	"golang.org/x/sync/errgroup"
)

const (
	minSplit, maxSplit = 2 << 20, 128 << 20

	// splitsWanted is enough to keep many cores busy to the end.
	splitsWanted = 32

	// openCost is what opening a file takes, in bytes that could be read in that time.
	openCost = 2 << 10
)

// Task is one call's share of a survey: some small files, a part of a large one, or a large one that must be read to
// be cut.
type Task struct {
	files []File

	// first and last bound a run of whole files, if part is nil.
	first, last int
	part        *Piece

	splitSize int64
	options   Options
}

// SplitSize returns the size to cut an input of that many bytes into. It is a power of two, so that a little more
// input leaves most pieces as they were.
func SplitSize(total int64) int64 {
	share := min(max(total/splitsWanted, minSplit), maxSplit)

	return 1 << (bits.Len64(uint64(share+share/2)) - 1)
}

// Divide makes the tasks of a survey, in row order. It looks only at the first bytes, or the footer, of large files.
func Divide(files []File, splitSize int64, options Options) ([]Task, error) {
	cuts, err := cutLarge(files, splitSize, options)
	if err != nil {
		return nil, err
	}

	var (
		tasks []Task
		room  int64
	)

	for i, file := range files {
		whole := Task{files: files, first: i, last: i, splitSize: splitSize, options: options}

		if file.Size <= splitSize {
			if room -= file.Size + openCost; room >= 0 {
				tasks[len(tasks)-1].last = i
			} else {
				tasks, room = append(tasks, whole), splitSize-file.Size-openCost
			}

			continue
		}

		for _, part := range cuts[i] {
			part.File = i
			tasks = append(tasks, Task{files: files, part: &part})
		}

		if room = 0; len(cuts[i]) == 0 {
			tasks = append(tasks, whole)
		}
	}

	return tasks, nil
}

// cutLarge looks at several files at once, as the first lines of one may take megabytes. The error is the first file's
// that has one.
func cutLarge(files []File, splitSize int64, options Options) ([][]Piece, error) {
	var group errgroup.Group

	group.SetLimit(runtime.GOMAXPROCS(0))

	cuts, errs := make([][]Piece, len(files)), make([]error, len(files))

	for i, file := range files {
		if file.Size > splitSize {
			group.Go(func() error {
				cuts[i], errs[i] = cutUnread(file, splitSize, options)

				return nil
			})
		}
	}

	return cuts, cmp.Or(group.Wait(), cmp.Or(errs...))
}

// cutUnread cuts a large file, if that can be done without reading it. The bounds of Lines are not yet at line ends.
func cutUnread(file File, splitSize int64, options Options) (parts []Piece, err error) {
	err = withContent(file, func(content Content) error {
		s := openStream(content, 0, file.Size)
		defer s.release()

		if s.packed {
			return nil
		}

		switch p := sniff(s, file, options); {
		case p.Instead != "" || p.Whole || s.decoded:
		case p.Format == Lines:
			for p.From = 0; p.From < file.Size; p.From += splitSize {
				p.To = min(p.From+splitSize, file.Size)
				parts = append(parts, p)
			}
		case p.Format.Table():
			opened, err := openToCut(content, file, p.Format)
			if err != nil {
				return err
			}

			stamp, err := stampTable(content, file.Size)
			if err != nil {
				return err
			}

			parts = cutTable(p.Format, opened.groups, splitSize)
			for i := range parts {
				parts[i].First, parts[i].Last = stamp, stamp
			}
		}

		return nil
	})

	return parts, err
}
