package ppo

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-faster/jx"
)

func appendAction(line []byte, action []float32, continuous bool) []byte {
	line = append(line, `{"action": `...)
	if !continuous {
		return append(strconv.AppendInt(line, int64(action[0]), 10), "}\n"...)
	}

	separator := byte('[')
	for _, value := range action {
		line, separator = strconv.AppendFloat(append(line, separator), float64(value), 'g', -1, 32), ','
	}

	return append(line, "]}\n"...)
}

// field is a key of an answer, and what its value must be.
type field struct {
	name, wanted string
	read         func(p *parser, d *jx.Decoder) error
}

func fields() [6]field {
	const numbers, boolean = "a list of finite numbers", "true or false"

	return [...]field{
		{"obs", numbers + ", or those packed as base64", (*parser).readObs},
		{"action_mask", "a list of true and false", func(p *parser, d *jx.Decoder) error {
			return list(d, &p.Mask, (*jx.Decoder).Bool)
		}},
		{"reward", "a finite number", func(p *parser, d *jx.Decoder) error { return one(d, &p.Reward, number[float64]) }},
		{"costs", numbers, func(p *parser, d *jx.Decoder) error { return list(d, &p.Costs, number[float64]) }},
		{"terminated", boolean, func(p *parser, d *jx.Decoder) error { return one(d, &p.Terminated, (*jx.Decoder).Bool) }},
		{"truncated", boolean, func(p *parser, d *jx.Decoder) error { return one(d, &p.Truncated, (*jx.Decoder).Bool) }},
	}
}

// parser reads and checks an environment's answers. The first one settles the length of an observation.
type parser struct {
	Outcome

	space   Space
	costs   int
	decoder jx.Decoder

	// packed says that the latest observation was.
	packed bool
	packer packer
}

// errAsks says that a line is no answer, but a request of the program's own.
var errAsks = errors.New("it has `ask`, but there is no model to ask")

func (p *parser) readObs(d *jx.Decoder) error {
	if p.packed = d.Next() == jx.String; p.packed {
		return p.packer.read(d, &p.Obs)
	}

	return list(d, &p.Obs, number[float32])
}

func (p *parser) parse(line []byte, resets bool) (Outcome, error) {
	var (
		known = fields()
		seen  [len(known)]bool
		wrong error
	)

	p.Outcome = Outcome{Obs: p.Obs[:0], Costs: p.Costs[:0]}
	p.decoder.ResetBytes(line)

	err := p.decoder.ObjBytes(func(d *jx.Decoder, key []byte) error {
		if string(key) == "ask" {
			wrong = errAsks

			return wrong
		}

		at := slices.IndexFunc(known[:], func(f field) bool { return f.name == string(key) })
		if at < 0 || d.Next() == jx.Null {
			return d.Skip()
		}

		if seen[at] = true; known[at].read(p, d) != nil {
			wrong = fmt.Errorf("`%s` must be %s", known[at].name, known[at].wanted)
		}

		return wrong
	})

	if wrong != nil {
		return Outcome{}, wrong
	} else if err != nil || p.decoder.Next() != jx.Invalid {
		return Outcome{}, errors.New("it is not one JSON object; anything else belongs on standard error")
	}

	for at, f := range known {
		optional := f.name == "action_mask" || f.name == "costs" && p.costs == 0 || resets && f.name != "obs"
		if !seen[at] && !optional {
			return Outcome{}, fmt.Errorf("`%s` is missing", f.name)
		}
	}

	return p.Outcome, p.check(resets)
}

func (p *parser) check(resets bool) error {
	if p.space.Obs == 0 {
		p.space.Obs = len(p.Obs)
	}

	switch acts := resets || !p.Terminated && !p.Truncated; {
	case len(p.Obs) == 0:
		return errors.New("`obs` is empty")
	case len(p.Obs) != p.space.Obs:
		return fmt.Errorf("`obs` has length %d, but the first had %d", len(p.Obs), p.space.Obs)
	case !resets && len(p.Costs) != p.costs:
		return fmt.Errorf("`costs` has length %d, but the thresholds have %d", len(p.Costs), p.costs)
	case acts && p.Mask != nil:
		return p.space.CheckMask(p.Mask)
	default:
		return nil
	}
}

// CheckMask returns an error unless a policy can act under the mask.
func (s Space) CheckMask(mask []bool) error {
	switch {
	case s.Continuous:
		return errors.New("`action_mask` is only for discrete actions")
	case len(mask) != s.Actions:
		return fmt.Errorf("`action_mask` has length %d, but there are %d actions", len(mask), s.Actions)
	case !slices.Contains(mask, true):
		return errors.New("`action_mask` allows no action")
	default:
		return nil
	}
}

func one[T any](d *jx.Decoder, into *T, read func(*jx.Decoder) (T, error)) (err error) {
	*into, err = read(d)

	return err
}

func list[T any](d *jx.Decoder, into *[]T, read func(*jx.Decoder) (T, error)) error {
	if *into = (*into)[:0]; *into == nil {
		*into = []T{}
	}

	return d.Arr(func(d *jx.Decoder) error {
		value, err := read(d)
		*into = append(*into, value)

		return err
	})
}

// number reads one that is finite as a float32.
func number[T float32 | float64](d *jx.Decoder) (T, error) {
	value, err := d.Float64()
	if err == nil && !finite(float64(float32(value))) {
		err = strconv.ErrRange
	}

	return T(value), err
}
