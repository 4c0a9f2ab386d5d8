// Package draw is the arithmetic of sampling: seeded lottery tickets, and quotas for strata.
package draw

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
)

// TicketBytes is the size of a [Ticket]. It is large enough for a ticket to stand for what it was made from.
const TicketBytes = 16

// Ticket is a number that looks random and is a function of a purpose, a seed and a name. Tickets compare as bytes.
type Ticket [TicketBytes]byte

// NewTicket returns the first bytes of the SHA-256 of "PURPOSE:SEED:NAME". A purpose has no colon in it.
//
// Users rely on a name's ticket staying the same in every release.
func NewTicket(purpose string, seed int64, name string) Ticket {
	var buffer [128]byte

	text := append(append(buffer[:0], purpose...), ':')
	text = append(append(strconv.AppendInt(text, seed, 10), ':'), name...)
	sum := sha256.Sum256(text)

	return Ticket(sum[:TicketBytes])
}

// Point returns the ticket's first 53 bits as a number that is at least 0 and less than 1.
func (t Ticket) Point() float64 {
	return float64(binary.BigEndian.Uint64(t[:])>>11) / (1 << 53)
}
