package shape_test

import (
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

// columnsOut returns the names of the published columns, in order.
func columnsOut(mill *milltest.Mill) []string {
	var names []string
	for _, column := range mill.SQL("DESCRIBE out") {
		names = append(names, column["column_name"].(string))
	}

	return names
}

func TestProjectKeepsTheIDFirst(t *testing.T) {
	for _, list := range []string{"[n, item]", "[n, _id, item]"} {
		mill := milltest.New(t)
		_, out := mill.Through(sales(), `- {uses: project, with: {columns: `+list+`}}`)

		check(t, []string{"_id", "n", "item"}, columnsOut(mill))
		check(t, row{"_id": "b", "n": 5.0, "item": "ink"}, out[1])
	}
}

func TestProjectRenamesAndComputes(t *testing.T) {
	_, out := milltest.New(t).Through(sales(),
		`- {uses: project, with: {columns: {n: item, item: n, twice: n * 2, more: twice + 1, K: upper(k)}}}`)

	check(t, row{"_id": "b", "n": "ink", "item": 5.0, "twice": 10.0, "more": 11.0, "K": "B"}, out[1])
}

func TestProjectMistakes(t *testing.T) {
	checkRefused(t, map[string]string{
		`- {uses: project, with: {columns: [n, itme]}}`:    `no column "itme"; did you mean "item"?`,
		`- {uses: project, with: {columns: [n, n]}}`:       "twice",
		`- {uses: project, with: {columns: {_id: item}}}`:  "_id cannot be set",
		`- {uses: project, with: {columns: {a: n, A: n}}}`: "differs only in case",
	})
}
