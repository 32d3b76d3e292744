package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pqpipe/pqpipe/test/relay"
)

// wrdsLink has the rate that published export times from WRDS imply.
var wrdsLink = relay.Options{BytesPerSecond: 36e6, Delay: 10 * time.Millisecond}

const fourJobsSpeedup = 5

func init() {
	suites["link"] = func(b *bench) error {
		return b.eachTable([]string{"bench_views.daily", "bench_views.wide"}, func(t table) error {
			return b.exportOverLink(t, b.server, "", b.peerExports(t))
		})
	}
}

// exportOverLink holds pqpipe against the fastest peer. Every peer reads a view's
// binary COPY over one connection, so without one, the floor stands in.
func (b *bench) exportOverLink(t table, server endpoint, titleSuffix string, peers []contender) error {
	results, err := b.race(course{server, &wrdsLink},
		append([]contender{pqpipe(t), pqpipe(t, "--jobs", "1"), pqpipe(t, "--jobs", "4"), floor(t)}, peers...)...)
	if err != nil {
		return err
	}
	best := results[3]
	if len(peers) > 0 {
		best = slices.MinFunc(results[4:], func(a, b result) int { return cmp.Compare(a.wall, b.wall) })
	}
	targets := append([]float64{t.linkSpeedup, t.linkSpeedup, fourJobsSpeedup}, make([]float64, 1+len(peers))...)
	var rows [][]string
	for i, r := range results {
		speedup := best.timesAsLongAs(r)
		rows = append(rows, r.cells(figure("%.1f", r.wireMB), fmt.Sprint(r.connections),
			figure("%.2f", speedup), atLeast(speedup, targets[i])))
	}
	title := fmt.Sprintf("%g MB/s per connection, %v round trip%s", megabytes(int64(wrdsLink.BytesPerSecond)), 2*wrdsLink.Delay, titleSuffix)
	printTable(t.title(title), slices.Concat(resultHeader, []string{"Wire MB", "Logins", "× as fast as " + best.name, "Target"}), rows)
	return nil
}
