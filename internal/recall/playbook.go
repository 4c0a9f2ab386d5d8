package recall

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/asset"
	"github.com/rowmill/rowmill/internal/words"
)

const (
	mostPlaybooks = 3

	// leastDescribed is how much a task must have in common with an asset's name and description, for that alone to
	// make them fit: the geometric mean of the shares of each that the other has.
	leastDescribed = 0.4
)

// playbooks holds the adopted assets of one tenant.
type playbooks struct {
	// all are numbered like the texts of described, which are their names and descriptions.
	all       []Playbook
	described searcher

	// minedFrom lists, for the number of a group of cases, the assets that one of those cases is behind.
	minedFrom map[uint32][]uint32
}

// With returns an index of the same cases, which offers these assets as playbooks and no others. They must be adopted.
// It passes once over the ids of the cases, so call it when the assets change, and not for each query.
func (x *Index) With(adopted []asset.Asset) *Index {
	byTenant := map[string][]asset.Asset{}
	for _, a := range adopted {
		byTenant[a.Tenant] = append(byTenant[a.Tenant], a)
	}

	with := &Index{shelves: x.shelves, cases: x.cases, playbooks: map[string]*playbooks{}}

	for tenant, assets := range byTenant {
		slices.SortStableFunc(assets, func(x, y asset.Asset) int { return strings.Compare(x.ID, y.ID) })
		with.playbooks[tenant] = newPlaybooks(assets, x.shelves[tenant])
	}

	return with
}

// newPlaybooks takes a nil shelf for a tenant without cases.
func newPlaybooks(assets []asset.Asset, cases *shelf) *playbooks {
	p, splitter := &playbooks{}, words.NewSplitter()
	texts, behind := make([][]entry, len(assets)), map[string][]uint32{}

	for number, a := range assets {
		terms, _ := termsOf(splitter, a.Name+" "+a.Description, Fingerprint{})
		texts[number] = p.described.enter(terms)
		p.all = append(p.all, Playbook{
			AssetID: a.ID, Kind: string(a.Kind), Name: a.Name, Content: a.Content, ContentSHA256: a.SHA256(),
		})

		for _, id := range a.Trajectories {
			behind[id] = append(behind[id], uint32(number))
		}
	}

	if p.described.finish(texts); cases != nil {
		p.minedFrom = cases.assetsByGroup(behind)
	}

	return p
}

func (s *shelf) assetsByGroup(byTrajectory map[string][]uint32) map[uint32][]uint32 {
	byGroup := map[uint32][]uint32{}

	for number, g := range s.groups {
		var assets []uint32
		for i := range g.records {
			assets = append(assets, byTrajectory[g.records[i].id]...)
		}

		if slices.Sort(assets); assets != nil {
			byGroup[uint32(number)] = slices.Clone(slices.Compact(assets))
		}
	}

	return byGroup
}

// match returns the assets that were mined from like cases, or that describe the task. P may be nil.
func (p *playbooks) match(terms []term, length int, alike []hit) []Playbook {
	matched := []Playbook{}
	if p == nil {
		return matched
	}

	scores, query := map[uint32]float64{}, p.described.probe(terms, length)
	numbers, _ := p.described.candidates(&query)

	for _, number := range numbers {
		o := p.described.compare(&query, number)
		if score := math.Sqrt(o.ofQuery() * o.ofText()); score >= leastDescribed {
			scores[number] = score
		}
	}

	for _, h := range alike {
		for _, number := range p.minedFrom[h.number] {
			scores[number] = max(scores[number], h.score)
		}
	}

	for number, score := range scores {
		matched = append(matched, p.all[number])
		matched[len(matched)-1].Score = rounded(min(1, score))
	}

	slices.SortFunc(matched, func(x, y Playbook) int {
		return cmp.Or(cmp.Compare(y.Score, x.Score), strings.Compare(x.AssetID, y.AssetID),
			strings.Compare(x.ContentSHA256, y.ContentSHA256))
	})

	return matched[:min(len(matched), mostPlaybooks)]
}
