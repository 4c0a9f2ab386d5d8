package s3_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/s3"
	"github.com/rowmill/rowmill/internal/s3/s3test"
)

func open(t *testing.T, content []byte) (*s3test.Server, *s3.Bucket, *s3.Reader) {
	server, bucket := start(t)
	server.Put("a", content)

	info, err := bucket.Stat(t.Context(), "a")
	must(t, err)
	server.Requests()

	reader := bucket.Open(t.Context(), info)
	t.Cleanup(func() { must(t, reader.Close()) })

	return server, bucket, reader
}

func readAll(reader *s3.Reader) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(reader, 0, reader.Size()))
}

func TestAReaderAgreesWithOneInMemory(t *testing.T) {
	content := noise(2 << 20)
	_, bucket, opened := open(t, content)

	fetched, err := bucket.Fetch(t.Context(), "a")
	must(t, err)

	defer fetched.Close()

	random := rand.New(rand.NewPCG(1, 2))

	for _, reader := range []*s3.Reader{opened, fetched} {
		offset := 0

		for range 300 {
			// Most reads go on near the last one.
			if offset += random.IntN(1 << random.IntN(20)); offset > len(content)+10 {
				offset = random.IntN(100_000)
			}

			size := 1 + random.IntN(1<<random.IntN(20))
			got, want := make([]byte, size), make([]byte, size)
			n, err := reader.ReadAt(got, int64(offset))
			m, wantErr := bytes.NewReader(content).ReadAt(want, int64(offset))

			if n != m || !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
				t.Fatalf("%d bytes from %d: got %d, %v; want %d, %v", size, offset, n, err, m, wantErr)
			}

			offset += n
		}
	}
}

func TestSmallReadsInSeveralPlacesShareRequests(t *testing.T) {
	const columns, each, piece = 8, 2 << 20, 4096

	content := noise(columns * each)
	server, _, reader := open(t, content)
	got := make([]byte, piece)

	for within := 0; within < each; within += piece {
		for column := range columns {
			offset := column*each + within
			if _, err := reader.ReadAt(got, int64(offset)); err != nil || !bytes.HasPrefix(content[offset:], got) {
				t.Fatalf("from %d: %v", offset, err)
			}
		}
	}

	if requests := len(server.Requests()); requests > 2*columns {
		t.Errorf("made %d requests", requests)
	}
}

func TestFetchingAWholeObjectTakesFewRequests(t *testing.T) {
	for size, want := range map[int]int{1: 1, 64 << 10: 1, 8 << 20: 2} {
		server, bucket, _ := open(t, noise(size))

		reader, err := bucket.Fetch(t.Context(), "a")
		must(t, err)

		got, err := readAll(reader)
		if requests := len(server.Requests()); err != nil || !bytes.Equal(got, noise(size)) || requests != want {
			t.Errorf("%d bytes took %d requests, %v", size, requests, err)
		}
	}
}

func TestABrokenAnswerIsTakenUpWhereItEnded(t *testing.T) {
	content := noise(2 << 20)

	for name, end := range map[string]s3test.Interceptor{"cut": s3test.Dropping, "stalled": stalling} {
		server, bucket, reader := open(t, content)
		server.Intercept(s3test.Cutting(400_000, end))

		if name == "stalled" {
			bucket.Expect(100 * time.Millisecond)
			bucket.Hurry(1000) // a busy machine stalls too
		}

		got := make([]byte, len(content))
		if _, err := reader.ReadAt(got, 0); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s, in one read: %v", name, err)
		}

		if got, err := readAll(reader); err != nil || !bytes.Equal(got, content) {
			t.Errorf("%s, in small reads: %v", name, err)
		}
	}
}

func TestAnAnswerThatAlwaysBreaksIsNotTheEndOfTheObject(t *testing.T) {
	server, _, reader := open(t, noise(1000))
	server.Intercept(s3test.Cutting(0, s3test.Dropping))

	_, err := readAll(reader)
	if wantError(t, err, "the connection to"); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		t.Error("the error would pass for a short file")
	}
}

func TestAReaderNeverGivesAnotherStateOfTheObject(t *testing.T) {
	for name, change := range map[string]func(*s3test.Server){
		"replaced": func(s *s3test.Server) { s.Put("a", make([]byte, 1000)) },
		"removed":  func(s *s3test.Server) { s.Remove("a") },
		"replaced in a store without conditions": func(s *s3test.Server) {
			s.Put("a", make([]byte, 1000))
			s.Intercept(s3test.Ignoring("If-Match"))
		},
	} {
		server, _, reader := open(t, noise(1000))
		change(server)

		if _, err := readAll(reader); !errors.Is(err, s3.ErrChanged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAStoreWithoutRangesIsFoundOut(t *testing.T) {
	server, _, reader := open(t, noise(1000))
	server.Intercept(s3test.Ignoring("Range"))

	_, err := reader.ReadAt(make([]byte, 10), 500)
	wantError(t, err, "range of bytes")
}
