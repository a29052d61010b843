package cli

import (
	"testing"
	"time"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2030, 3, 10, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m": "2030-03-10 10:30:00", "7d": "2030-03-03 12:00:00", "1d12h": "2030-03-09 00:00:00",
		"2030-01-31": "2030-01-31 00:00:00", "2030-01-31 08:05": "2030-01-31 08:05:00", "2030-01-31T08:05:09Z": "2030-01-31 09:05:09",
		"": "", "7": "", "-1h": "", "1d-1h": "", "2030-02-30": "", "yesterday": "", "9999999d": "",
	} {
		got := ""
		if at, err := parseSince(text, now); err == nil {
			got = at.In(now.Location()).Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
