package spool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

func noise(seed, size int) []byte {
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(content)

	return content
}

func write(t *testing.T, space *Space, content []byte) *File {
	file := space.Create()

	for piece := range slices.Chunk(content, 50_000) {
		if _, err := file.Write(piece); err != nil {
			t.Error(err)
		}
	}

	return file
}

func holds(r io.ReaderAt, want []byte) bool {
	got, err := io.ReadAll(io.NewSectionReader(r, 0, 1<<30))

	return err == nil && bytes.Equal(got, want)
}

func TestAFileIsAReader(t *testing.T) {
	for _, size := range []int{0, 1, blockBytes, blockBytes + 1} {
		file := write(t, new(Space), noise(1, size))

		if err := iotest.TestReader(io.NewSectionReader(file, 0, file.Size()), noise(1, size)); err != nil {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}

func TestFilesShareASpaceThatHasNoNameAndDoesNotGrow(t *testing.T) {
	const writers, longest = 4, 5 * blockBytes

	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)

	var (
		space Space
		group sync.WaitGroup
	)

	for writer := range writers {
		group.Go(func() {
			random := rand.New(rand.NewPCG(uint64(writer), 0))

			for i := range 50 {
				want := noise(writer*100+i, random.IntN(longest))

				file := write(t, &space, want)
				if !holds(file, want) {
					t.Errorf("file %d of writer %d differs", i, writer)
				}

				_ = file.Close()
			}
		})
	}

	group.Wait()

	if left, _ := os.ReadDir(folder); len(left) > 0 || space.end > writers*longest {
		t.Errorf("the space takes %d bytes, and the folder has %v", space.end, left)
	}
}

func TestAMissingFolderIsNoMissingFile(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "none"))

	_, err := new(Space).Create().Write([]byte("text"))
	if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
}

func TestAFullShelfGivesUpItsLargestFiles(t *testing.T) {
	var space Space

	shelf := NewShelf(6 * blockBytes)
	sizes := []int{2, 4, 1, 7, 3}

	for _, blocks := range sizes {
		file := write(t, &space, noise(blocks, blocks*blockBytes))
		shelf.Keep(fmt.Sprint(blocks), file)
		_ = file.Close()
	}

	for _, blocks := range sizes {
		reader := shelf.Open(fmt.Sprint(blocks))
		if kept := reader != nil; kept != (blocks <= 3) || kept && !holds(reader, noise(blocks, blocks*blockBytes)) {
			t.Errorf("the file of %d blocks: kept %t", blocks, kept)
		}
	}
}

func TestAReaderOutlivesItsPlaceOnTheShelf(t *testing.T) {
	var space Space

	shelf := NewShelf(blockBytes)
	file := write(t, &space, noise(1, 100))
	shelf.Keep("a", file)
	_ = file.Close()

	reader, other := shelf.Open("a"), shelf.Open("a")
	shelf.Remove("a")

	_, _ = other.Close(), other.Close()

	write(t, &space, noise(2, 100))

	if shelf.Open("a") != nil || !holds(reader, noise(1, 100)) {
		t.Error("the file is still shelved, or its block was given to another")
	}

	if _ = reader.Close(); len(space.free) != 1 {
		t.Errorf("%d blocks are free after the last reader", len(space.free))
	}
}
