package erasure_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/internal/collect"
	"github.com/rowmill/rowmill/internal/erasure"
	"github.com/rowmill/rowmill/internal/pull"
)

func TestRowsAreFollowedThroughOtherIDsAndAggregatesAreNamed(t *testing.T) {
	m := newMill(t)
	m.Run(m.people("in.jsonl", "", "annabel:one", "bo:two") + into("out"))
	m.Run("- {uses: read, with: {dataset: out, id_column: text}}\n- {uses: project, with: {columns: {n: length(k)}}}\n" +
		into("lengths") + "- {uses: sql, with: {query: SELECT sum(n)::INT AS total FROM to_lengths}}\n" + into("totals"))

	report := m.erase(ann)
	m.has("lengths", "_id", "two")
	m.check("out of reach", report.Unreached, []erasure.Unreached{
		{Kind: erasure.Aggregate, Dataset: "totals", Where: "step sql"},
	})
}

func query(dataset, sql string) string {
	return fmt.Sprintf("- {id: of_%s, uses: sql, from: read, with: {query: %q}}\n", dataset, sql) + into(dataset)
}

func kinds(report erasure.Report) (all []string) {
	for _, each := range report.Unreached {
		all = append(all, each.Kind+" "+each.Dataset)
	}

	return all
}

func TestAQuerysResultIsFollowedOrListed(t *testing.T) {
	m := newMill(t)
	steps := m.people("in.jsonl", "", "bo:one", "annabel:secret", "cy:three", "dee:four") + into("out") +
		query("a_with_id", "SELECT _id, upper(text) AS t FROM read ORDER BY t") +
		query("b_without_id", "SELECT text FROM read WHERE who <> 'bo'") +
		query("c_shifted", "SELECT _id, lag(text) OVER (ORDER BY _id) AS t FROM read") +
		query("d_joined", "SELECT a._id, b.text FROM read a JOIN read b ON a.who > b.who") +
		query("e_summed", "SELECT min(_id) AS _id, string_agg(text) AS t FROM read") +
		query("f_split", "SELECT unnest([text, who]) AS t FROM read")

	m.Run(steps)

	dry, err := erasure.Erase(t.Context(), m.History().Lake, ann, erasure.Options{DryRun: true})
	m.must(err)
	m.check("out of reach", kinds(dry),
		[]string{"aggregate c_shifted", "aggregate d_joined", "aggregate e_summed", "aggregate f_split"})

	report, err := erasure.Erase(t.Context(), m.History().Lake, ann, erasure.Options{Aggregates: true})
	m.must(err)
	m.check("with the aggregates", kinds(report), []string(nil))
	m.has("a_with_id", "t", "FOUR ONE THREE")
	m.has("b_without_id", "text", "three four")
	m.forgets("secret", "SECRET")

	m.Run(steps)
	m.has("e_summed", "t", "one,three,four")
	m.has("b_without_id", "text", "three four")
	m.forgets("secret", "SECRET")
}

func TestBrokenLineageIsListedAndTheListIsKept(t *testing.T) {
	m := newMill(t)
	textOnly := "- {uses: project, with: {columns: [text]}}\n"

	m.Run(m.people("old.jsonl", "", "annabel:old") + into("out"))
	m.Run("- {uses: read, with: {dataset: out}}\n" + textOnly + into("of_old"))
	m.must(pull.Version(t.Context(), m.History(), m.Version("out"), filepath.Join(m.Dir, "copy"), pull.Options{}))

	m.Run(m.people("new.jsonl", "id_column: k", "annabel:new", "bo:two") + into("out"))
	m.Run(m.people("new.jsonl", "", "annabel:new", "bo:two") + textOnly + into("of_new"))

	_, err := collect.Run(t.Context(), m.History().Lake, collect.Options{Drafts: &collect.Drafts{}})
	m.must(err)

	m.check("out of reach", kinds(m.erase(ann)), []string{"pull out@1", "unlinked of_new", "unlinked of_old"})
	m.has("meta.erasures", "(number, rows_removed, finished, erased_by <> '', [u.kind FOR u IN unreached])",
		"(1, 1, true, true, [pull, unlinked, unlinked])")
}
