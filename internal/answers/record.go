package answers

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
)

// Where the fields of a record's header start. Its body is the hashes of its rows, and then the sealed value.
const (
	atTime      = 16
	atRowCount  = 24
	atBodyBytes = 28
	atBodySum   = 32
	atHeaderSum = 36
	headerBytes = 40

	rowHashBytes = 8
	maxBodyBytes = 1 << 30
)

// order makes numbers sort as their bytes do.
var order = binary.BigEndian

func checksum(p []byte) uint32 { return crc32.Checksum(p, crc32.MakeTable(crc32.Castagnoli)) }

// label is what an answer is filed under.
type label [atTime]byte

// secret is what an answer is sealed under.
type secret [32]byte

// derive returns two things of which neither gives away the other, or the key.
func (k Key) derive() (label, secret) {
	sum := sha512.Sum512(append([]byte("rowmill answer\x00"), k[:]...))

	return label(sum[:]), secret(sum[32:])
}

func (s secret) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(s[:])
	if err != nil {
		return nil, err
	}

	return cipher.NewGCMWithRandomNonce(block)
}

func hashRow(id string) uint64 {
	sum := sha256.Sum256([]byte("rowmill row\x00" + id))

	return order.Uint64(sum[:])
}

// record is an entry as it is stored. It has checksums of its own, so damage costs only the records that it touches.
type record []byte

// seal makes the record of an entry that was stored at a time, in nanoseconds since 1970.
func seal(entry Entry, at int64) (record, error) {
	filed, key := entry.Key.derive()

	aead, err := key.cipher()
	if err != nil {
		return nil, err
	}

	body := len(entry.Rows)*rowHashBytes + len(entry.Value) + aead.Overhead()
	if body > maxBodyBytes {
		return nil, fmt.Errorf("an answer of %d bytes is too large", len(entry.Value))
	}

	r := make(record, headerBytes, headerBytes+body)
	for _, id := range entry.Rows {
		r = order.AppendUint64(r, hashRow(id))
	}

	r = aead.Seal(r, nil, entry.Value, nil)

	copy(r, filed[:])
	order.PutUint64(r[atTime:], uint64(at))
	order.PutUint32(r[atRowCount:], uint32(len(entry.Rows)))
	order.PutUint32(r[atBodyBytes:], uint32(body))
	order.PutUint32(r[atBodySum:], checksum(r[headerBytes:]))
	order.PutUint32(r[atHeaderSum:], checksum(r[:atHeaderSum]))

	return r, nil
}

// measure returns the length of the record that starts with a header, or 0 if that is no sound header.
func measure(header []byte) int {
	rows, body := int64(order.Uint32(header[atRowCount:])), int64(order.Uint32(header[atBodyBytes:]))

	if body > maxBodyBytes || rows*rowHashBytes > body ||
		order.Uint32(header[atHeaderSum:]) != checksum(header[:atHeaderSum]) {
		return 0
	}

	return headerBytes + int(body)
}

func (r record) intact() bool { return order.Uint32(r[atBodySum:]) == checksum(r[headerBytes:]) }
func (r record) label() label { return label(r) }
func (r record) time() int64  { return int64(order.Uint64(r[atTime:])) }

func (r record) rowHashes() []byte {
	return r[headerBytes:][:order.Uint32(r[atRowCount:])*rowHashBytes]
}

func (r record) quotesAny(rows map[uint64]bool) bool {
	for hash := range slices.Chunk(r.rowHashes(), rowHashBytes) {
		if rows[order.Uint64(hash)] {
			return true
		}
	}

	return false
}

func (r record) unseal(key secret) ([]byte, error) {
	aead, err := key.cipher()
	if err != nil {
		return nil, err
	}

	return aead.Open(nil, nil, r[headerBytes+len(r.rowHashes()):], nil)
}

// compare orders records by label, and those of one label so that the one that counts comes first.
func compare(a, b record) int {
	if c := cmp.Compare(order.Uint64(a), order.Uint64(b)); c != 0 {
		return c
	}

	return bytes.Compare(a, b)
}
