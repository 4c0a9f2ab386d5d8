package shuffle_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/internal/shuffle"
)

type pair [2]string

// pairs are drawn from three letters, so that equal keys, shared prefixes and empty strings are all common.
func pairs(seed uint64, n int) []pair {
	random := rand.New(rand.NewPCG(seed, 0))
	word := func(longest int) string {
		letters := make([]byte, random.IntN(longest))
		for i := range letters {
			letters[i] = "\x00a\xff"[random.IntN(3)]
		}

		return string(letters)
	}

	made := make([]pair, n)
	for i := range made {
		made[i] = pair{word(12), word(200)}
	}

	return made
}

func sorted(all []pair) []pair {
	return slices.SortedFunc(slices.Values(all), func(a, b pair) int { return slices.Compare(a[:], b[:]) })
}

func drain(t *testing.T, sorter *shuffle.Sorter) []pair {
	t.Helper()

	var got []pair

	cursor := sorter.Sorted()
	for cursor.Next() {
		got = append(got, pair{string(cursor.Key()), string(cursor.Value())})
	}

	must(t, cursor.Err())

	return got
}

func must(t *testing.T, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

func TestTheOrderDoesNotDependOnTheBudget(t *testing.T) {
	all := pairs(1, 20_000)

	for budget, spills := range map[int64]bool{4 << 10: true, 300 << 10: true, 1 << 30: false} {
		scratch := t.TempDir()
		sorter := shuffle.NewSorter(scratch, budget)

		for _, p := range all {
			must(t, sorter.Add([]byte(p[0]), []byte(p[1])))
		}

		for range 2 {
			if !slices.Equal(drain(t, sorter), sorted(all)) {
				t.Errorf("budget %d: wrong order", budget)
			}
		}

		if files, _ := os.ReadDir(scratch); (len(files) > 0) != spills {
			t.Errorf("budget %d: %d temporary files", budget, len(files))
		}

		must(t, sorter.Close())

		if files, _ := os.ReadDir(scratch); len(files) > 0 {
			t.Errorf("budget %d: Close left %v", budget, files)
		}
	}
}

func TestLargeNotesAreNotAllHeldAtOnce(t *testing.T) {
	const notes, size = 40, 1 << 20

	heap := func() int64 {
		var stats runtime.MemStats

		runtime.GC()
		runtime.ReadMemStats(&stats)

		return int64(stats.HeapAlloc)
	}

	before, sorter := heap(), shuffle.NewSorter(t.TempDir(), size)
	defer sorter.Close()

	for _, n := range rand.New(rand.NewPCG(3, 0)).Perm(notes) {
		must(t, sorter.Add(nil, bytes.Repeat([]byte{byte(n)}, size)))
	}

	cursor := sorter.Sorted()

	for n := range notes {
		if !cursor.Next() || bytes.Count(cursor.Value(), []byte{byte(n)}) != size {
			t.Fatalf("note %d is wrong: %v", n, cursor.Err())
		}

		if held := heap() - before; held > 8*size {
			t.Fatalf("at note %d, %d bytes are held", n, held)
		}
	}
}

func TestEachBucketComesBackWholeAndAlone(t *testing.T) {
	var file bytes.Buffer

	want := map[int][]pair{}
	writer := shuffle.NewWriter(&file, 20<<10)

	for _, p := range pairs(2, 5000) {
		bucket := shuffle.BucketOf([]byte(p[0])) % 5
		want[bucket] = append(want[bucket], p)
		must(t, writer.Add(bucket, []byte(p[0]), []byte(p[1])))
	}

	segments, err := writer.Close()
	must(t, err)

	for bucket := range 6 {
		sorter := shuffle.NewSorter(t.TempDir(), 30<<10)

		var notes, valueBytes int64

		for _, segment := range segments {
			if segment.Bucket == bucket {
				must(t, sorter.Load(bytes.NewReader(file.Bytes()), segment))

				notes, valueBytes = notes+segment.Notes, valueBytes+segment.ValueBytes
			}
		}

		for _, p := range want[bucket] {
			notes, valueBytes = notes-1, valueBytes-int64(len(p[1]))
		}

		if notes != 0 || valueBytes != 0 {
			t.Errorf("bucket %d counts %d notes and %d bytes too many", bucket, notes, valueBytes)
		}

		if !slices.Equal(drain(t, sorter), sorted(want[bucket])) {
			t.Errorf("bucket %d differs", bucket)
		}

		must(t, sorter.Close())
	}
}

func TestACutSegmentIsAnError(t *testing.T) {
	var file bytes.Buffer

	writer := shuffle.NewWriter(&file, 1<<10)
	must(t, writer.Add(0, []byte("key"), []byte("value")))
	_, err := writer.Close()
	must(t, err)

	for _, length := range []int{1, file.Len() - 1, file.Len() + 1} {
		segment := shuffle.Segment{Length: int64(length)}
		if shuffle.NewSorter(t.TempDir(), 1<<10).Load(bytes.NewReader(file.Bytes()), segment) == nil {
			t.Errorf("%d bytes of %d were accepted", length, file.Len())
		}
	}
}

func TestOnlySmallNeighboursAreJoined(t *testing.T) {
	at := func(offset, length int64) shuffle.Segment { return shuffle.Segment{Offset: offset, Length: length} }

	got := slices.Collect(shuffle.Joined([]shuffle.Segment{at(0, 5), at(5, 5), at(11, 4), at(15, 1<<20), at(15+1<<20, 1)}))
	if want := []shuffle.Segment{at(0, 10), at(11, 4), at(15, 1<<20), at(15+1<<20, 1)}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
