package shape_test

import (
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

func TestExtendAddsAndReplaces(t *testing.T) {
	mill := milltest.New(t)
	_, out := mill.Through(sales(), `
- uses: extend
  with:
    columns:
      square: n * n
      item: upper(item)
      label: item || ':' || square
      source: "'shop'"`)

	check(t, []string{"_id", "item", "k", "n", "square", "label", "source"}, columnsOut(mill))
	check(t, row{
		"_id": "b", "item": "INK", "k": "b", "n": 5.0, "square": 25.0, "label": "ink:25", "source": "shop",
	}, out[1])
}

func TestExtendReadsColumnsThatNoLaterStepWants(t *testing.T) {
	_, out := milltest.New(t).Through(sales(), `
- {uses: extend, with: {columns: {size: len(item), total: size * n, n: "'gone'"}}}
- {uses: project, with: {columns: [total, n]}}`)

	check(t, row{"_id": "b", "total": 15.0, "n": "gone"}, out[1])
}

func TestExtendMistakes(t *testing.T) {
	checkRefused(t, map[string]string{
		`- {uses: extend, with: {columns: {_id: item}}}`:       "_id cannot be set",
		`- {uses: extend, with: {columns: {Item: item}}}`:      "differs only in case",
		`- {uses: extend, with: {columns: {a: b + 1, b: n}}}`:  `no column "b"`,
		`- {uses: extend, with: {columns: {total: sum(n)}}}`:   "the sql module",
		`- {uses: extend, with: {columns: {x: "item::date"}}}`: `column "x": SQL failed`,
	})
}
