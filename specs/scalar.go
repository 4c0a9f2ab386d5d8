package specs

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/suggest"
)

// numberPattern is a decimal number, whose digits may be grouped as in 10_000. A leading zero never means octal.
const numberPattern = `[-+]?(?:\d+(?:_\d+)*(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?`

var number = regexp.MustCompile(`^` + numberPattern + `$`)

// decodeScalar fills v from a text node.
func (d *decoder) decodeScalar(n *node, f *form, v reflect.Value, path string) {
	switch f.kind {
	case boolForm:
		if value, ok := parseBool(n.text); ok {
			v.SetBool(value)
		} else {
			d.mismatch(n, f.expected(), path)
		}
	case intForm, floatForm:
		d.decodeNumber(n, f, v, path)
	case sizeForm:
		if size, err := ParseSize(n.text); err == nil {
			v.SetInt(int64(size))
		} else {
			d.mismatch(n, f.expected(), path)
		}
	case durationForm:
		if duration, err := ParseDuration(n.text); err == nil && duration > 0 {
			v.SetInt(int64(duration))
		} else {
			d.mismatch(n, f.expected(), path)
		}
	case textForm, exprForm, columnForm, stepForm:
		d.decodeText(n, f, v, path)
	default:
		d.mismatch(n, f.expected(), path)
	}
}

func parseBool(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true")

	return value, value || strings.EqualFold(text, "false")
}

func (d *decoder) decodeNumber(n *node, f *form, v reflect.Value, path string) {
	// A fraction holds every digit, so 1e6 is whole and a 64-bit seed is not rounded.
	exact, ok := new(big.Rat), number.MatchString(n.text)
	if ok {
		_, ok = exact.SetString(strings.ReplaceAll(n.text, "_", ""))
	}

	if !ok || f.kind == intForm && !exact.IsInt() {
		d.mismatch(n, f.expected(), path)
		return
	}

	value, _ := exact.Float64()

	switch lim := f.limits; {
	case lim.min != nil && value < *lim.min, lim.max != nil && value > *lim.max:
		d.mismatch(n, lim.bounds(), path)
	case f.kind == floatForm && !math.IsInf(value, 0):
		v.SetFloat(value)
	case f.kind == intForm && exact.Num().IsInt64() && !v.OverflowInt(exact.Num().Int64()):
		v.SetInt(exact.Num().Int64())
	default:
		d.problems.Addf(n.at, "%s is too large", d.subject(path))
	}
}

// bounds words min and max, of which at least one is set.
func (lim limits) bounds() string {
	switch {
	case lim.max == nil:
		return "at least " + formatNumber(*lim.min)
	case lim.min == nil:
		return "at most " + formatNumber(*lim.max)
	default:
		return fmt.Sprintf("from %s to %s", formatNumber(*lim.min), formatNumber(*lim.max))
	}
}

func formatNumber(value float64) string {
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func (d *decoder) decodeText(n *node, f *form, v reflect.Value, path string) {
	switch lim := f.limits; {
	case f.kind != textForm && isBlank(n.text):
		d.problems.Addf(n.at, "%s is empty", d.subject(path))
	case lim.enum != nil && !slices.Contains(lim.enum, n.text):
		d.problems.Addf(n.at, "%s cannot be %s%s", d.subject(path), n.summary(), suggest.Hint(n.text, lim.enum))
	case lim.matcher != nil && !lim.matcher.MatchString(n.text):
		d.problems.Addf(n.at, "%s must match %s, and %s does not", d.subject(path), lim.pattern, n.summary())
	case f.kind == exprForm:
		expr := Expr{SQL: n.text, At: n.at}
		d.exprs = append(d.exprs, expr)
		v.Set(reflect.ValueOf(expr))
	case f.kind == columnForm:
		v.Set(reflect.ValueOf(Column{Name: n.text, At: n.at}))
	case f.kind == stepForm:
		ref := StepRef{ID: n.text, At: n.at}
		d.refs = append(d.refs, ref)
		v.Set(reflect.ValueOf(ref))
	default:
		v.SetString(n.text)
	}
}

// quoteBriefly quotes the start of a value, enough to recognize it by.
func quoteBriefly(text string) string {
	const most = 40

	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}

	return strconv.Quote(text)
}
