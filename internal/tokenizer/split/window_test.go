package split

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestWindowsFindWhatTheScannerFinds(t *testing.T) {
	if !hasAVX2() {
		t.Skip("needs AVX2")
	}

	parts := strings.Split("a|Z|word|'|'s|'LL|'re|'r|7|1234| |  |\t|\v|\n|\r\n|.|(|\x00|\x1c|`|{|@|[|/|:", "|")
	foreign := strings.Split("é|漢|\u0301|٣|\u00a0|\u0085|€|ſ", "|")
	random := rand.New(rand.NewPCG(3, 4))

	for _, g := range []*gpt4{{allClasses(), letter, 3}, {allClasses(), letter, 1}, {allClasses(), letter | mark, 1}} {
		for range 10000 {
			var text []byte

			for range random.IntN(120) {
				switch part := parts[random.IntN(len(parts))]; random.IntN(60) {
				case 0:
					text = append(text, foreign[random.IntN(len(foreign))]...)
				case 1:
					text = append(text, strings.Repeat(part, random.IntN(70))...)
				default:
					text = append(text, part...)
				}
			}

			got, _ := g.matchesByWindow(nil, text, 0)
			if want, _ := scanner(g.scan).matches(nil, text, 0); !slices.Equal(got, want) {
				t.Fatalf("%+q: windows give %v, the scanner %v", text, got, want)
			}
		}
	}
}
