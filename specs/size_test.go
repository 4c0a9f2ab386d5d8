package specs_test

import (
	"testing"

	"github.com/rowmill/rowmill/specs"
)

func TestSizesAreReadAndWrittenExactly(t *testing.T) {
	for text, want := range map[string]string{
		"256MiB": "256MiB", "1.5 gib": "1536MiB", "2MB": "2000000B", "4096": "4KiB", "2048TiB": "2048TiB",
		"": "", "0": "", "-1MB": "", "lots": "", "12 rows": "", "9EiB": "",
	} {
		size, err := specs.ParseSize(text)
		if (err != nil) != (want == "") || err == nil && size.String() != want {
			t.Errorf("%q: got %v, %v; want %q", text, size, err, want)
		}
	}
}
