package vectors

import "encoding/binary"

// scorePortable writes a query's score with each code of some panels.
//
// It works on two codes with each multiplication, one in each half of 64 bits. To be parted by a mask, their numbers
// are raised by 2¹⁵, and what that adds to the sums is taken off at the start.
func scorePortable(scores []int32, query Code, panels []byte) {
	var raised int64
	for i := range query.Len() {
		raised += int64(query.at(i)) << 15
	}

	start, panelBytes := -(raised + raised<<32), panelCodes*len(query)

	for ; len(panels) > 0; panels, scores = panels[panelBytes:], scores[panelCodes:] {
		for half := range 2 {
			for i, sum := range scoreEight(start, query, panels[half*stepBytes/2:]) {
				low := int32(sum)
				scores[8*half+2*i], scores[8*half+2*i+1] = low, int32((sum-int64(low))>>32)
			}
		}
	}
}

// scoreEight covers half a panel, whose sums fit the registers.
func scoreEight(start int64, query Code, lanes []byte) [4]int64 {
	s0, s1, s2, s3 := start, start, start, start

	for at := 0; len(query) >= pairBytes; query, at = query[pairBytes:], at+stepBytes {
		a, b, step := int64(query.at(0)), int64(query.at(1)), (*[stepBytes / 2]byte)(lanes[at:])

		s0 += scorePairs(a, b, step[0:])
		s1 += scorePairs(a, b, step[8:])
		s2 += scorePairs(a, b, step[16:])
		s3 += scorePairs(a, b, step[24:])
	}

	return [4]int64{s0, s1, s2, s3}
}

func scorePairs(a, b int64, pairs []byte) int64 {
	const signs, firsts = 0x8000_8000_8000_8000, 0x0000_ffff_0000_ffff

	numbers := binary.LittleEndian.Uint64(pairs) ^ signs

	return a*int64(numbers&firsts) + b*int64(numbers>>16&firsts)
}

// nearPortable returns a bit for each panel, which is set if the squared distance of any of its codes from the query is
// within a limit.
func nearPortable(limit int64, query Code, panels []byte) (near uint32) {
	for panel, panelBytes := 0, panelCodes*len(query); len(panels) > 0; panel, panels = panel+1, panels[panelBytes:] {
		for lane := range panelCodes {
			if within(limit, query, panels[lane*pairBytes:]) {
				near |= 1 << panel

				break
			}
		}
	}

	return near
}

// within gives up as soon as the distance so far is too large.
func within(left int64, query Code, lane []byte) bool {
	for at := 0; len(query) >= pairBytes && left >= 0; query, at = query[pairBytes:], at+stepBytes {
		pair := Code(lane[at : at+pairBytes])
		a, b := int64(query.at(0))-int64(pair.at(0)), int64(query.at(1))-int64(pair.at(1))
		left -= a*a + b*b
	}

	return left >= 0
}
