package container

import (
	"slices"
	"strconv"
	"testing"

	"github.com/rowmill/rowmill/internal/span"
)

func TestOnlyTheLastOfARepeatedKeyStaysInAListOfAnyLength(t *testing.T) {
	var distinct span.Attributes

	for count := range 600 {
		distinct = append(distinct, span.Attribute{Key: strconv.Itoa(count), Value: "last"})
		overwritten := span.Attributes{{Key: strconv.Itoa(count / 2), Value: "first"}}

		if mayRepeatKey(distinct) {
			t.Fatalf("%d distinct keys take the slow way", len(distinct))
		}

		if got := lastOfEachKey(slices.Concat(overwritten, distinct)); !slices.Equal(got, distinct) {
			t.Fatalf("of %d keys: got %v", len(distinct), got)
		}
	}
}
