package ppo

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"

	"github.com/go-faster/jx"
)

// A packed list is a JSON string: the base64 of little-endian float32s. Python takes longer to print and parse a long
// list of numbers than a policy takes to learn from it.

// packer keeps its memory from one list to the next.
type packer struct {
	bytes []byte
}

func (p *packer) appendAction(line []byte, action []float32) []byte {
	p.bytes = p.bytes[:0]
	for _, value := range action {
		p.bytes = binary.LittleEndian.AppendUint32(p.bytes, math.Float32bits(value))
	}

	return append(base64.StdEncoding.AppendEncode(append(line, `{"action": "`...), p.bytes), "\"}\n"...)
}

// read takes only finite numbers.
func (p *packer) read(d *jx.Decoder, into *[]float32) (err error) {
	if p.bytes, err = d.Base64Append(p.bytes[:0]); err != nil {
		return err
	} else if len(p.bytes)%floatBytes != 0 {
		return errors.New("bytes are left over")
	}

	*into = sized(*into, len(p.bytes)/floatBytes)
	for i := range *into {
		(*into)[i] = math.Float32frombits(binary.LittleEndian.Uint32(p.bytes[floatBytes*i:]))
	}

	if !finite(squares(*into)) {
		return errors.New("a number is not finite")
	}

	return nil
}
