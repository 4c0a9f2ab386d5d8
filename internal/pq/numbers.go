package pq

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
)

type (
	storedNumber interface {
		int32 | uint32 | int64 | uint64 | float32 | float64
	}

	number interface {
		storedNumber | int8 | uint8 | int16 | uint16
	}
)

const perSecond = 1000

func newNumberEncoder(t arrow.DataType) encoder {
	switch t := t.(type) {
	case *arrow.Int8Type:
		return &numberEncoder[int8, int32]{}
	case *arrow.Int16Type:
		return &numberEncoder[int16, int32]{}
	case *arrow.Int32Type, *arrow.Date32Type:
		return &numberEncoder[int32, int32]{}
	case *arrow.Int64Type, *arrow.Time64Type:
		return &numberEncoder[int64, int64]{}
	case *arrow.Uint8Type:
		return &numberEncoder[uint8, uint32]{}
	case *arrow.Uint16Type:
		return &numberEncoder[uint16, uint32]{}
	case *arrow.Uint32Type:
		return &numberEncoder[uint32, uint32]{}
	case *arrow.Uint64Type:
		return &numberEncoder[uint64, uint64]{}
	case *arrow.Float32Type:
		return &numberEncoder[float32, float32]{}
	case *arrow.Float64Type:
		return &numberEncoder[float64, float64]{}
	case *arrow.Time32Type:
		return &numberEncoder[int32, int32]{seconds: t.Unit == arrow.Second}
	case *arrow.TimestampType:
		return &numberEncoder[int64, int64]{seconds: t.Unit == arrow.Second}
	default:
		panic(fmt.Errorf("the type %s is not supported", t))
	}
}

// numberEncoder stores numbers of one type as those of another, which is as wide or wider. Like Arrow itself, it
// takes the processor for little-endian.
type numberEncoder[Held number, Stored storedNumber] struct {
	plainPage

	// seconds are stored as milliseconds, the longest unit that Parquet has.
	seconds bool

	seen        bool
	least, most Held
}

func (e *numberEncoder[Held, Stored]) add(values arrow.Array, present []stretch) error {
	held := gather(arrow.GetValues[Held](values.Data(), 1), present)

	stored, same := any(held).([]Stored)
	if !same || e.seconds {
		stored = make([]Stored, len(held))

		for i, value := range held {
			if stored[i] = e.store(value); e.seconds && Held(stored[i]/perSecond) != value {
				return errors.New("a time is too far off for Parquet, which counts it in milliseconds")
			}
		}
	}

	e.bytes = append(e.bytes, arrow.GetBytes(stored)...)

	return nil
}

func (e *numberEncoder[Held, Stored]) store(value Held) Stored {
	if e.seconds {
		return Stored(value) * perSecond
	}

	return Stored(value)
}

// widen leaves NaN in both bounds once it meets one, as min and max do.
func (e *numberEncoder[Held, Stored]) widen(values arrow.Array, present []stretch) {
	all := arrow.GetValues[Held](values.Data(), 1)
	if first := all[present[0].from]; !e.seen {
		e.seen, e.least, e.most = true, first, first
	}

	least, most := e.least, e.most

	for _, s := range present {
		for _, value := range all[s.from:s.to] {
			least, most = min(least, value), max(most, value)
		}
	}

	e.least, e.most = least, most
}

// bounds gives none for floats with a NaN among them, which readers sort in different places.
func (e *numberEncoder[Held, Stored]) bounds() (least, most []byte) {
	if !e.seen || math.IsNaN(float64(e.least)) {
		return nil, nil
	}

	// Parquet asks that the bounds take in both zeros of floats, or neither.
	low, high := e.store(e.least), e.store(e.most)
	if low == 0 {
		low = Stored(math.Copysign(0, -1))
	}

	if high == 0 {
		high = Stored(math.Copysign(0, 1))
	}

	return arrow.GetBytes([]Stored{low}), arrow.GetBytes([]Stored{high})
}
