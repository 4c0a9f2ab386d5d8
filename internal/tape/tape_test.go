package tape_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/tape"
)

var seeds = []string{
	`{"a": [1, -0, 2.5e-3, 1E+2, true, false, null], "b": {"c": {}, "d": []}, "a": "again"}`,
	` ["a long enough string with \"quotes\", a \\ and \/\b\f\n\r\t", "naïve 你好 😀 !#[]"] ` + "\r\n",
	`{"\u006b\n": "\u00e9\uD83D\ude00 \ud800 \udc00\ud800\ud83d\ude00 \ud800\u0041 \\ud800 \u0000"}`,
	`123456789012345678901234567890`, `""`, ``, `[1,]`, `{"a":1,}`, `{,}`, `[,1]`, `01`, `1.`, `.5`, `-`, `+1`, `1e`,
	`NaN`, `tru`, `{"a"}`, `{a:1}`, `'a'`, `"\x"`, `"\u12"`, `"\`, "\"a\tb\"", "\"\xff\"", "\"\xed\xa0\x80\"", `{} {}`,
}

// plain returns a value as encoding/json decodes it.
func plain(value tape.Value) any {
	switch value.Kind() {
	case tape.Object:
		object := map[string]any{}
		for key, member := range value.Members() {
			object[string(key)] = plain(member)
		}

		return object
	case tape.Array:
		items := []any{}
		for item := range value.Items() {
			items = append(items, plain(item))
		}

		return items
	case tape.String:
		return string(value.AppendText(nil))
	case tape.Bool:
		return string(value.Raw()) == "true"
	case tape.Null:
		return nil
	default:
		return json.Number(value.Raw())
	}
}

// compare checks one text against encoding/json, and reports whether it is valid.
func compare(t *testing.T, on *tape.Tape, original []byte) bool {
	t.Helper()

	text := slices.Clone(original)
	value, err := on.Parse(text)

	if valid := json.Valid(original) && utf8.Valid(original); valid != (err == nil) {
		if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) <= tape.MaxDepth {
			t.Fatalf("%q: valid is %t, but the error is %v", original, valid, err)
		}
	}

	if err != nil {
		return false
	}

	var want any

	decoder := json.NewDecoder(bytes.NewReader(original))
	decoder.UseNumber()

	if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(plain(value), want) {
		t.Fatalf("%q: got %#v, want %#v (%v)", original, plain(value), want, err)
	}

	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		t.Fatalf("%q was mended to %q: %v", original, text, err)
	}

	if got := value.AppendText(nil); value.Kind() != tape.String && !bytes.Equal(got, compact.Bytes()) {
		t.Fatalf("%q: got the text %s, want %s", original, got, compact.Bytes())
	}

	return true
}

func FuzzParse(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}

	f.Fuzz(func(t *testing.T, text []byte) { compare(t, &tape.Tape{}, text) })
}

func TestEditedTextsAgreeWithTheStandardLibrary(t *testing.T) {
	var (
		on    tape.Tape
		valid int
	)

	random := rand.New(rand.NewPCG(1, 2))

	for range 100_000 {
		text := []byte(seeds[random.IntN(3)])

		for range 1 + random.IntN(3) {
			at, other := random.IntN(len(text)), seeds[random.IntN(3)]
			insert := [][]byte{nil, {byte(random.IntN(256))}, {other[random.IntN(len(other))]}}[random.IntN(3)]
			text = slices.Replace(text, at, at+random.IntN(2), insert...)
		}

		if compare(t, &on, text) {
			valid++
		}
	}

	if valid < 10_000 || valid > 90_000 {
		t.Errorf("%d of the texts are valid, so they test only one side", valid)
	}
}

func TestEveryByteAtEveryPlaceInAString(t *testing.T) {
	for c := range 256 {
		for at := range 17 {
			text := []byte(`"!!]]  ##nnnnnnnnnnnn"`)
			text[1+at] = byte(c)
			compare(t, &tape.Tape{}, text)
		}
	}
}

func TestLoneSurrogatesAreMendedInTheText(t *testing.T) {
	text := []byte(`"\ud800\ud83d\ude00\\ud800\uDC00"`)

	_, err := new(tape.Tape).Parse(text)
	if want := `"\ufffd\ud83d\ude00\\ud800\ufffd"`; err != nil || string(text) != want {
		t.Errorf("got %s and %v, want %s", text, err, want)
	}
}

func TestErrorsSayWhereWithoutQuoting(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

	for text, want := range map[string]string{
		`{"a": NaN}`:                "not valid JSON: it has no NaN or Infinity, so write null at byte 7, in `a`",
		`{"a": {"b": [-Infinity]}}`: "not valid JSON: it has no NaN or Infinity, so write null at byte 14, in `a`",
		`{"k-7f3a": NaN}`:           "not valid JSON: it has no NaN or Infinity, so write null at byte 12",
		`{"a": None}`:               "not valid JSON: expected a value at byte 7",
		`{"a": 1 "b": 2}`:           "not valid JSON: expected a comma or } at byte 9",
		`{"a": "cut`:                "the JSON ends in the middle of a value",
		"\"caf\xe9\"":               "the text is not valid UTF-8",
		nested(tape.MaxDepth):       "<nil>",
		nested(tape.MaxDepth + 1):   "the JSON nests deeper than 512 levels",
	} {
		if _, err := new(tape.Tape).Parse([]byte(text)); fmt.Sprint(err) != want {
			t.Errorf("%.20s: got %v, want %s", text, err, want)
		}
	}
}

func TestLongStringsAreReadAsEncodingJSONDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	sound := []string{`\n`, `\"`, `\\`, `\/`, `\\\"`, `\u4e2d`, `\ud83d\ude00`, "中", "\x7f", " "}
	broken := []string{`"`, `\x`, `\u12`, "\x1f", "\x00", "\n"}

	for range 5000 {
		var body strings.Builder

		for range random.IntN(12) {
			pieces := sound
			if random.IntN(30) == 0 {
				pieces = broken
			}

			body.WriteString(strings.Repeat("z", random.IntN(1<<random.IntN(8))) + pieces[random.IntN(len(pieces))])
		}

		text := `"` + body.String() + []string{`"`, `"`, `"` + strings.Repeat(" ", 40), `\`, ""}[random.IntN(5)]

		var (
			on   tape.Tape
			want string
		)

		got, err := on.Parse([]byte(text))
		if refused := json.Unmarshal([]byte(text), &want) != nil; refused != (err != nil) {
			t.Fatalf("%q: got the error %v", text, err)
		}

		if err == nil && string(got.AppendText(nil)) != want {
			t.Fatalf("%q: got %q, want %q", text, got.AppendText(nil), want)
		}
	}
}

// BenchmarkParse times checking a record, and decoding it, beside the library that the tape stands in for.
func BenchmarkParse(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := make([][]byte, 500)

	for i := range lines {
		var text strings.Builder
		for text.Len() < 2000 {
			text.WriteString("some of the words that an agent might say to its user or to a tool"[random.IntN(60):])
			text.WriteString([]string{"\n", ". ", "\"", ", "}[random.IntN(4)])
		}

		lines[i], _ = json.Marshal(map[string]any{"id": i, "source": "chat", "text": text.String()})
	}

	var (
		on      tape.Tape
		decoder jx.Decoder
		out     []byte
	)

	run := func(name string, work func(line []byte)) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(slices.Concat(lines...))))

			for b.Loop() {
				for _, line := range lines {
					work(line)
				}
			}
		})
	}

	run("check/tape", func(line []byte) { _, _ = on.Parse(line) })
	run("check/jx", func(line []byte) { _ = jx.Valid(line) && utf8.Valid(line) })
	run("decode/tape", func(line []byte) {
		value, _ := on.Parse(line)
		for _, member := range value.Members() {
			out = member.AppendText(out[:0])
		}
	})
	run("decode/jx", func(line []byte) {
		if decoder.ResetBytes(line); !utf8.Valid(line) {
			return
		}

		_ = decoder.ObjBytes(func(d *jx.Decoder, _ []byte) (err error) {
			if d.Next() != jx.String {
				return d.Skip()
			}

			out, err = d.StrAppend(out[:0])

			return err
		})
	})
}
