package tokenizer

import (
	"cmp"
	"fmt"
	"slices"
)

type addedToken struct {
	Added

	normalized     bool // it is looked for in the normalized text, in its own normal form
	singleWord     bool // it does not count next to a letter or digit
	lstrip, rstrip bool // it swallows the white space before or after it
}

// add gives the added tokens their ids, and builds the tries that find them.
func (t *Tokenizer) add(tokens []addedToken) error {
	if err := t.number(tokens); err != nil {
		return err
	}

	for at, token := range t.added {
		if !token.normalized {
			t.raw.insert([]byte(token.Text), at)
		}
	}

	onePass := t.onePassIsEnough()

	var run normalizedRun

	for at, token := range t.added {
		if !token.normalized {
			continue
		}

		pattern, into := run.normalize(t.normalizers, []byte(token.Text), false), &t.normalized
		if onePass {
			into = &t.raw
		}

		if len(pattern) == 0 || !into.insert(pattern, at) {
			return fmt.Errorf("%q is empty or the same as another token once it is normalized", token.Text)
		}
	}

	return nil
}

// number gives ids as the library does, which disregards those in the file: a token of the vocabulary keeps its id,
// and the others count on from the vocabulary's size. A token that is there twice has the flags of the later one.
func (t *Tokenizer) number(tokens []addedToken) error {
	places, next := make(map[string]int, len(tokens)), int32(t.model.Size())

	for _, token := range tokens {
		if token.Text == "" {
			continue
		}

		if at, found := places[token.Text]; found {
			token.ID, token.Special = t.added[at].ID, token.Special || t.added[at].Special
			t.added[at] = token

			continue
		}

		var found bool
		if token.ID, found = t.model.ID(token.Text); !found {
			if _, taken := t.model.Decode(nil, next); taken {
				return fmt.Errorf("%q would get the id %d, which a token in vocab has", token.Text, next)
			}

			token.ID = next
			next++
		}

		places[token.Text] = len(t.added)
		t.added = append(t.added, token)
	}

	slices.SortFunc(t.added, func(a, b addedToken) int { return cmp.Compare(a.ID, b.ID) })

	return nil
}

// onePassIsEnough reports whether the normalized tokens can be looked for together with the others, which makes them
// places to restart from. They can if nothing normalizes, no token looks at its neighbours, and none of the others,
// which have the first pick, can start inside one of them.
func (t *Tokenizer) onePassIsEnough() bool {
	return len(t.normalizers) == 0 && !slices.ContainsFunc(t.added, func(token addedToken) bool {
		return token.singleWord || token.lstrip || token.rstrip || token.normalized && t.raw.overlaps([]byte(token.Text))
	})
}
