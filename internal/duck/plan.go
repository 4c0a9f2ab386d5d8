package duck

import (
	"cmp"
	"context"
	"regexp"
)

var explainWords = regexp.MustCompile(`(?i)^\s*explain\s+(analy[sz]e\s|\((\s*(analy[sz]e|format\s+\w+)\s*,?)+\))?`)

// WholePlan returns, as JSON, the plan of a query that [Print] would run, or whose plan it would print. Nothing is
// optimized away, so it has every table that the query reads rows of; a table that is only described is not in it.
func WholePlan(ctx context.Context, setup []string, query string) (plan string, err error) {
	in, err := prepare(ctx, setup)
	if err != nil {
		return "", err
	}

	defer func() { err = cmp.Or(err, in.close()) }()

	query, _, err = in.statement(ctx, explainWords.ReplaceAllString(query, ""), oneQuery)
	if err != nil {
		return "", err
	}

	rows, err := in.texts(ctx, "PRAGMA disable_optimizer; EXPLAIN (FORMAT json) FROM "+enclose(query))
	if err != nil {
		return "", bindError(ctx, err, known{})
	}

	for _, row := range rows {
		plan += row[len(row)-1]
	}

	return plan, nil
}
