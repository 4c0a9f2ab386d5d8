package corpus

import "testing"

func TestTemplatedRowsAreJustUnderTheThreshold(t *testing.T) {
	truth, texts := generate(t, func(s *Shelf, to Files) (*Truth, error) {
		return s.library.WriteTemplated(Rows{Folder: to.Folder, Files: to.Count, Lines: 100}, 1)
	})

	similarity := func(a, b int) float64 {
		first, second, shared := plainGrams(texts[a], Shingle), plainGrams(texts[b], Shingle), 0

		for gram := range first {
			if second[gram] {
				shared++
			}
		}

		return float64(shared) / float64(len(first)+len(second)-shared)
	}

	for id := 1; id < firstOriginals; id++ {
		if got := similarity(id-1, id); got >= Threshold || got < Threshold-0.01 {
			t.Errorf("the originals %d and %d have a similarity of %g", id-1, id, got)
		}
	}

	if len(truth.Planted) == 0 {
		t.Error("nothing is planted")
	}

	for _, p := range truth.Planted {
		if got := similarity(p.ID, p.Source); kindOf(got) != p.Kind {
			t.Errorf("%+v has a similarity of %g", p, got)
		}
	}
}
