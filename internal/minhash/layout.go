package minhash

// Layout cuts a signature into Bands bands of Rows lanes each.
type Layout struct {
	Bands, Rows int
}

// Lanes returns the length of a signature.
func (l Layout) Lanes() int { return l.Bands * l.Rows }

const (
	// maxMiss is the chance that two texts exactly at the threshold share no band. It is a fifth of the 1% that is
	// promised, so that the promise holds for a few hundred pairs and not only on average.
	maxMiss = 0.002

	// usualLanes is what a layout may use, unless its bands would then be narrower than minRows. Narrower ones let
	// texts collide that have only a phrase or two in common.
	usualLanes = 128
	minRows    = 3
)

// LayoutFor returns the layout for a threshold from 0.5 to 1: the widest bands, and then the fewest, that miss at
// most one in 500 pairs at the threshold.
func LayoutFor(threshold float64) Layout {
	for rows := usualLanes; ; rows-- {
		layout := Layout{Bands: bandsFor(threshold, rows), Rows: rows}
		if layout.Lanes() <= usualLanes || rows == minRows {
			return layout
		}
	}
}

// bandsFor gives up past usualLanes. It multiplies where it could call math.Pow, whose last bit differs between
// processors; the conversion keeps the compiler from fusing the last product with the subtraction.
func bandsFor(threshold float64, rows int) int {
	agree := 1.0
	for range rows {
		agree = float64(agree * threshold)
	}

	bands := 0
	for miss := 1.0; miss > maxMiss && bands <= usualLanes; miss *= 1 - agree {
		bands++
	}

	return bands
}
