package main

import (
	"slices"
	"strings"
)

func init() {
	suites["growth"] = func(b *bench) error {
		return b.eachTable([]string{"bench.daily", "bench.wide"}, b.growth)
	}
}

// growth reads a table ten times over in one query, which needs no larger disk.
// Such a query is not split, so both runs use one connection.
func (b *bench) growth(t table) error {
	repeated := func(name string, times int) contender {
		whole := t
		whole.rows *= int64(times)
		query := strings.Join(slices.Repeat([]string{"SELECT * FROM " + t.String()}, times), " UNION ALL ")
		return contender{name: name, command: []string{"sql-to-pq", "--jobs", "1", "-c", query, "--as", t.String()}, check: whole.checkFile}
	}
	results, err := b.race(course{server: b.server}, repeated("sql-to-pq", 1), repeated("sql-to-pq, 10 × the rows", 10))
	if err != nil {
		return err
	}
	const noise = 1.1 // of the garbage collector's peak
	ratio := results[1].timesAsLongAs(results[0])
	printTable(t.title("growth"), slices.Concat(resultHeader, []string{"× first", "Time", "Memory"}), [][]string{
		results[0].cells(),
		results[1].cells(figure("%.2f", ratio), atMost(ratio, 10), atMost(results[1].peakMB, noise*results[0].peakMB)),
	})
	return nil
}
