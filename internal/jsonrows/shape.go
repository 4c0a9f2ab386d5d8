// Package jsonrows turns JSON objects into Arrow rows. A [Shape] sees all the records first, and so finds types that
// hold every value; a [Builder] then fills them.
package jsonrows

import (
	"bytes"
	"math/big"
	"strconv"

	"github.com/rowmill/rowmill/internal/tape"
)

const (
	// MaxColumns is how many different keys the records themselves may have.
	MaxColumns = 10_000

	// maxFields is how many fields a struct may have, at all levels together. With more, its keys are data.
	maxFields = 1000

	// maxDepth is how deep lists and structs nest. DuckDB's time for a query doubles with each further level.
	maxDepth = 16

	// exactDigits is the length up to which every integer is exact in a float64.
	exactDigits = 15
)

// Shape sums up the values seen in one place. Its zero value has seen none. The fields are exported for encoding alone.
type Shape struct {
	// Kinds has a bit for each [tape.Kind].
	Kinds uint8

	// Inexact is set by an integer that a float64 would round, and OutOfRange by a number that its own type cannot hold.
	Inexact, OutOfRange bool

	// Crowded is set, and the fields are forgotten, once there are too many keys. Deep is set at maxDepth.
	Crowded, Deep bool

	Item *Shape

	Keys   []string
	Fields []*Shape
	index  keyIndex
}

// Observe takes in a record, which must be an object.
func (s *Shape) Observe(record tape.Value) { s.observe(record, 0) }

func (s *Shape) observe(value tape.Value, depth int) {
	kind := value.Kind()
	s.Kinds |= 1 << kind

	switch {
	case kind == tape.Integer:
		s.observeInteger(value.Raw())
	case kind == tape.Float:
		s.OutOfRange = s.OutOfRange || !fitsFloat(value.Raw())
	case kind < tape.Array:
	case depth > maxDepth:
		s.Deep = true
	case kind == tape.Array:
		for item := range value.Items() {
			s.item().observe(item, depth+1)
		}
	default:
		at := -1

		for key, member := range value.Members() {
			if at = s.field(key, at+1, depth); at < 0 {
				return
			}

			s.Fields[at].observe(member, depth+1)
		}
	}
}

func (s *Shape) observeInteger(digits []byte) {
	if len(digits) <= exactDigits {
		return
	}

	n, err := strconv.ParseInt(string(digits), 10, 64)
	if err != nil {
		s.OutOfRange = true
	} else if !s.Inexact {
		_, accuracy := new(big.Float).SetInt64(n).Float64()
		s.Inexact = accuracy != big.Exact
	}
}

// fitsFloat reports whether a number becomes neither an infinity nor, unless it is one, a zero.
func fitsFloat(number []byte) bool {
	const surelyInRange = 300

	exponent := bytes.IndexAny(number, "eE")
	if exponent < 0 {
		if len(number) < surelyInRange {
			return true
		}

		exponent = len(number)
	}

	f, err := strconv.ParseFloat(string(number), 64)

	return err == nil && (f != 0 || !bytes.ContainsAny(number[:exponent], "123456789"))
}

func (s *Shape) item() *Shape {
	if s.Item == nil {
		s.Item = &Shape{}
	}

	return s.Item
}

// field returns the position of a key, which it adds if need be, or -1 if there are too many.
func (s *Shape) field(key []byte, guess, depth int) int {
	if at := s.index.find(s.Keys, key, guess); at >= 0 {
		return at
	}

	if s.Crowded || len(s.Keys) == MaxColumns || depth > 0 && len(s.Keys) == maxFields {
		s.crowd()

		return -1
	}

	s.Keys, s.Fields = append(s.Keys, string(key)), append(s.Fields, &Shape{})

	return len(s.Keys) - 1
}

func (s *Shape) crowd() {
	s.Crowded, s.Keys, s.Fields, s.index = true, nil, nil, nil
}

// Merge takes in the records that another shape saw, as if they came next.
func (s *Shape) Merge(other *Shape) { s.merge(other, 0) }

func (s *Shape) merge(other *Shape, depth int) {
	s.Kinds |= other.Kinds
	s.Inexact, s.OutOfRange, s.Deep = s.Inexact || other.Inexact, s.OutOfRange || other.OutOfRange, s.Deep || other.Deep

	if other.Item != nil {
		s.item().merge(other.Item, depth+1)
	}

	if other.Crowded {
		s.crowd()
	}

	for i, key := range other.Keys {
		if at := s.field([]byte(key), i, depth); at >= 0 {
			s.Fields[at].merge(other.Fields[i], depth+1)
		}
	}
}

// keyIndex finds keys in a list that only grows.
type keyIndex map[string]int

// find returns the key's position, or -1. Records mostly list their keys in one order, so a guess saves the hashing.
func (x *keyIndex) find(keys []string, key []byte, guess int) int {
	if guess < len(keys) && keys[guess] == string(key) {
		return guess
	}

	if *x == nil {
		*x = keyIndex{}
	}

	for at := len(*x); at < len(keys); at++ {
		(*x)[keys[at]] = at
	}

	if at, found := (*x)[string(key)]; found {
		return at
	}

	return -1
}
