package pqread

import (
	"strings"
	"testing"
	"time"
)

func TestEveryJulianDayKeepsItsDate(t *testing.T) {
	year, month, day := 1582, time.October, 4
	for count := int64(firstGregorianDay - 1); year > -900; count-- {
		want := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
		if got := gregorianDay(count); got != want {
			t.Fatalf("%d-%d-%d: got day %d, want %d", year, month, day, got, want)
		}
		if day > 1 {
			day--
			continue
		}
		year, month, day = time.Date(year, month, 0, 0, 0, 0, 0, time.UTC).Date()
		if month == time.February && year%4 == 0 {
			day = 29
		}
	}
}

func TestTheKeysThatChooseACalendar(t *testing.T) {
	for _, c := range []struct {
		version, key string
		dates, int96 bool
	}{
		{"", "other", false, false}, {"", keyLegacyDates, true, true}, {"", keyLegacyInt96, false, true},
		{"2.4.8", "other", true, true}, {"3.0.3", "other", false, true}, {"3.1.0", "other", false, false}, {"10.0.0", "other", false, false},
		{"3.5.1", keyLegacyDates, true, false}, {"4.1.0", keyLegacyInt96, false, true},
	} {
		pairs := map[string]string{keySparkVersion: c.version, c.key: ""}
		got := takeCalendar(pairs)
		again := takeCalendar(pairs)
		if got.legacyDates != c.dates || got.legacyInt96 != c.int96 || again.legacyDates || again.legacyInt96 {
			t.Errorf("%+v: got %+v, and then %+v", c, got, again)
		}
	}
}

func TestLegacyTimesKeepTheirClock(t *testing.T) {
	for _, c := range []struct {
		zone         string
		stored, want int64
	}{
		{"America/Los_Angeles", -12243196799876544, -12244061221876544}, // the example in Spark's RebaseDateTime
		{"PST", -12243196799876544, -12244061221876544},
		{"", -62135769600000000, -62135596800000000},
		{"GMT-03:30", -12219292800000000, -12220156800000000}, // still 4 October there
		{"Nowhere", 1, 1},
	} {
		got, err := takeCalendar(map[string]string{keySparkZone: c.zone}).gregorianTime(c.stored, 1e6)
		if err != nil || got != c.want {
			t.Errorf("%+v: got %d, %v", c, got, err)
		}
	}
	_, err := takeCalendar(map[string]string{keySparkZone: "Nowhere"}).gregorianTime(-3e15, 1e6)
	if err == nil || !strings.Contains(err.Error(), `"Nowhere" is unknown`) {
		t.Errorf("got %v", err)
	}
}
