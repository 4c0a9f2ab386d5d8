package rowvector_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/vectors"
	"github.com/rowmill/rowmill/internal/vectors/vectortest"
	"github.com/rowmill/rowmill/modules/internal/rowvector"
)

// mail is the outbox of one round, and the inbox of the next.
type mail struct {
	byKey     map[string][][]byte
	notes     [][]byte
	key, note []byte
}

func newMail() *mail { return &mail{byKey: map[string][][]byte{}} }

func (m *mail) Send(key, note []byte) {
	m.byKey[string(key)] = append(m.byKey[string(key)], slices.Clone(note))
}

func (*mail) Tell(dag.Place, []byte) {}
func (m *mail) Key() []byte          { return m.key }
func (m *mail) Note() []byte         { return m.note }

func (m *mail) NextKey() bool {
	for key, notes := range m.byKey {
		m.key, m.notes = []byte(key), slices.SortedFunc(slices.Values(notes), bytes.Compare)
		delete(m.byKey, key)

		return true
	}

	return false
}

func (m *mail) NextNote() bool {
	if len(m.notes) == 0 {
		return false
	}

	m.note, m.notes = m.notes[0], m.notes[1:]

	return true
}

func TestAProbesPartnerIsTheFirstOfAllRowsThatIsLikeIt(t *testing.T) {
	const rows, sampled, probes = 9000, 400, 300

	random := rand.New(rand.NewPCG(1, 1))
	all := vectortest.Isotropic(random, 24).Take(rows)

	for range 400 {
		all[random.IntN(rows)] = vectortest.Turn(all[random.IntN(sampled)], all[random.IntN(rows)], 0.999)
	}

	dealt, probed := newMail(), newMail()
	dealer := rowvector.Dealer{
		Out: dealt, SampleSize: func(int) int { return sampled }, Probes: func(int) int { return probes },
	}

	for i, v := range all {
		dealer.Deal(nil, rowvector.Rank{Number: i, Of: rows}, v, nil)
	}

	for dealt.NextKey() {
		rowvector.Probe(dealt, probed, 0.95)
	}

	var got []vectors.Code

	err := rowvector.Fit(func(_ context.Context, _ int, _, partners []vectors.Code) ([]byte, error) {
		got = partners

		return nil, nil
	}).Learn(t.Context(), probed, newMail())
	if err != nil || len(got) != sampled {
		t.Fatalf("got %d partners and the error %v", len(got), err)
	}

	for i, partner := range got {
		var want vectors.Code

		for other := 0; i < probes && other < rows && want == nil; other++ {
			if other != i && vectortest.Cosine(all[i], all[other]) >= 0.95 {
				want = vectors.Encode(nil, all[other])
			}
		}

		if !bytes.Equal(partner, want) {
			t.Fatalf("row %d has the partner %x, want %x", i, partner, want)
		}
	}
}
