package pqtable

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// period is a frequency of pandas. Its period number n starts n*length+offset units after 1970 began.
type period struct {
	unit           periodUnit
	length, offset int64
}

type periodUnit int

const (
	months periodUnit = iota + 1
	days
	weekdays
	microseconds
	nanoseconds
)

// periods has pandas's names, with those that it used before version 2.2.
var periods = map[string]period{
	"Y": {months, 12, 0}, "A": {months, 12, 0}, "YE": {months, 12, 0}, "Q": {months, 3, 0}, "QE": {months, 3, 0}, "M": {months, 1, 0}, "ME": {months, 1, 0},
	"W": {days, 7, -10}, "D": {days, 1, 0}, "B": {weekdays, 1, 0},
	"h": {microseconds, 3600e6, 0}, "H": {microseconds, 3600e6, 0}, "min": {microseconds, 60e6, 0}, "T": {microseconds, 60e6, 0},
	"s": {microseconds, 1e6, 0}, "S": {microseconds, 1e6, 0}, "ms": {microseconds, 1e3, 0}, "L": {microseconds, 1e3, 0},
	"us": {microseconds, 1, 0}, "U": {microseconds, 1, 0}, "ns": {nanoseconds, 1, 0}, "N": {nanoseconds, 1, 0},
}

var (
	lastMonths = strings.Fields("JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC")
	lastDays   = strings.Fields("SUN MON TUE WED THU FRI SAT")
)

// parsePeriod reads a frequency such as M, 2W-FRI, or Q-JUN for the quarters of
// a fiscal year that ends in June. A multiple does not change how periods are numbered.
func parsePeriod(frequency string) (period, error) {
	name, end, hasEnd := strings.Cut(strings.TrimLeft(frequency, "0123456789"), "-")
	p, isKnown := periods[name]
	switch month, day := slices.Index(lastMonths, end), slices.Index(lastDays, end); {
	case p.unit == months && p.length > 1 && month >= 0:
		p.offset = int64(month) - 11
	case name == "W" && day >= 0:
		p.offset += int64(day)
	case hasEnd || !isKnown:
		return p, fmt.Errorf("it is a pandas Period of the unknown frequency %.100q", frequency)
	}
	return p, nil
}

func (p period) dataType() arrow.DataType {
	switch p.unit {
	case microseconds:
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case nanoseconds:
		return &arrow.TimestampType{Unit: arrow.Nanosecond}
	}
	return arrow.FixedWidthTypes.Date32
}

// starts returns the day on which each period starts, or the time for one that is shorter than a day.
func (p period) starts(ordinals arrow.Array) (arrow.Array, error) {
	numbers := ordinals.(*array.Int64).Int64Values()
	if p.unit >= microseconds {
		return mapped(ordinals, p.dataType(), func(i int) (int64, bool) { return multiplied(numbers[i], p.length) })
	}
	return mapped(ordinals, p.dataType(), func(i int) (int32, bool) {
		day := p.firstDay(numbers[i])
		return int32(day), int64(int32(numbers[i])) == numbers[i] && day > math.MinInt32+1 && day < math.MaxInt32 // the ends stand for infinity
	})
}

func (p period) firstDay(number int64) int64 {
	count := number*p.length + p.offset
	switch p.unit {
	case months:
		return time.Date(1970, time.Month(count+1), 1, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	case weekdays:
		const sinceMonday = 3 // 1970 began on a Thursday
		ofWeek := ((count+sinceMonday)%5 + 5) % 5
		return (count+sinceMonday-ofWeek)/5*7 + ofWeek - sinceMonday
	}
	return count
}
