package specs_test

import (
	"testing"
	"time"

	"github.com/rowmill/rowmill/specs"
)

func TestDurationsAreReadAndWritten(t *testing.T) {
	for text, want := range map[string]struct {
		length  time.Duration
		written string
	}{
		"90s":   {90 * time.Second, "90s"},
		"120m":  {2 * time.Hour, "2h"},
		"1d12h": {36 * time.Hour, "36h"},
		"2w":    {336 * time.Hour, "14d"},
		"0s":    {0, "0d"},
	} {
		got, err := specs.ParseDuration(text)
		if err != nil || time.Duration(got) != want.length || got.String() != want.written {
			t.Errorf("%s is %v, written %s, with error %v; want %v", text, time.Duration(got), got, err, want)
		}
	}

	for _, text := range []string{"", "7", "d", "-1d", "1.5d", "7 d", "1mo", "1M", "1y", "99999w", "15000w15000w"} {
		if got, err := specs.ParseDuration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
