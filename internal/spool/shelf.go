package spool

import (
	"cmp"
	"io"
	"slices"
	"sync"
)

// Shelf keeps finished files by name, within a limit. When it is full the largest go first: they take the most room
// for each request that they spare. It is safe for use by many goroutines.
type Shelf struct {
	limit int64

	mutex  sync.Mutex
	used   int64
	byName map[string]*File
	bySize []string
}

// NewShelf returns a shelf for so many bytes.
func NewShelf(limit int64) *Shelf {
	return &Shelf{limit: limit, byName: map[string]*File{}}
}

// Fits reports whether a file of this size could be kept.
func (s *Shelf) Fits(size int64) bool {
	return size > 0 && size <= s.limit
}

// Keep shelves a file, in place of any that has its name. The caller must still close it.
func (s *Shelf) Keep(name string, file *File) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	if s.remove(name); !s.Fits(file.size) {
		return
	}

	s.byName[name], s.used = file.hold(), s.used+file.room()
	s.bySize = slices.Insert(s.bySize, s.place(name), name)

	for s.used > s.limit {
		s.remove(s.bySize[len(s.bySize)-1])
	}
}

// place returns where a name that is in byName belongs in bySize.
func (s *Shelf) place(name string) int {
	i, _ := slices.BinarySearchFunc(s.bySize, name, func(a, b string) int {
		return cmp.Or(cmp.Compare(s.byName[a].size, s.byName[b].size), cmp.Compare(a, b))
	})

	return i
}

// Reader reads a shelved file, and can go on doing so after that has left the shelf.
type Reader struct {
	*io.SectionReader
	close func() error
}

// Close may be called more than once.
func (r *Reader) Close() error {
	return r.close()
}

// Open returns nil if no file has that name.
func (s *Shelf) Open(name string) *Reader {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	file := s.byName[name]
	if file == nil {
		return nil
	}

	return &Reader{SectionReader: io.NewSectionReader(file.hold(), 0, file.size), close: sync.OnceValue(file.Close)}
}

// Remove takes a file off the shelf, if it is there.
func (s *Shelf) Remove(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()

	s.remove(name)
}

func (s *Shelf) remove(name string) {
	file := s.byName[name]
	if file == nil {
		return
	}

	i := s.place(name)
	s.bySize, s.used = slices.Delete(s.bySize, i, i+1), s.used-file.room()
	delete(s.byName, name)

	_ = file.Close()
}
