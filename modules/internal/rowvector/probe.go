package rowvector

import (
	"slices"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/vectors"
)

// probe is a row of the sample that is compared with all rows of its scope.
type probe struct {
	rank Rank
	code vectors.Code
}

// Probe is for a round between [Dealer.Deal] and [Fit.Learn], and deals with the key that the inbox is on. It passes
// the rows on, and adds to the sample each probe's partner: the first other row in the draw that is like it.
func Probe(in dag.Inbox, out dag.Outbox, threshold float64) {
	var (
		block  Block
		rows   Dealt
		probes []probe
	)

	for block.Fill(in) {
		rows.reset()

		for _, note := range block.Notes {
			if in.Key()[0] == toPart && note[0] == ofProbe {
				probes = append(probes, probe{ReadRank(note[1:]), slices.Clone(note[1+rankBytes:])})

				continue
			}

			if out.Send(in.Key(), note); len(probes) > 0 {
				rows.add(note)
			}
		}

		if len(rows.Codes) > 0 {
			probes = sendPartners(out, appendKey(nil, toSample, 0, in.Key()[scopeAt:]), probes, rows, threshold)
		}
	}
}

// sendPartners returns the probes that still have none. The others look no further, so a crowd costs little.
func sendPartners(out dag.Outbox, key []byte, probes []probe, rows Dealt, threshold float64) []probe {
	codes := make([]vectors.Code, len(probes))
	for i, p := range probes {
		codes[i] = p.code
	}

	vectors.NewSet(rows.Codes...).Find(codes, 0, vectors.LeastScore(threshold, codes[0].Len()), func(i, row int) {
		if p := &probes[i]; p.code != nil && p.rank != rows.Ranks[row] {
			out.Send(key, append(rows.Ranks[row].append(append(p.rank.append(nil), ofPartner)), rows.Codes[row]...))
			p.code = nil
		}
	})

	return slices.DeleteFunc(probes, func(p probe) bool { return p.code == nil })
}
