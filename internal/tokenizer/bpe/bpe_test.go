package bpe

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/internal/tape"
	"github.com/rowmill/rowmill/internal/tokenizer/split"
)

// naive is a model in its plainest form. A token's id is its place.
type naive struct {
	tokens []string
	merges [][2]string
}

func (n *naive) add(tokens ...string) {
	for _, token := range tokens {
		if !slices.Contains(n.tokens, token) {
			n.tokens = append(n.tokens, token)
		}
	}
}

func (n *naive) addFallback() {
	for b := range 256 {
		n.add(fmt.Sprintf("<0x%02X>", b))
	}
}

func (n *naive) merge(left, right string) {
	n.add(left, right, left+right)

	if !slices.Contains(n.merges, [2]string{left, right}) {
		n.merges = append(n.merges, [2]string{left, right})
	}
}

func (n *naive) encode(text string) (parts []string) {
	for char := range strings.SplitSeq(text, "") {
		if slices.Contains(n.tokens, char) {
			parts = append(parts, char)

			continue
		}

		for _, b := range []byte(char) {
			parts = append(parts, fmt.Sprintf("<0x%02X>", b))
		}
	}

	for again := true; again; {
		again = slices.ContainsFunc(n.merges, func(pair [2]string) bool {
			for at := range len(parts) - 1 {
				if [2]string(parts[at:]) == pair {
					parts = slices.Replace(parts, at, at+2, pair[0]+pair[1])

					return true
				}
			}

			return false
		})
	}

	return parts
}

func (n *naive) build(t *testing.T, config Config) *Model {
	t.Helper()

	vocab := map[string]int{}
	for id, token := range n.tokens {
		vocab[token] = id
	}

	text, _ := json.Marshal(map[string]any{"vocab": vocab, "merges": append([][2]string{}, n.merges...)})
	root, _ := new(tape.Tape).Parse(text)
	config.Vocab, _ = root.Member("vocab")
	config.Merges, _ = root.Member("merges")

	m, err := New(config)
	if err != nil {
		t.Fatal(err)
	}

	return m
}

// run encodes a text as one piece, and returns its tokens.
func (n *naive) run(e *Encoder, text string, guarded bool) (tokens []string, lost int) {
	whole := []byte(text + "and what follows it")

	ids, lost := e.Append(make([]int32, 0, 8), whole, []split.Range{{End: len(text)}}, guarded)
	for _, id := range ids {
		tokens = append(tokens, n.tokens[id])
	}

	return tokens, lost
}

func TestMergesAreThoseOfANaiveModel(t *testing.T) {
	for seed := range uint64(60) {
		random, n := rand.New(rand.NewPCG(seed, 0)), &naive{}
		n.add("a", "b", "\x00", "é", "漢")

		for range random.IntN(40) {
			n.merge(n.tokens[random.IntN(len(n.tokens))], n.tokens[random.IntN(5)])
			n.merge(n.tokens[random.IntN(5)], n.tokens[random.IntN(len(n.tokens))])
		}

		// A merge may then outrank those that make its parts.
		random.Shuffle(len(n.merges), func(i, j int) { n.merges[i], n.merges[j] = n.merges[j], n.merges[i] })

		alphabet := []rune("aaab\x00é漢")
		if seed%2 == 0 {
			n.addFallback()

			alphabet = append(alphabet, 'ü')
		}

		if seed%10 == 0 {
			n.merge("a", "<0xC3>")
		}

		m := n.build(t, Config{ByteFallback: true})
		if cuts := seed%2 == 0 && seed%10 != 0; cuts != (m.seams != nil) {
			t.Fatalf("seed %d: want seams to be %t", seed, cuts)
		}

		e := m.NewEncoder(nil)

		for range 60 {
			text := make([]rune, 1+random.IntN(1<<random.IntN(9)))
			for i := range text {
				text[i] = alphabet[random.IntN(len(alphabet))]
			}

			want := n.encode(string(text))
			for _, from := range []string{"afresh", "from the cache"} {
				if got, lost := n.run(e, string(text), false); !slices.Equal(got, want) || lost != 0 {
					t.Fatalf("seed %d, %s: got %q with %d lost, want %q", seed, from, got, lost, want)
				}
			}
		}
	}
}

// train adds the merges of some neighbours that a text has at that point, in or across its characters.
func (n *naive) train(random *rand.Rand, text string, merges int) {
	for range merges {
		if parts := n.encode(text); len(parts) > 1 {
			at := random.IntN(len(parts) - 1)
			n.merge(parts[at], parts[at+1])
		}
	}
}

func TestCuttingAtJointsChangesNoID(t *testing.T) {
	alphabet, cuts := []rune("的了是漢 aé😀"), 0
	spelled := func(text string) string { return string(appendSpelled(nil, []byte(text))) }

	for seed := range uint64(40) {
		random, n := rand.New(rand.NewPCG(seed, 0)), &naive{}
		draw := func(most int) (text string) {
			for range 1 + random.IntN(most) {
				text += string(alphabet[random.IntN(len(alphabet))])
			}

			return text
		}

		for b := range 256 {
			n.add(string(byteChar(byte(b))))
		}

		for range 8 {
			n.train(random, spelled(draw(3)), 5)
		}

		// No merge makes this token. It counts only as a whole piece, and only if merges are ignored.
		const whole = "的漢的了漢是"

		n.add(spelled(whole))

		m := n.build(t, Config{ByteLevel: true, IgnoreMerges: seed%2 == 0})
		e := m.NewEncoder(nil)

		for range 60 {
			text := []string{draw(12), whole, draw(2) + whole}[random.IntN(3)]
			cuts += len(m.joints().cut(nil, []byte(text))) - 1

			want := []string{spelled(text)}
			if !m.ignoreMerges || !slices.Contains(n.tokens, want[0]) {
				want = n.encode(want[0])
			}

			if got, _ := n.run(e, text, false); !slices.Equal(got, want) {
				t.Fatalf("seed %d, %q: got %q, want %q", seed, text, got, want)
			}
		}
	}

	if cuts == 0 {
		t.Error("no text was cut")
	}
}

func TestManyPiecesAtOnceGiveTheIDsOfEach(t *testing.T) {
	random, n := rand.New(rand.NewPCG(1, 2)), &naive{tokens: strings.Split("0123456789", "")}
	n.train(random, strconv.FormatUint(random.Uint64(), 10), 8)

	var (
		text   []byte
		pieces []split.Range
		want   []string
	)

	for range 20 * batchPieces {
		piece := strconv.FormatUint(random.Uint64()>>random.IntN(64), 10)
		pieces = append(pieces, split.Range{Start: len(text), End: len(text) + len(piece)})
		text, want = append(text, piece...), append(want, n.encode(piece)...)
	}

	e := n.build(t, Config{}).NewEncoder(nil)

	for _, from := range []string{"afresh", "from the cache"} {
		ids, _ := e.Append(nil, slices.Clip(text), pieces, false)
		if !slices.EqualFunc(ids, want, func(id int32, token string) bool { return n.tokens[id] == token }) {
			t.Errorf("the ids differ %s", from)
		}
	}
}

func TestCharactersWithoutAToken(t *testing.T) {
	n := &naive{tokens: []string{"?", "<0x21>", "Ã"}}
	n.merge("a", "b")

	for _, c := range []struct {
		config     Config
		text, want string
		lost       int
	}{
		{Config{}, "a€€b", "ab", 2},
		{Config{Unknown: new("?")}, "a€€b", "a ? ? b", 2},
		{Config{Unknown: new("?"), FuseUnknown: true}, "a€€b€", "a ? b ?", 3},
		{Config{Unknown: new("?"), ByteFallback: true}, "€!a", "<0x21> ? a", 1},
		{Config{ByteLevel: true}, "é€a", "Ã a", 2},
	} {
		e := n.build(t, c.config).NewEncoder(nil)

		for range 2 {
			if got, lost := n.run(e, c.text, false); strings.Join(got, " ") != c.want || lost != c.lost {
				t.Errorf("%q: got %q with %d lost, want %q with %d", c.text, got, lost, c.want, c.lost)
			}
		}
	}
}

func TestReservedIDsStayOutOfGuardedText(t *testing.T) {
	n := &naive{tokens: []string{"<s>", "<w>", "§", "w"}}
	n.merge("<", "s")
	n.merge("<s", ">")
	n.addFallback()

	e := n.build(t, Config{IgnoreMerges: true, ByteFallback: true}).NewEncoder([]int32{0, 1, 2, -1, 9999})

	for _, c := range []struct{ text, open, guarded string }{
		{"w<s>", "w <s>", "w <s >"},
		{"<w>", "<w>", "< w >"},
		{"§", "§", "<0xC2> <0xA7>"},
	} {
		for _, guarded := range []bool{false, true, false, true} {
			got, _ := n.run(e, c.text, guarded)
			if want := map[bool]string{false: c.open, true: c.guarded}[guarded]; strings.Join(got, " ") != want {
				t.Errorf("%q, guarded %t: got %q, want %q", c.text, guarded, got, want)
			}
		}
	}
}

func TestTheCacheIsBoundedAndForgetsCleanly(t *testing.T) {
	n := &naive{tokens: strings.Split("0123456789", "")}
	e := n.build(t, Config{}).NewEncoder(nil)

	for _, padding := range []string{"", "0000000000000000", strings.Repeat("0", 99)} {
		for i := range mostSets * 8 / (len(padding) + 4) {
			for _, number := range []int{i, i / 2} {
				text := padding + strconv.Itoa(number)
				if got, _ := n.run(e, text, false); strings.Join(got, "") != text {
					t.Fatalf("%s became %q", text, got)
				}
			}

			if c := &e.cache; len(c.sets) > mostSets || max(len(c.spilledIDs), len(c.spilledText)/4) > mostSpilled+longestKept {
				t.Fatalf("the cache has %d sets, %d ids and %d bytes", len(c.sets), len(c.spilledIDs), len(c.spilledText))
			}
		}
	}
}

func TestTheByteAlphabet(t *testing.T) {
	if got := string(appendSpelled(nil, []byte("\x00\n !~\x7f\xa0\xa1\xad\xff"))); got != "ĀĊĠ!~ġł¡Ńÿ" {
		t.Errorf("got %s", got)
	}

	for b := range 256 {
		if got := appendUnspelled(nil, appendSpelled(nil, []byte{byte(b)})); !slices.Equal(got, []byte{byte(b)}) {
			t.Errorf("%#x came back as %#x", b, got)
		}
	}

	if got := string(appendUnspelled([]byte("x"), []byte("Ġ｜"))); got != "xĠ｜" {
		t.Errorf("got %s", got)
	}
}
