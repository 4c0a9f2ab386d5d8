package shape_test

import (
	"fmt"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestSQLKeepsSelectedIDs(t *testing.T) {
	mill := milltest.New(t)
	run, out := mill.Through(sales(),
		`- {uses: sql, with: {query: "SELECT _id, n FROM rows WHERE n > 1 ORDER BY n DESC"}}`)

	check(t, []row{{"_id": "b", "n": 5.0}, {"_id": "a", "n": 2.0}}, out)
	check(t, 2, int(run.DropReasons["filtered"]))
}

func TestSQLJoinsStepsAndMakesIDs(t *testing.T) {
	mill := milltest.New(t)
	prices := mill.JSONL([]row{{"item": "pen", "price": 3}, {"item": "ink", "price": 10}})

	_, out := mill.Through(sales(), `
- {id: prices, uses: read, with: {path: '`+prices+`'}}
- id: totals
  uses: sql
  from: [rows, prices]
  with:
    query: SELECT item, sum(n * price) AS total FROM rows JOIN prices USING (item) GROUP BY item;`)

	check(t, []row{
		{"_id": "totals:1", "item": "ink", "total": 50.0},
		{"_id": "totals:2", "item": "pen", "total": 6.0},
	}, out)
}

func TestSQLGivesTheSameRowsWhateverTheResources(t *testing.T) {
	rows := make([]row, 5000)
	for i := range rows {
		rows[i] = row{"k": fmt.Sprint("r", i), "bucket": i * 7919 % 701, "x": 1 / float64(i+3)}
	}

	digest := func(threads int, memory int64) string {
		run, _ := milltest.New(t).Through(rows,
			`- {uses: sql, with: {query: "SELECT bucket, sum(x) AS x FROM rows GROUP BY ALL"}}`,
			milltest.Threads(threads), milltest.Memory(memory))

		return run.Outputs[0].ContentSHA256
	}

	check(t, digest(1, 1<<20), digest(4, 1<<30))
}

func TestSQLMistakes(t *testing.T) {
	checkRefused(t, map[string]string{
		`- {uses: sql, with: {query: FROM row}}`:                    `did you mean "rows"?`,
		`- {uses: sql, with: {query: "FROM 'other.csv'"}}`:          "the read module reads files",
		`- {uses: sql, with: {query: SELECT n AS _id FROM rows}}`:   "_id must be text",
		`- {uses: sql, with: {query: "FROM rows AS a, rows AS b"}}`: `two columns named "_id"`,
	})
}
