// Package spool keeps bytes on the local disk for as long as a process needs them.
package spool

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
)

const blockBytes = 64 << 10

// Space holds any number of files, in blocks of one temporary file. That has no name, so nothing of it outlives a
// process that is killed, and it is closed when the Space is collected. The zero value is ready for many goroutines.
type Space struct {
	mutex sync.Mutex
	disk  *os.File
	end   int64
	free  []int64
}

// allocate returns the offset of an unused block.
func (s *Space) allocate() (int64, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	if last := len(s.free) - 1; last >= 0 {
		block := s.free[last]
		s.free = s.free[:last]

		return block, nil
	}

	if s.disk == nil {
		disk, err := os.CreateTemp("", "rowmill-spool-")
		if err != nil {
			return 0, err
		}

		_ = os.Remove(disk.Name()) // where that cannot be done, it stays with the other temporary files
		s.disk = disk
	}

	s.end += blockBytes

	return s.end - blockBytes, nil
}

// File is written by one goroutine, and can then be read by many.
type File struct {
	space   *Space
	blocks  []int64
	size    int64
	holders atomic.Int32
}

// Create starts a file, which the caller must close.
func (s *Space) Create() *File {
	return (&File{space: s}).hold()
}

// Write implements [io.Writer].
func (f *File) Write(p []byte) (n int, err error) {
	for n < len(p) {
		if f.size == f.room() {
			block, err := f.space.allocate()
			if err != nil {
				return n, explain(err)
			}

			f.blocks = append(f.blocks, block)
		}

		piece, at := f.locate(p[n:], f.size)
		if _, err := f.space.disk.WriteAt(piece, at); err != nil {
			return n, explain(err)
		}

		n, f.size = n+len(piece), f.size+int64(len(piece))
	}

	return n, nil
}

func explain(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}

	// It is not wrapped: a missing folder here must not pass for a missing object.
	return fmt.Errorf("cannot use a temporary file in %s: %s; TMPDIR can name another folder", os.TempDir(), err.Error())
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 {
		return 0, fs.ErrInvalid
	}

	for wanted := p[:max(0, min(int64(len(p)), f.size-offset))]; n < len(wanted); {
		piece, at := f.locate(wanted[n:], offset+int64(n))
		if _, err := f.space.disk.ReadAt(piece, at); err != nil {
			return n, explain(err)
		}

		n += len(piece)
	}

	if n < len(p) {
		return n, io.EOF
	}

	return n, nil
}

// locate returns as much of p as fits in the block that holds an offset, and where on disk that belongs.
func (f *File) locate(p []byte, offset int64) (piece []byte, at int64) {
	within := offset % blockBytes

	return p[:min(int64(len(p)), blockBytes-within)], f.blocks[offset/blockBytes] + within
}

// Size returns the number of bytes that were written.
func (f *File) Size() int64 {
	return f.size
}

func (f *File) room() int64 {
	return int64(len(f.blocks)) * blockBytes
}

func (f *File) hold() *File {
	f.holders.Add(1)

	return f
}

// Close must be called once by each holder. The last gives the blocks back.
func (f *File) Close() error {
	if f.holders.Add(-1) == 0 {
		f.space.mutex.Lock()
		defer f.space.mutex.Unlock()

		f.space.free = append(f.space.free, f.blocks...)
	}

	return nil
}
