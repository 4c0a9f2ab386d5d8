package pgread

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/internal/postgres"
)

// kind is what a PostgreSQL type is read as. Values come as text, which every type has a form in.
type kind struct {
	arrow.DataType

	// add appends a value that is not null. Its error quotes none.
	add func(to array.Builder, text []byte) error
}

// Why a value is refused, with what the query can do about it.
var (
	errNoTime = errors.New("it is infinite, or outside the years 1 to 9999; use CASE WHEN isfinite(…) THEN … END, or " +
		"cast the column to text")
	errNoTimeOfDay = errors.New("it is 24:00:00; cast the column to text")
	errNoDecimal   = errors.New("it is NaN; cast the column to float8 or to text")
	errDimensions  = errors.New("it is an array of several dimensions; use to_json(…), or cast the column to text")
)

// kindOf returns the kind of a type, whose modifier may give a numeric's precision.
func kindOf(ctx context.Context, tx postgres.Tx, oid uint32, modifier int32) (kind, error) {
	if known, ok := builtIn(oid, modifier); ok {
		return known, nil
	}

	found, err := tx.Texts(ctx, `SELECT typbasetype, typtypmod, CASE WHEN typdelim = ',' AND
		typinput = 'pg_catalog.array_in'::regproc THEN typelem END FROM pg_catalog.pg_type WHERE oid = $1`, fmt.Sprint(oid))
	if err != nil || len(found) == 0 {
		return asText(), err
	}

	base, _ := strconv.ParseUint(found[0][0], 10, 32)
	baseModifier, _ := strconv.ParseInt(found[0][1], 10, 32)
	element, _ := strconv.ParseUint(found[0][2], 10, 32)

	switch {
	case base != 0: // a domain
		return kindOf(ctx, tx, uint32(base), int32(baseModifier))
	case element != 0:
		item, err := kindOf(ctx, tx, uint32(element), modifier)

		return listOf(item), err
	default:
		return asText(), nil
	}
}

func builtIn(oid uint32, modifier int32) (kind, bool) {
	switch oid {
	case pgtype.TextOID, pgtype.VarcharOID:
		return asText(), true
	case pgtype.BoolOID:
		return parsed(arrow.FixedWidthTypes.Boolean, strconv.ParseBool), true
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID:
		return parsed(arrow.PrimitiveTypes.Int64, func(text string) (int64, error) {
			return strconv.ParseInt(text, 10, 64)
		}), true
	case pgtype.Float4OID, pgtype.Float8OID:
		return parsed(arrow.PrimitiveTypes.Float64, func(text string) (float64, error) {
			return strconv.ParseFloat(text, 64)
		}), true
	case pgtype.NumericOID:
		return numeric(modifier), true
	case pgtype.ByteaOID:
		return parsed(arrow.BinaryTypes.Binary, func(text string) ([]byte, error) {
			return hex.DecodeString(strings.TrimPrefix(text, `\x`))
		}), true
	case pgtype.DateOID:
		return timed(arrow.FixedWidthTypes.Date32, time.DateOnly, errNoTime, arrow.Date32FromTime), true
	case pgtype.TimeOID:
		return timed(arrow.FixedWidthTypes.Time64us, time.TimeOnly, errNoTimeOfDay, sinceMidnight), true
	case pgtype.TimestampOID:
		return timed(&arrow.TimestampType{Unit: arrow.Microsecond}, time.DateTime, errNoTime, sinceEpoch), true
	case pgtype.TimestamptzOID:
		return timed(arrow.FixedWidthTypes.Timestamp_us, time.DateTime+"Z07", errNoTime, sinceEpoch), true
	default:
		return kind{}, false
	}
}

func asText() kind {
	return kind{arrow.BinaryTypes.String, func(to array.Builder, text []byte) error {
		to.(*array.StringBuilder).BinaryBuilder.Append(text)

		return nil
	}}
}

func parsed[T any](t arrow.DataType, parse func(string) (T, error)) kind {
	return kind{t, func(to array.Builder, text []byte) error {
		value, err := parse(string(text))
		to.(interface{ Append(T) }).Append(value)

		return err
	}}
}

func timed[T any](t arrow.DataType, layout string, unfit error, convert func(time.Time) T) kind {
	return parsed(t, func(text string) (T, error) {
		at, err := time.Parse(layout, text)
		if err != nil {
			err = unfit
		}

		return convert(at), err
	})
}

func sinceEpoch(at time.Time) arrow.Timestamp { return arrow.Timestamp(at.UnixMicro()) }

func sinceMidnight(at time.Time) arrow.Time64 {
	return arrow.Time64(at.Sub(at.Truncate(24 * time.Hour)).Microseconds())
}

// numeric returns a decimal if one can hold every value of the column, and otherwise text, which loses no digit.
func numeric(modifier int32) kind {
	const header, mostDigits = 4, 38

	precision, scale := (modifier-header)>>16, (modifier-header)&0xffff
	if modifier < header || precision > mostDigits || scale > precision {
		return asText()
	}

	return parsed(&arrow.Decimal128Type{Precision: precision, Scale: scale}, func(text string) (decimal128.Num, error) {
		// The server writes as many decimals as the scale, so the digits are the unscaled value.
		digits, ok := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
		if !ok {
			return decimal128.Num{}, errNoDecimal
		}

		return decimal128.FromBigInt(digits), nil
	})
}

func listOf(item kind) kind {
	types := pgtype.NewMap()

	return kind{arrow.ListOf(item.DataType), func(to array.Builder, text []byte) error {
		var values pgtype.Array[pgtype.Text]

		if types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &values) != nil || len(values.Dims) > 1 {
			return errDimensions
		}

		list := to.(*array.ListBuilder)
		list.Append(true)

		for _, value := range values.Elements {
			if !value.Valid {
				list.ValueBuilder().AppendNull()
			} else if err := item.add(list.ValueBuilder(), []byte(value.String)); err != nil {
				return err
			}
		}

		return nil
	}}
}
