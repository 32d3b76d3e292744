// Package stamp reads the time in a stamp: the free text, often a table's
// comment, that says when a source last changed.
package stamp

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone database
)

// Time is the time in a stamp.
type Time struct {
	// Instant is 02:00 in New York if the stamp gives only a date.
	Instant  time.Time
	HasClock bool
}

// newYork is the zone of WRDS, and of any stamp that names none.
var newYork = sync.OnceValue(func() *time.Location {
	zone, _ := time.LoadLocation("America/New_York") // it is embedded
	return zone
})

const timePattern = `(?:(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)|(?P<month>\d\d?)/(?P<day>\d\d?)/(?P<year>\d{4})|(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d))` +
	`(?:(?:(?:T|\s+)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?|T(?P<hour>\d\d)(?:(?P<minute>\d\d)(?P<second>\d\d)?)?)` +
	`(?:[.,](?P<fraction>\d+))?(?:\s*(?P<half>[AP])M)?` +
	`(?:\s?(?P<utc>Z|UTC|GMT))?(?:\s?(?P<sign>[+-])(?P<zoneHour>\d\d)(?::?(?P<zoneMinute>\d\d))?)?)?`

var (
	announced = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:updated|last[\s_-]*modified)\s*:?\s*` + timePattern + `\b`)
	})
	// Among other words, a time that nothing announces may be any date, such as a sample's first.
	alone = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^\s*` + timePattern + `(?:\sE[SD]T)?\s*$`) })
)

// Parse returns the last readable time that follows "updated" or "last modified"
// in text, or the time that is all of text. Without one, text is no stamp.
func Parse(text string) (Time, bool) {
	if t, ok := lastTime(announced(), text); ok {
		return t, true
	}
	return lastTime(alone(), text)
}

func lastTime(pattern *regexp.Regexp, text string) (Time, bool) {
	for _, match := range slices.Backward(pattern.FindAllStringSubmatch(text, -1)) {
		found := parts{}
		for i, name := range pattern.SubexpNames() {
			found[name] += match[i]
		}
		if t, ok := found.time(); ok {
			return t, true
		}
	}
	return Time{}, false
}

// parts holds what the pattern's groups matched, by name.
type parts map[string]string

func (p parts) number(name string) int {
	n, _ := strconv.Atoi(p[name]) // digits, or nothing for 0
	return n
}

func (p parts) time() (Time, bool) {
	year, month, day := p.number("year"), time.Month(p.number("month")), p.number("day")
	hour, minute, second := p.number("hour"), p.number("minute"), p.number("second")
	nanosecond, _ := strconv.Atoi((p["fraction"] + "000000000")[:9])
	switch {
	case p["hour"] == "":
		hour = 2
	case hour <= 12 && strings.EqualFold(p["half"], "A"):
		hour %= 12
	case hour <= 12 && strings.EqualFold(p["half"], "P"):
		hour = hour%12 + 12
	}
	wall := time.Date(year, month, day, hour, minute, second, nanosecond, time.UTC)
	if wall.Month() != month || wall.Day() != day || minute > 59 || second > 59 || p.number("zoneHour") > 23 || p.number("zoneMinute") > 59 {
		return Time{}, false
	}
	offset := p.number("zoneHour")*3600 + p.number("zoneMinute")*60
	switch {
	case p["sign"] == "-":
		offset = -offset
	case p["sign"] == "" && p["utc"] == "":
		// An hour that the clocks skip or repeat takes the offset from before the
		// change, as in db2pq, whose archive names depend on it.
		_, offset = time.Date(year, month, day, hour, minute, second, 0, newYork()).Zone()
	}
	instant := wall.Add(-time.Duration(offset) * time.Second)
	return Time{instant, p["hour"] != ""}, instant.Year() >= 1 && instant.Year() <= 9999
}

// Compare returns -1, 0 or 1 as t is before, the same as or after other. Unless
// both have a time of day, it compares their dates in New York.
func (t Time) Compare(other Time) int {
	if t.HasClock && other.HasClock {
		return t.Instant.Compare(other.Instant)
	}
	return strings.Compare(t.date(), other.date())
}

func (t Time) date() string { return t.Instant.In(newYork()).Format(time.DateOnly) }

// String returns the date, and the time of day in New York if there is one.
func (t Time) String() string {
	if !t.HasClock {
		return t.date()
	}
	return t.Instant.In(newYork()).Format(time.DateTime + " MST")
}
