package stamp

import (
	"testing"
	"time"
)

var readable = map[string]string{
	"Daily Stock - Securities (Updated 2025-02-08)":               "2025-02-08T07:00:00Z date",
	"Factors (Source: Ken French Website) (Updated 2024-07-01)\n": "2024-07-01T06:00:00Z date",
	"updated: 2026-01-07":                                  "2026-01-07T07:00:00Z date",
	"Updated 2026-01-07, 12 tables":                        "2026-01-07T07:00:00Z date",
	"(Updated 2020-01-01) then again (Updated 2021-01-01)": "2021-01-01T07:00:00Z date",
	"Updated 2020-01-01 (Updated 2021-13-01)":              "2020-01-01T07:00:00Z date",
	"Last modified: 11/26/2025 01:40:41":                   "2025-11-26T06:40:41Z",
	"LAST MODIFIED:\t1/7/2026 1:40:41 PM":                  "2026-01-07T18:40:41Z",
	"Last modified: 01/07/2026 12:05:00 AM":                "2026-01-07T05:05:00Z",
	"Last modified: 2026-01-07T10:00:00Z":                  "2026-01-07T10:00:00Z",
	"Updated 2026-01-07T10:00":                             "2026-01-07T15:00:00Z",
	"Updated 2026-01-07 10:00:00.123456+05:30":             "2026-01-07T04:30:00.123456Z",
	"Updated 2026-01-07 10:00:00-08":                       "2026-01-07T18:00:00Z",
	"Updated 2026-01-07 10:00:00 UTC":                      "2026-01-07T10:00:00Z",
	"Updated 20260107T100000Z":                             "2026-01-07T10:00:00Z",
	"Updated 2026-01-07T10Z":                               "2026-01-07T10:00:00Z",
	"Updated 2026-01-07 10:00:00 -0800":                    "2026-01-07T18:00:00Z",
	// A time alone.
	"2027-01-02 11:56:46+00":  "2027-01-02T11:56:46Z",
	" 2026-01-07\n":           "2026-01-07T07:00:00Z date",
	"01/07/2026 13:40:41":     "2026-01-07T18:40:41Z",
	"2026-01-07 10:00:00 EST": "2026-01-07T15:00:00Z",
	"20260107T100000Z":        "2026-01-07T10:00:00Z",
	// Hours that New York skips and repeats, as Python's zoneinfo reads them.
	"(Updated 2026-03-08)":               "2026-03-08T07:00:00Z date",
	"(Updated 2025-11-02)":               "2025-11-02T07:00:00Z date",
	"Last modified: 11/02/2025 01:30:00": "2025-11-02T05:30:00Z",
}

func TestParse(t *testing.T) {
	for text, want := range readable {
		parsed, ok := Parse(text)
		got := parsed.Instant.Format(time.RFC3339Nano)
		if !parsed.HasClock {
			got += " date"
		}
		if !ok || got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, ok, want)
		}
	}
}

func TestTextWithoutATimeIsNoStamp(t *testing.T) {
	for _, text := range []string{
		"", "Daily Stock", "Sample from 2026-01-07", "2026-01-07 onward", "2026-02-30", "Updated daily", "Updated 2026-02-30", "Updated 2026-01-071", "unupdated 2026-01-07",
		"Last modified: 26/11/2025 01:40:41", "Updated 2026-01-07 25:00", "Updated 2026-01-07T10:61:00Z", "Updated 0000-01-01",
		"Updated 9999-12-31 23:00",
	} {
		if parsed, ok := Parse(text); ok {
			t.Errorf("%q: got %v", text, parsed)
		}
	}
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{
		{"Updated 2026-01-08", "Updated 2026-01-07", 1},
		{"Updated 2026-01-07", "Last modified: 01/07/2026 01:40:41", 0},
		{"Updated 2026-01-07", "Last modified: 01/07/2026 23:59:59", 0},
		{"Last modified: 01/07/2026 01:40:42", "Last modified: 01/07/2026 01:40:41", 1},
		{"Updated 2026-01-07T06:40:41Z", "Last modified: 01/07/2026 01:40:41", 0},
		{"Updated 2026-01-08T01:00:00Z", "Updated 2026-01-07", 0},
	} {
		a, _ := Parse(c.a)
		b, _ := Parse(c.b)
		if a.Compare(b) != c.want || b.Compare(a) != -c.want {
			t.Errorf("%q against %q: got %d, want %d", c.a, c.b, a.Compare(b), c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range readable {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, ok := Parse(text)
		if !ok {
			return
		}
		again, ok := Parse("Updated " + parsed.Instant.Format(time.RFC3339Nano))
		if !ok || !again.Instant.Equal(parsed.Instant) || again.Compare(parsed) != 0 {
			t.Errorf("%q gives %v, which reads back as %v", text, parsed.Instant, again.Instant)
		}
	})
}
