package adoption

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/adoption/adopted"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/experiment"
)

// Quotes returns the results of experiments whose transcripts may have an asset's text. No id leads there from its row.
func (s Store) Quotes(ctx context.Context) (quotes []erasure.Quote, _ error) {
	all, err := experiment.All(ctx, s.Catalog)
	if err != nil {
		return nil, err
	}

	var shelf adopted.Shelf

	for _, e := range all {
		results := []string{experiment.ResultsOf(e.Name)}
		for _, judged := range e.Judgements {
			results = append(results, datasetOf(judged.Results))
		}

		for _, arm := range slices.Sorted(maps.Keys(e.Arms)) {
			given, err := shelf.Get(ctx, s.Lake, s.Catalog, e.Arms[arm].Assets...)
			if err != nil {
				return nil, err
			}

			for _, c := range given {
				for _, dataset := range results {
					quotes = append(quotes, erasure.Quote{
						Dataset: datasetOf(c.Source), RowID: c.RowID, In: dataset,
						Where: fmt.Sprintf("the arm %s of %s was given an asset that goes", arm, e.Name),
					})
				}
			}
		}
	}

	return quotes, nil
}

func datasetOf(ref string) string {
	name, _, _ := strings.Cut(ref, "@")

	return name
}
