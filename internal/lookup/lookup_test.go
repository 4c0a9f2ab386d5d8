package lookup

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

type row struct {
	keys []uint64
	note string
}

func write(t testing.TB, rows []row) (keys, notes []byte) {
	var keyFile, noteFile bytes.Buffer

	w := NewWriter(&keyFile, &noteFile)
	for _, r := range rows {
		w.Add(r.keys, []byte(r.note))
	}

	if err := w.Close(); err != nil {
		t.Fatal(err)
	}

	return keyFile.Bytes(), noteFile.Bytes()
}

// find returns "TAG NOTE" for each hit, sorted.
func find(keys, notes []byte, asks []Ask) (hits []string, err error) {
	failure := new(Scanner).Scan(bytes.NewReader(keys), int64(len(keys)), NewWanted(asks), func(tag uint64, at Span) {
		note, damage := at.Note(notes[at.Offset:at.End()])
		hits, err = append(hits, fmt.Sprintf("%d %s", tag, note)), errors.Join(err, damage)
	})

	slices.Sort(hits)

	return hits, errors.Join(err, failure)
}

func TestFindsWhatBruteForceFinds(t *testing.T) {
	for seed, count := range []int{0, 1, 3, 40, 6000} {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))

		universe := make([]uint64, 1+10*count)
		for i := range universe {
			universe[i] = rng.Uint64()
		}

		rows, asks := make([]row, count), make([]Ask, count/6+seed)
		for i := range asks {
			asks[i] = Ask{Key: universe[rng.IntN(len(universe))], Tag: uint64(i)}
		}

		var want []string

		for i := range rows {
			rows[i].note = fmt.Sprintf("%*d", rng.IntN(300), i)

			for range rng.IntN(12) {
				key := universe[rng.IntN(len(universe))]
				rows[i].keys = append(rows[i].keys, key)

				for _, ask := range asks {
					if ask.Key == key {
						want = append(want, fmt.Sprintf("%d %s", ask.Tag, rows[i].note))
					}
				}
			}
		}

		slices.Sort(want)

		keys, notes := write(t, rows)
		if got, err := find(keys, notes, asks); err != nil || !slices.Equal(got, want) || count >= 40 && len(want) == 0 {
			t.Errorf("%d rows: got %d hits and %v, want %d", count, len(got), err, len(want))
		}
	}
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	keys, notes := write(t, []row{{[]uint64{1, 2}, "first"}, {[]uint64{3}, ""}, {[]uint64{4}, "third"}})
	asks := []Ask{{Key: 1}, {Key: 3}, {Key: 4}}

	for _, file := range [][]byte{keys, notes} {
		for at := range file {
			file[at] ^= 0x10

			if _, err := find(keys, notes, asks); !errors.Is(err, ErrDamaged) {
				t.Errorf("byte %d of %d: got %v", at, len(file), err)
			}

			file[at] ^= 0x10
		}
	}

	// A loss of power can leave a file of the right size that holds nothing.
	for _, files := range [][2][]byte{{make([]byte, len(keys)), notes}, {keys, make([]byte, len(notes))}} {
		if _, err := find(files[0], files[1], asks); !errors.Is(err, ErrDamaged) {
			t.Errorf("a file of zeros: got %v", err)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add([]byte{1, 5, 7, 0, 0, 0, 0, 0})
	f.Add([]byte{0x80})

	f.Fuzz(func(t *testing.T, entries []byte) {
		var framed bytes.Buffer

		(&frameWriter{out: &framed}).write(entries)

		for _, file := range [][]byte{entries, framed.Bytes()} {
			err := new(Scanner).Scan(bytes.NewReader(file), int64(len(file)), NewWanted([]Ask{{Key: 7}}), func(uint64, Span) {})
			if err != nil && !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
		}
	})
}

func BenchmarkScan(b *testing.B) {
	const count, bands = 20_000, 21

	rng := rand.New(rand.NewPCG(1, 1))
	rows, asks := make([]row, count), make([]Ask, count*bands)

	for i := range asks {
		asks[i].Key, rows[i/bands].keys = rng.Uint64(), append(rows[i/bands].keys, rng.Uint64())
	}

	keys, _ := write(b, rows)
	scanner, wanted := new(Scanner), NewWanted(asks)
	b.SetBytes(int64(len(keys)))

	for b.Loop() {
		if err := scanner.Scan(bytes.NewReader(keys), int64(len(keys)), wanted, func(uint64, Span) {}); err != nil {
			b.Fatal(err)
		}
	}
}
