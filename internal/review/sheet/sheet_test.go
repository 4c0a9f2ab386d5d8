package sheet_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"

	"github.com/rowmill/rowmill/internal/review/sheet"
)

// written returns what encoding/csv reads of a sheet.
func written(t *testing.T, header []string, rows ...[]string) [][]string {
	t.Helper()

	var file bytes.Buffer
	if err := sheet.Write(&file, ',', header, rows); err != nil {
		t.Fatal(err)
	}

	text, marked := strings.CutPrefix(file.String(), "\xef\xbb\xbf")

	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || !marked {
		t.Fatalf("it has a byte order mark: %v; %v", marked, err)
	}

	return records
}

func TestNoCellIsAFormulaOrIsRewritten(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t =1", " =1": "' =1",
		"\r=1": "'\n =1", "＝1": "'＝1", "\u200b=1": "'\u200b=1", "\tx": "'\tx",
		"007": "'007", "1e5": "'1e5", "12345678901234567890": "'12345678901234567890", "3-4": "'3-4",
		"a;=1": "a; =1", "a\n-1": "a\n -1", `a;"=1`: `a; "=1`, "a,=1": "a,=1",
		"7": "7", `a "b" - c`: `a "b" - c`, "a\x00\x1b[2J\r\nb": `a\x00\x1b[2J` + "\nb", "\xff": "\uFFFD",
	} {
		got := written(t, []string{text}, []string{text})
		if got[0][0] != want || got[1][0] != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestALongTextGoesOnInFurtherColumns(t *testing.T) {
	long := strings.Repeat("😀", 16_000) + "=" + strings.Repeat("é", 40_000)
	got := written(t, []string{"run", "key"}, []string{"short", "a"}, []string{long, "b"})

	if !slices.Equal(got[0], []string{"run", "run (2)", "run (3)", "key"}) ||
		!slices.Equal(got[1], []string{"short", "", "", "a"}) {
		t.Fatalf("it starts with %q", got[:2])
	}

	for _, cell := range got[2] {
		if units := len(utf16.Encode([]rune(cell))); units > 32_767 || cell[0] == '=' {
			t.Errorf("a cell has %d units, and starts with %q", units, cell[0])
		}
	}

	if strings.Join(got[2], "") != strings.Replace(long, "=", "'=", 1)+"b" {
		t.Error("the cells do not add up to the text")
	}
}

func read(t *testing.T, text string) ([]sheet.Row, error) {
	t.Helper()

	path := filepath.Join(t.TempDir(), "saved.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}

	return sheet.Read(path, []string{"key", "verdict"}, []string{"reason"})
}

func TestASheetReadsAlikeHoweverItWasSaved(t *testing.T) {
	const plain = "key,verdict,reason,run\nk1,pass,\"a \"\"b\"\"\nc\\\",x\nk2,,NA,y\n"

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(plain))
	if err != nil {
		t.Fatal(err)
	}

	want := []map[string]string{
		{"key": "k1", "verdict": "pass", "reason": "a \"b\"\nc\\"}, {"key": "k2", "verdict": "", "reason": "NA"},
	}

	for name, text := range map[string]string{
		"plain":          plain,
		"BOM and CRLF":   "\xef\xbb\xbf" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"bare CR":        strings.ReplaceAll(plain, "\n", "\r"),
		"semicolons":     "sep=;\n" + strings.ReplaceAll(plain, ",", ";"),
		"UTF-16":         wide,
		"Windows-1252":   strings.ReplaceAll(plain, "x", "caf\xe9"),
		"title and gaps": "Week 12,,,\n,,,\n" + plain + ",,,\n\n",
		"rearranged":     "mine, Reason ,VERDICT,Key\n=A1,\"a \"\"b\"\"\nc\\\",pass ,k1\n,NA,,\u00a0k2\n",
	} {
		rows, err := read(t, text)

		var got []map[string]string
		for _, row := range rows {
			got = append(got, row.Cells)
		}

		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q (%v)", name, got, err)
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "it is not CSV (it has only blank rows)",
		"PK\x03\x04\x00\x00":              "it is not CSV (it is not text)",
		"key,reason\nk1,x\n":              `its header has no column "verdict"`,
		"key,verdict,verdict\nk,x,y\n":    `two columns "verdict"`,
		"key,verdict,Verdict\nk,x,y\n":    `two columns "verdict"`,
		"key,verdict\nk,\"a\nb\"\nk,\xe9": "line 4, row 3: its text is not UTF-8",
		"key,verdict\nk,a\nk,a\nk,\"b\n":  "line 4, row 4: a quoted field is not closed",
		"key,verdict\nk,a\nk,a\nk,b,c\n":  "line 4, row 4: the row has 3 fields",
	} {
		rows, err := read(t, text)
		got := fmt.Sprint(err)

		for _, row := range rows {
			if row.Err != nil {
				got = fmt.Sprintf("line %d, row %d: %v", row.Line, row.Number, row.Err)
			}
		}

		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
