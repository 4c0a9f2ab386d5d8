package specs

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

// Size is a number of bytes, written with a unit: 256MiB, 1.5GB. Zero means that the option is absent.
type Size int64

const sizeWords = "size such as 256MiB"

// ParseSize reads a size as a spec or a flag gives it.
func ParseSize(text string) (Size, error) {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return 0, fmt.Errorf("%s is not a %s", quoteBriefly(text), sizeWords)
	}

	return Size(bytes), nil
}

// String returns the size exactly, in the largest binary unit that allows that.
func (s Size) String() string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for s != 0 && s%1024 == 0 && len(units) > 1 {
		s, units = s/1024, units[1:]
	}

	return fmt.Sprint(int64(s), units[0])
}
