package dedup_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/milltest"
)

var bothKinds = []string{"dedup_exact", "dedup_minhash"}

func read(mill *milltest.Mill, rows any) string {
	return fmt.Sprintf("- {uses: read, with: {path: %q, id_column: k}}\n", mill.JSONL(rows))
}

// publishOld makes the rows a version of the dataset "old", with any further options of that sink.
func publishOld(mill *milltest.Mill, rows []row, options string) {
	mill.Run(read(mill, rows) + "- {uses: dataset, with: {name: old, " + options + "}}")
}

func filesBelow(t *testing.T, mill *milltest.Mill, pattern string) []string {
	t.Helper()

	paths, err := filepath.Glob(filepath.Join(mill.Lake, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}

	return paths
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()

	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}

	return content
}

// spoil changes the files in place, or removes them if change is nil.
func spoil(t *testing.T, paths []string, change func([]byte)) {
	t.Helper()

	for _, path := range paths {
		content := contentOf(t, path)

		err := os.Remove(path)
		if change != nil && err == nil {
			change(content)
			err = os.WriteFile(path, content, 0o666)
		}

		if err != nil {
			t.Fatal(err)
		}
	}
}

// templated rows share so much that they all collide, and about half are like one that came before.
func templated(seed uint64, count int) []row {
	rng := rand.New(rand.NewPCG(seed, 0))
	template, texts := strings.Join(draw(rng, 40), " "), make([]any, count)

	for i := range texts {
		tail := rand.New(rand.NewPCG(seed, rng.Uint64N(uint64(count/2))))
		texts[i] = template + " " + strings.Join(slices.Concat(draw(tail, 7), draw(rng, rng.IntN(3))), " ")
	}

	return rowsOf(texts...)
}

// bruteForce takes the rows after the old ones, and finds for each the first kept row that it is like. So that a miss
// does not spread, it takes from the run which rows were kept.
func bruteForce(old, rows []row, drops map[string]milltest.Drop, threshold float64, setOf func(any) map[string]bool,
) (like map[string][]milltest.Drop) {
	like, sets := map[string][]milltest.Drop{}, map[string]map[string]bool{}
	for _, r := range slices.Concat(old, rows) {
		sets[r.K] = setOf(r.Text)
	}

	kept := slices.Clone(old)

	for _, r := range inKeepOrder(rows) {
		for _, other := range kept {
			if other.Team != r.Team {
				continue
			}

			if alike := similarity(sets[r.K], sets[other.K]); alike >= threshold {
				like[r.K] = append(like[r.K], milltest.Drop{RelatedID: other.K, Score: alike})
			}
		}

		if _, dropped := drops[r.K]; !dropped {
			kept = append(kept, r)
		}
	}

	return like
}

func TestSeenAgreesWithBruteForce(t *testing.T) {
	for _, c := range []struct {
		rows      []row
		threshold float64
		ngram     int // 0 for exact dedup
	}{
		{corpus(1, 200), 0.8, 5},
		{corpus(2, 200), 0.5, 3},
		{corpus(3, 200), 1, 8},
		{templated(4, 600), 0.8, 5},
		{corpus(5, 400), 1, 0},
	} {
		step := fmt.Sprintf("dedup_minhash, with: {threshold: %v, ngram: %d,", c.threshold, c.ngram)
		setOf := func(text any) map[string]bool { return gramsOf(text, c.ngram) }

		if c.ngram == 0 {
			step, setOf = "dedup_exact, with: {", func(text any) map[string]bool { return map[string]bool{text.(string): true} }
		}

		// The old rows were never deduplicated, so many are like each other.
		mill, old, rows := milltest.New(t), c.rows[:len(c.rows)/2], c.rows[len(c.rows)/2:]
		publishOld(mill, old, "shard_rows: 70")

		run, out := mill.Through(rows, "- {uses: "+step+" text: text, keep: quality, within: team, seen: old}}")
		drops := dropsByRow(t, rows, out, mill.Drops(run))
		like := bruteForce(old, rows, drops, c.threshold, setOf)

		var otherwise, ofSeen int

		for id, drop := range drops {
			at := slices.IndexFunc(like[id], func(want milltest.Drop) bool {
				return want.RelatedID == drop.RelatedID && (want.Score == drop.Score || c.ngram == 0)
			})

			isOld := slices.ContainsFunc(old, func(r row) bool { return r.K == drop.RelatedID })
			if at < 0 || isOld != strings.Contains(drop.Detail, "dataset old") {
				t.Fatalf("%s: got %+v, but the row is like these kept ones: %v", step, drop, like[id])
			}

			if otherwise += min(at, 1); isOld {
				ofSeen++
			}
		}

		otherwise += len(like) - len(drops)
		if ofSeen < 10 || ofSeen == len(drops) || 100*otherwise > len(like) || c.ngram == 0 && otherwise > 0 {
			t.Errorf("%s: %d of %d drops are for seen rows, and %d rows differ", step, ofSeen, len(drops), otherwise)
		}
	}
}

func TestSeenDependsOnNothingButTheRows(t *testing.T) {
	// There are more band keys than the least memory has room for, so they are looked up in several passes.
	all := corpus(9, 1500)
	old, rows := all[:len(all)/5], all[len(all)/5:]
	tries := 0

	outcome := func(mill *milltest.Mill, options ...milltest.Option) []milltest.Drop {
		// A new `keep` each time, in the same order, keeps the engine from using the tasks of the last run again.
		tries++
		run, _ := mill.Through(rows, fmt.Sprintf(`
			- {uses: dedup_exact, with: {text: text, keep: quality + %d, seen: old}}
			- {uses: dedup_minhash, with: {text: text, keep: quality + %[1]d, seen: old}}`, tries), options...)

		return mill.Drops(run)
	}

	whole, cut := milltest.New(t), milltest.New(t)
	publishOld(whole, old, "")
	publishOld(cut, old, "shard_rows: 90")

	want := outcome(whole, milltest.Threads(1))

	same := func(what string, options ...milltest.Option) {
		if got := outcome(cut, options...); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %d drops, want the same %d", what, len(got), len(want))
		}
	}

	same("small shards and little memory", milltest.Memory(1<<20))

	spoil(t, filesBelow(t, cut, "work/derived/*.keys")[:5], func(content []byte) { content[len(content)/2]++ })
	spoil(t, filesBelow(t, cut, "work/derived/*.notes")[5:10], func(content []byte) { clear(content) })
	spoil(t, filesBelow(t, cut, "work/derived/*.notes")[10:15], nil)
	spoil(t, filesBelow(t, cut, "work/derived/*.json")[15:20], func(content []byte) { content[100]++ })
	same("damaged signatures", milltest.Threads(7))

	spoil(t, filesBelow(t, cut, "datasets/old/*"), nil)
	same("stored signatures alone")
}

func TestSignaturesFollowTheOptionsThatTheyDependOn(t *testing.T) {
	mill := milltest.New(t)
	publishOld(mill, []row{{K: "old", Text: "a b c d e f g h i j", Team: "x"}}, "")

	rows := []row{{K: "new", Text: "A b c d e f g h j i", Team: "y"}}

	for _, c := range []struct {
		step         string
		stays, makes int
	}{
		{"dedup_minhash, with: {text: text", 1, 1},
		{"dedup_minhash, id: other, with: {text: text, keep: k", 1, 1},
		{"dedup_minhash, with: {text: text, ngram: 1", 0, 2},
		{"dedup_minhash, with: {text: text, ngram: 1, within: team", 1, 3},
		{"dedup_minhash, with: {text: text, threshold: 0.5", 0, 4},
		{"dedup_exact, with: {text: text", 1, 5},
		{"dedup_exact, with: {text: 'lower(text[:9])'", 0, 6},
	} {
		_, out := mill.Through(rows, "- {uses: "+c.step+", seen: old}}")
		if made := len(filesBelow(t, mill, "work/derived/*.keys")); len(out) != c.stays || made != c.makes {
			t.Errorf("%+v: %d rows stay, and there are %d sets of signatures", c, len(out), made)
		}
	}
}

// If this fails, builds no longer agree on what is stored. Raise signatureVersion, or lookup.Format if it is the
// layout of the files that has changed, and only then pin the new hash.
func TestStoredSignaturesArePinned(t *testing.T) {
	const want = "f86d8ae6b0b1094258cdd70a2fdb2357686304018d1e453d31ff0da039a87753"

	mill := milltest.New(t)
	chats := []transcript{
		chat("a", says("system", "Be brief."), says("user", "Ｃａｆé, ΟΔΟΣ  and GPT4是模型: confidential 17?"),
			calls("1", "search", `{"q": "confidential things"}`), result("1", "none"), says("assistant", "I found none.")),
		chat("b", says("user", "confidential")),
		chat("c", says("user", "?!")),
	}
	source := fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k}}\n", mill.JSONL(chats))
	mill.Run(source + "- {uses: dataset, with: {name: old}}")

	for _, kind := range bothKinds {
		mill.Run(source + "- {uses: " + kind + ", with: {seen: old, within: input}}\n- {uses: dataset, with: {name: out}}")
	}

	var hashes []string

	for _, path := range filesBelow(t, mill, "work/derived/*") {
		content := contentOf(t, path)
		if bytes.Contains(content, []byte("confidential")) {
			t.Errorf("%s holds text", path)
		}

		if filepath.Ext(path) != ".json" {
			hashes = append(hashes, fmt.Sprintf("%x", sha256.Sum256(content)))
		}
	}

	slices.Sort(hashes)

	if got := fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(hashes, "")))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSeenKeepsTenantsApart(t *testing.T) {
	for _, kind := range bothKinds {
		mill := milltest.New(t)

		source := func(ids ...string) string {
			var chats []transcript
			for _, id := range ids {
				chats = append(chats, chat(id, says("user", "where is my order"), says("assistant", "it is on its way")))
			}

			return fmt.Sprintf("- {uses: read_chats, with: {path: %q, id_column: k}}\n", mill.JSONL(chats)) +
				"- {uses: extend, with: {columns: {tenant_id: \"nullif(_id[1], 'n')\"}}}\n"
		}

		mill.Run(source("a1", "n1") + "- {uses: dataset, with: {name: old}}")
		mill.Run(source("a2", "b2", "n2") + "- {uses: " + kind + ", with: {seen: old}}\n- {uses: dataset, with: {name: out}}")
		expect(t, column(mill.Rows("out"), "_id"), "b2")
	}
}

func TestSeenCanNameAVersion(t *testing.T) {
	mill := milltest.New(t)
	publishOld(mill, rowsOf("one"), "")
	publishOld(mill, rowsOf("two"), "")

	for ref, want := range map[string][2]string{"old@1": {"two", "old@1"}, "old": {"one", "old@2"}} {
		run, out := mill.Through(rowsOf("one", "two"), "- {uses: dedup_exact, with: {text: text, seen: "+ref+"}}")
		if expect(t, column(out, "text"), want[0]); !slices.Equal(run.DatasetsRead, want[1:]) {
			t.Errorf("%s: it read %v", ref, run.DatasetsRead)
		}
	}
}

func TestMistakesInSeen(t *testing.T) {
	mill := milltest.New(t)
	mill.Run(read(mill, []map[string]any{{"k": "0", "body": "one", "team": 1}}) + "- {uses: dataset, with: {name: old}}")

	chats := fmt.Sprintf("- {uses: read_chats, with: {path: %q}}\n",
		mill.JSONL([]transcript{chat("a", says("user", "hello"), says("assistant", "hi"))}))
	mill.Run(chats + `- {uses: sft, with: {name: export, verified: "true"}}
- {uses: project, with: {columns: [messages]}}
- {uses: dataset, with: {name: untenanted}}`)

	rows := read(mill, []row{{K: "0", Text: "one", Team: "a"}})
	appends := "\n- {uses: dataset, with: {name: nightly, mode: append}}"

	for _, c := range []struct{ source, with, after, want string }{
		{rows, "text: text, seen: nighly", appends, `neither the lake nor this spec has a dataset "nighly"; did you mean`},
		{rows, "text: text, seen: olds", appends, `dataset "olds"; did you mean "old"`},
		{rows, "text: text, seen: old@2", appends, `no version "2"`},
		{rows, "text: text, seen: nightly@1", appends, `no dataset "nightly"`},
		{rows, "text: text, seen: out", "\n- {uses: dataset, with: {name: out}}", "give that sink `mode: append`"},
		{rows, "text: text, seen: export", appends, "export is an export or a policy"},
		{chats, "seen: mine", "\n- {uses: sft, with: {name: mine, mode: append}}", "mine is an export or a policy"},
		{rows, "text: text, seen: old", appends, "in old, which `seen` names: no column \"text\""},
		{rows, "text: k, within: team, seen: old", appends, "`within` is int64, but string in this step's input"},
		{chats, "seen: old, within: 'true'", appends, "in old, which `seen` names: `text` must say what to compare"},
		{chats, "seen: untenanted", appends, `no column "tenant_id"`},
		{rows, "text: txet, seen: nightly", appends, `no column "txet"`},
		{rows, "text: text, seen: nightly", "\n- {uses: dataset, with: {name: nightly, mode: apend}}", "apend"},
		{
			rows, "text: text, seen: nightly", "\n- {uses: project, with: {columns: [k]}}" + appends,
			"in nightly, which `seen` names: no column \"text\"",
		},
	} {
		run, err := mill.Try(c.source + "- {uses: dedup_minhash, with: {" + c.with + "}}" + c.after)
		if run != nil || err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want one mistake that says %s", c.with, err, c.want)
		}
	}
}
