package corpus

import (
	"math/rand/v2"
	"strings"
)

// textBytes is the length from which a text takes no further passage.
const textBytes = 4_000

// Texts deals all the shelf's passages into texts of one genre each, and shuffles those. No passage occurs twice, so a
// cache gains only what it would on a real collection.
func (s *Shelf) Texts(seed uint64) (texts []string) {
	for _, g := range []*genre{&s.english, &s.code, &s.chinese} {
		var text strings.Builder

		for i, passage := range g.passages {
			text.WriteString(passage)

			if (i+1)%g.paragraph == 0 {
				text.WriteString("\n\n")
			} else {
				text.WriteString(g.gap)
			}

			if text.Len() >= textBytes {
				texts = append(texts, text.String())
				text.Reset()
			}
		}
	}

	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })

	return texts
}
