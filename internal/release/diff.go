package release

import (
	"slices"

	"github.com/rowmill/rowmill/internal/release/lock"
)

// Difference says what is not the same in two releases.
type Difference struct {
	Same  bool             `json:"same"`
	Parts []PartDifference `json:"parts"`
}

// PartDifference is one of the six.
type PartDifference struct {
	Part    lock.Part `json:"part"`
	Old     string    `json:"old"`
	New     string    `json:"new"`
	Entries []Altered `json:"entries"`
}

// Altered is an entry that was added, removed or changed.
type Altered struct {
	Old *lock.Entry `json:"old"`
	New *lock.Entry `json:"new"`
}

// Diff compares two locks, part by part.
func Diff(old, changed *lock.Lock) Difference {
	d := Difference{Same: old.Hashes == changed.Hashes}

	for _, part := range lock.Parts() {
		d.Parts = append(d.Parts, PartDifference{
			part, old.Hashes.Of(part), changed.Hashes.Of(part), altered(old.Entries[part], changed.Entries[part]),
		})
	}

	return d
}

func altered(old, changed []lock.Entry) []Altered {
	find := func(entries []lock.Entry, like lock.Entry) *lock.Entry {
		if i, found := slices.BinarySearchFunc(entries, like, lock.Entry.Compare); found {
			return &entries[i]
		}

		return nil
	}

	all := slices.Concat(old, changed)
	slices.SortFunc(all, lock.Entry.Compare)

	found := []Altered{}

	for _, entry := range slices.CompactFunc(all, func(a, b lock.Entry) bool { return a.Compare(b) == 0 }) {
		if a, b := find(old, entry), find(changed, entry); a == nil || b == nil || a.SHA256 != b.SHA256 {
			found = append(found, Altered{a, b})
		}
	}

	return found
}
