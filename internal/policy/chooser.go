package policy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/draw"
	"github.com/rowmill/rowmill/internal/ppo"
)

// ErrMisfit marks an observation that was made for another policy.
var ErrMisfit = errors.New("the policy does not fit these rows")

// Chooser applies a policy to the `obs` and `action_mask` of a batch, on one goroutine.
type Chooser struct {
	// Explore is the share of discrete choices that are made evenly among the allowed actions, whatever the policy says.
	Explore float64

	space      ppo.Space
	actor      *ppo.Actor
	obs, masks Column

	source *rand.PCG
	rng    *rand.Rand
}

// Chooser returns one for some rows, in which each of the two columns is absent or passes [IsList].
func (p *Policy) Chooser(rows arrow.RecordBatch) *Chooser {
	source := new(rand.PCG)

	return &Chooser{
		space: p.Space, actor: p.Actor(), obs: ColumnOf(rows, ObsColumn), masks: ColumnOf(rows, MaskColumn),
		source: source, rng: rand.New(source),
	}
}

// Choose samples an action for a row, with the luck that a ticket stands for. The chances do not depend on that.
func (c *Chooser) Choose(row int, luck draw.Ticket) (ppo.Choice, error) {
	obs, err := List[float32](c.obs, row)
	if err != nil {
		return ppo.Choice{}, err
	}

	if len(obs) != c.space.Obs {
		return ppo.Choice{}, fmt.Errorf("%w: `obs` has length %d, but it was trained on %d", ErrMisfit, len(obs), c.space.Obs)
	}

	mask, err := c.masks.Flags(row)
	if mask != nil && err == nil {
		err = c.space.CheckMask(mask)
	}

	if err != nil {
		return ppo.Choice{}, err
	}

	c.source.Seed(binary.BigEndian.Uint64(luck[:]), binary.BigEndian.Uint64(luck[draw.TicketBytes/2:]))

	choice, ok := c.actor.Act(obs, mask, c.rng)
	if !ok {
		return choice, errors.New("`obs` is so large that the network overflows")
	}

	if c.Explore > 0 {
		c.explore(&choice, mask)
	}

	return choice, nil
}

// explore turns a choice of the policy's into one of its mixture with the even choice.
func (c *Chooser) explore(choice *ppo.Choice, mask []bool) {
	var allowed []int

	for action := range choice.Probs {
		if mask == nil || mask[action] {
			allowed = append(allowed, action)
		}
	}

	for _, action := range allowed {
		choice.Probs[action] += c.Explore * (1/float64(len(allowed)) - choice.Probs[action])
	}

	if c.rng.Float64() < c.Explore {
		choice.Action[0] = float32(allowed[c.rng.IntN(len(allowed))])
	}

	choice.LogProb = math.Log(choice.Probs[int(choice.Action[0])])
}
