package main

import "slices"

func init() {
	suites["export"] = func(b *bench) error {
		names := []string{"bench.daily", "bench_views.daily", "bench.wide", "bench.narrow", "bench.text", "bench.small"}
		return b.eachTable(names, func(t table) error { return b.exportOverLoopback(t, b.server, "loopback") })
	}
}

// exportOverLoopback holds --jobs 1 against the floor over one connection, and
// all else against the floor over two.
func (b *bench) exportOverLoopback(t table, server endpoint, title string) error {
	results, err := b.race(course{server: server},
		append([]contender{splitFloor(t), pqpipe(t), floor(t), pqpipe(t, "--jobs", "1")}, b.peerExports(t)...)...)
	if err != nil {
		return err
	}
	sizeTarget := t.smallestFile(results[4:])
	ours := func(r, floor result, target float64) []string {
		ratio := r.timesAsLongAs(floor)
		return r.cells(figure("%.2f", ratio), atMost(ratio, target), atMost(r.peakMB, t.peakMB), atMost(r.fileMB, sizeTarget))
	}
	rows := [][]string{results[0].cells(), ours(results[1], results[0], t.floorRatio)}
	for _, peer := range results[4:] {
		rows = append(rows, peer.cells(figure("%.2f", peer.timesAsLongAs(results[0]))))
	}
	rows = append(rows, results[2].cells(), ours(results[3], results[2], t.serialRatio))
	printTable(t.title(title), slices.Concat(resultHeader, []string{"× floor above", "Time", "Memory", "Size"}), rows)
	return nil
}

// smallestFile returns the size to beat, or 0 if none is known. Files do not grow
// in proportion to rows, so the recorded size counts at full scale only.
func (t table) smallestFile(peers []result) float64 {
	var sizes []float64
	if t.rows == t.fullRows && t.fileMB > 0 {
		sizes = append(sizes, t.fileMB)
	}
	for _, peer := range peers {
		sizes = append(sizes, peer.fileMB)
	}
	if len(sizes) == 0 {
		return 0
	}
	return slices.Min(sizes)
}
