// Package leak searches training data, in any format, for the text of the items by which an agent is judged.
//
// Package contamination holds the rules of a match. This one says what text an item and a row have.
package leak

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/contamination"
	"github.com/rowmill/rowmill/internal/items"
	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/lake"
	"github.com/rowmill/rowmill/internal/shards"
	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/words"
)

// ngram is the number of words in a gram.
const ngram = 8

// Item names a reference text.
type Item struct {
	Dataset string `json:"dataset"`
	ID      string `json:"item_id"`

	// Column is input or expected_output.
	Column string `json:"column"`
}

// References is the text of some sets of items, ready to be searched for.
type References struct {
	index *contamination.Index
	items []Item

	// short says that some text has fewer words than a gram, and so matches only where it stands alone.
	short bool
}

// reference is one column of one item.
type reference struct {
	Item

	row   int64
	parts []string
	short bool
}

// Load reads sets of items, whose files it trusts. An item that several have counts once, under the first of them:
// otherwise the versions of a growing set would make its own words look like stock wording.
func Load(ctx context.Context, from *lake.Lake, sets []shards.Selection) (*References, error) {
	r, builder, known := &References{}, contamination.NewBuilder(ngram), map[xxh3.Uint128]bool{}

	for _, set := range sets {
		found, err := readReferences(ctx, from, set)
		if err != nil {
			return nil, err
		}

		for _, text := range found {
			sum := xxh3.HashString128(strings.Join(append([]string{text.ID, text.Column}, text.parts...), "\x00"))
			if !known[sum] && builder.Add(text.parts...) {
				r.items, r.short, known[sum] = append(r.items, text.Item), r.short || text.short, true
			}
		}
	}

	r.index = builder.Index()

	return r, nil
}

func readReferences(ctx context.Context, from *lake.Lake, set shards.Selection) ([]reference, error) {
	set = set.Only(func(c columns.Description) bool {
		return c.Name == items.ID || c.Name == items.Input || c.Name == items.ExpectedOutput
	})

	var (
		all    []reference
		adding sync.Mutex
	)

	err := set.Walk(ctx, from, func(batch shards.Batch) error {
		found := referencesIn(batch, set.Version.Ref())

		adding.Lock()
		defer adding.Unlock()

		all = append(all, found...)

		return nil
	})

	slices.SortStableFunc(all, func(a, b reference) int { return cmp.Compare(a.row, b.row) })

	return all, err
}

func referencesIn(batch shards.Batch, dataset string) (found []reference) {
	splitter := words.NewSplitter()

	for row := range batch.Len() {
		id := batch.Value(row, items.ID).String()

		for _, column := range []string{items.Input, items.ExpectedOutput} {
			text := reference{Item: Item{dataset, id, column}, row: batch.First + int64(row)}
			text.parts, text.short = telling(splitter, partsOf(splitter, batch, row, column))

			// An answer such as "Yes" or "42" is in any training data, and gives nothing away without its question.
			if !text.short || column == items.Input {
				found = append(found, text)
			}
		}
	}

	return found
}

// partsOf returns the texts in one value of a row. A string of JSON is opened if it holds sentences or a chat.
func partsOf(splitter *words.Splitter, batch shards.Batch, row int, column string) (parts []string) {
	add := texts(func(text string) {
		inner := textsOfJSON(text)
		if _, short := telling(splitter, inner); inner == nil || short && !strings.Contains(text, `"role"`) {
			inner = []string{text}
		}

		parts = append(parts, inner...)
	})

	if batch.Rows == nil {
		if value, err := new(tape.Tape).Parse([]byte(batch.Value(row, column).Raw)); err == nil {
			add.inJSON(value, false)
		}
	} else if values := columns.Named(batch.Rows, column); values != nil {
		add.inColumn(values, row, false)
	}

	return parts
}

// textsOfJSON returns nil unless the text is an object or an array.
func textsOfJSON(text string) (inner []string) {
	if !jsontext.Nested(text) {
		return nil
	}

	if value, err := new(tape.Tape).Parse([]byte(text)); err == nil {
		texts(func(text string) { inner = append(inner, text) }).inJSON(value, false)
	}

	return inner
}

// telling returns the parts that fill a gram, or else the longest. A label beside a question, such as its language,
// must not make a match of every row that has the same.
func telling(splitter *words.Splitter, parts []string) (kept []string, short bool) {
	longest := 0

	for _, part := range parts {
		n := 0
		splitter.Words(part, func(hashes []uint64) { n = min(n+len(hashes), ngram) })

		if n > longest {
			kept, longest = nil, n
		}

		if n == longest {
			kept = append(kept, part)
		}
	}

	return kept, longest < ngram
}
