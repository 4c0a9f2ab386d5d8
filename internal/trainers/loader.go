package trainers

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/rowmill/rowmill/internal/jsontext"
)

// LoadsExactly reports whether every number in a JSON value is sure to come out of a Json column of Hugging Face's
// datasets as Python's own parser reads it. That column goes through pandas's ujson, which has no integers past 64
// bits, writes ten decimals, and reads 0.3 as 0.30000000000000004.
func LoadsExactly(value string) bool {
	return checkNumbers(jsontext.Decoder(value)) == nil
}

var errChanged = errors.New("the loader would change a number")

func checkNumbers(d *jx.Decoder) error {
	switch d.Next() {
	case jx.Object:
		return d.ObjBytes(func(d *jx.Decoder, _ []byte) error { return checkNumbers(d) })
	case jx.Array:
		return d.Arr(checkNumbers)
	case jx.Number:
		number, err := d.Raw()
		if err == nil && !numberSurvives(strings.TrimSpace(string(number))) {
			return errChanged
		}

		return err
	default:
		return d.Skip()
	}
}

func numberSurvives(number string) bool {
	if !strings.ContainsAny(number, ".eE") {
		_, signed := strconv.ParseInt(number, 10, 64)
		_, unsigned := strconv.ParseUint(number, 10, 64)

		return signed == nil || unsigned == nil
	}

	value, err := strconv.ParseFloat(number, 64)
	if err != nil || len(number) > 19 || math.Abs(value) >= 1e15 || value == 0 && math.Signbit(value) {
		return false
	}

	// What is written again has ten decimals at most. It must mean the same, and so must both readings.
	value = math.Abs(value)
	written := strings.TrimRight(strconv.FormatFloat(value, 'f', 10, 64), "0")

	if meant, _ := strconv.ParseFloat(written, 64); meant != value || !readsAs(written, value) {
		return false
	}

	// A first reading that is off in its last bit is rounded away, while the number is small beside ten decimals.
	return value < 1e4 || readsAs(strings.TrimPrefix(number, "-"), value)
}

// readsAs reports whether ujson reads a positive decimal as that value. It multiplies the digits after the point by a
// power of a tenth, and adds those before it; some processors round once for the two, and others twice.
func readsAs(decimal string, value float64) bool {
	before, after, _ := strings.Cut(decimal, ".")
	if strings.ContainsAny(decimal, "eE") || len(after) > 10 {
		return false
	}

	whole, _ := strconv.ParseFloat(before, 64)
	digits, _ := strconv.ParseFloat("0"+after, 64)
	scale := math.Pow10(-len(after))

	return whole+float64(digits*scale) == value && math.FMA(digits, scale, whole) == value
}
