package typed

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/jsontext"
	"github.com/rowmill/rowmill/internal/tape"
)

// maxDigits bounds a number's text. No float needs more.
const maxDigits = 1100

// Append adds what Check returned to a builder of the schema's Type. A property that the schema does not list is left
// out. After an error the builder is as it was.
func (s *Schema) Append(b array.Builder, json string) error {
	if !arrow.TypeEqual(b.Type(), s.Type()) {
		return errors.New("the builder is not of the schema's type")
	}

	value, err := new(tape.Tape).Parse([]byte(json))
	if err != nil {
		return fmt.Errorf("the answer is not JSON: %w", err)
	}

	if flaw := s.column.misfit(value, nil); flaw != nil {
		return s.mismatch(*flaw)
	}

	s.column.append(b, value)

	return nil
}

// misfit finds what the column cannot hold exactly.
func (c *column) misfit(value tape.Value, path []string) *flaw {
	kind := value.Kind()
	numeric := kind == tape.Integer || kind == tape.Float

	switch {
	case c.asJSON, kind == tape.Null && !c.noNull:
		return nil
	case c.is(arrow.BOOL) && kind == tape.Bool, c.is(arrow.STRING) && kind == tape.String:
		return nil
	case c.is(arrow.INT64) && numeric:
		if _, ok := integer(string(value.Raw())); !ok {
			return &flaw{path: path, plain: "the number is not an integer of at most 64 bits"}
		}
	case c.is(arrow.FLOAT64) && numeric:
		if _, ok := float(string(value.Raw())); !ok {
			return &flaw{path: path, plain: "the number has more digits than a 64-bit float can hold"}
		}
	case c.is(arrow.LIST) && kind == tape.Array:
		return c.misfitItem(value, path)
	case c.is(arrow.STRUCT) && kind == tape.Object:
		return c.misfitField(value, path)
	default:
		return &flaw{path: path, plain: "the value is of the wrong type"}
	}

	return nil
}

func (c *column) misfitItem(list tape.Value, path []string) *flaw {
	for i, item := range slices.Collect(list.Items()) {
		if flaw := c.parts[0].misfit(item, append(path, strconv.Itoa(i))); flaw != nil {
			return flaw
		}
	}

	return nil
}

func (c *column) misfitField(object tape.Value, path []string) *flaw {
	for i, part := range c.parts {
		name := c.dataType.(*arrow.StructType).Field(i).Name

		if member, found := object.Member(name); found {
			if flaw := part.misfit(member, append(path, name)); flaw != nil {
				return flaw
			}
		}
	}

	return nil
}

// append adds a value that has no misfit.
func (c *column) append(builder array.Builder, value tape.Value) {
	if value.Kind() == tape.Null {
		builder.AppendNull()

		return
	}

	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(value.Raw()[0] == 't')
	case *array.Int64Builder:
		n, _ := integer(string(value.Raw()))
		b.Append(n)
	case *array.Float64Builder:
		f, _ := float(string(value.Raw()))
		b.Append(f)
	case *array.StringBuilder:
		if c.asJSON {
			b.Append(jsontext.Compact(string(value.Raw())))
		} else {
			b.BinaryBuilder.Append(value.Text())
		}
	case *array.ListBuilder:
		b.Append(true)

		for item := range value.Items() {
			c.parts[0].append(b.ValueBuilder(), item)
		}
	case *array.StructBuilder:
		b.Append(true)

		for i, part := range c.parts {
			if member, found := value.Member(c.dataType.(*arrow.StructType).Field(i).Name); found {
				part.append(b.FieldBuilder(i), member)
			} else {
				b.FieldBuilder(i).AppendNull()
			}
		}
	}
}

// inRange reports whether a float neither overflows nor vanishes for a number. Exact arithmetic is cheap on those.
func inRange(number string) bool {
	f, err := strconv.ParseFloat(number, 64)
	if err != nil || len(number) > maxDigits {
		return false
	}

	if f != 0 {
		return true
	}

	digits, exponent, _ := strings.Cut(strings.ToLower(number), "e")

	return strings.Trim(digits, "-0.") == "" && len(exponent) <= len("-308")
}

// integer reads a whole number, however it is written.
func integer(number string) (int64, bool) {
	if n, err := strconv.ParseInt(number, 10, 64); err == nil {
		return n, true
	}

	if !inRange(number) {
		return 0, false
	}

	exact, _ := new(big.Rat).SetString(number)

	return exact.Num().Int64(), exact.IsInt() && exact.Num().IsInt64()
}

// float reads a number as the nearest float. One that is written as an integer must keep its every digit.
func float(number string) (float64, bool) {
	f, _ := strconv.ParseFloat(number, 64)

	return f, inRange(number) && (strings.ContainsAny(number, ".eE") || strconv.FormatFloat(f, 'f', 0, 64) == number)
}
