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
		for i := range mostSlots * 4 / (len(padding) + 4) {
			for _, number := range []int{i, i / 2} {
				text := padding + strconv.Itoa(number)
				if got, _ := n.run(e, text, false); strings.Join(got, "") != text {
					t.Fatalf("%s became %q", text, got)
				}
			}

			if c := &e.cache; len(c.slots) > mostSlots || len(c.long) > mostLong || len(c.spilled) > mostSpilled+longestKept {
				t.Fatalf("the cache has %d slots, %d long pieces and %d ids", len(c.slots), len(c.long), len(c.spilled))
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
