package dedup

import (
	"encoding/binary"
	"sync"

	"github.com/rowmill/rowmill/dag"
)

// Each row has some twenty band keys, and sorting a note for each would take longer than all else for short rows. So
// they travel in bulk, to a bin that their top bits choose, and meet there in a hash table. With this many bins, that
// takes 16 MiB for 20 million rows.
const (
	binBits = 10
	bins    = 1 << binBits
)

// binner gathers the band keys of one batch, as a note for each bin. A note starts with the place of the batch, so
// that a bin gets its rows in order. Then come band keys, each with how far its row is from that place.
type binner struct {
	first dag.Place
	notes [bins][]byte
}

// binners lends out empty binners, whose buffers have grown already.
type binners struct{ idle sync.Pool }

func (p *binners) get(first dag.Place) *binner {
	b, ok := p.idle.Get().(*binner)
	if !ok {
		b = &binner{}
	}

	b.first = first

	return b
}

// send sends a binner's notes, and takes it back.
func (p *binners) send(b *binner, out dag.Outbox) {
	key := make([]byte, 2)

	for bin, note := range b.notes[:] {
		if len(note) > 0 {
			binary.BigEndian.PutUint16(key, uint16(bin))
			out.Send(key, note)
			b.notes[bin] = note[:0]
		}
	}

	p.idle.Put(b)
}

func (b *binner) add(row dag.Place, bands []uint64) {
	for _, band := range bands {
		note := &b.notes[band>>(64-binBits)]
		if len(*note) == 0 {
			*note = b.first.Append(*note)
		}

		*note = binary.AppendUvarint(binary.LittleEndian.AppendUint64(*note, band), uint64(row-b.first))
	}
}

// bandKey is one band key of a row.
type bandKey struct {
	band uint64
	row  dag.Place
}

// readBands returns the band keys in a note, in row order. It writes over a buffer, which may be nil.
func readBands(buffer []bandKey, note []byte) []bandKey {
	keys, first := buffer[:0], dag.ReadPlace(note)

	for rest := note[dag.PlaceBytes:]; len(rest) > 0; {
		distance, size := binary.Uvarint(rest[8:])
		keys, rest = append(keys, bandKey{binary.LittleEndian.Uint64(rest), first + dag.Place(distance)}), rest[8+size:]
	}

	return keys
}

// firstRows holds the first row of each band key. As those are hashes already, it is several times as fast as a map.
type firstRows struct {
	slots []firstRow // a power of two, and at most half full
	used  int

	// touched keeps the compiler from leaving out the loads of prepare.
	touched dag.Place
}

type firstRow struct {
	band uint64

	// after is the row's place plus one, and zero in a free slot.
	after dag.Place
}

func (f *firstRows) reset() {
	clear(f.slots)
	f.used = 0
}

// prepare makes room for some keys, and loads their slots. The processor can wait for many such loads at once, but only
// for one claim.
func (f *firstRows) prepare(keys []bandKey) {
	for 2*(f.used+len(keys)) > len(f.slots) {
		f.grow()
	}

	sum := f.touched
	for _, key := range keys {
		sum += f.slots[key.band&uint64(len(f.slots)-1)].after
	}

	f.touched = sum
}

// claim returns the first row of a prepared key, and reports whether there was one before this.
func (f *firstRows) claim(band uint64, row dag.Place) (first dag.Place, taken bool) {
	slot := f.slotOf(band)
	if slot.after != 0 {
		return slot.after - 1, true
	}

	*slot, f.used = firstRow{band: band, after: row + 1}, f.used+1

	return row, false
}

func (f *firstRows) slotOf(band uint64) *firstRow {
	for at := band; ; at++ {
		if slot := &f.slots[at&uint64(len(f.slots)-1)]; slot.after == 0 || slot.band == band {
			return slot
		}
	}
}

func (f *firstRows) grow() {
	old := f.slots
	f.slots = make([]firstRow, max(2*len(old), 16))

	for _, slot := range old {
		if slot.after != 0 {
			*f.slotOf(slot.band) = slot
		}
	}
}
