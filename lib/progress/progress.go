// Package progress shows how a table is coming along: a bar on a terminal, and
// a closing line anywhere.
package progress

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"github.com/pqpipe/pqpipe/lib/report"
)

// Bar counts the rows of one table. It draws only on a terminal.
type Bar struct {
	rows    int64
	started time.Time
	drawn   *progressbar.ProgressBar
}

// Start begins a bar. estimate is the expected number of rows, or 0.
func Start(r *report.Reporter, table string, estimate int64) *Bar {
	bar := &Bar{started: time.Now()}
	if r.Quiet || !report.IsTerminal(r.Out) {
		return bar
	}
	if estimate <= 0 {
		estimate = -1 // a spinner
	}
	bar.drawn = progressbar.NewOptions64(estimate,
		progressbar.OptionSetWriter(r.Out),
		progressbar.OptionSetDescription(fmt.Sprintf("%.28s", table)),
		progressbar.OptionShowCount(),
		progressbar.OptionShowIts(),
		progressbar.OptionSetItsString("rows"),
		progressbar.OptionFullWidth(),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionUseANSICodes(true),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionClearOnFinish(),
	)
	return bar
}

// Add counts more rows.
func (b *Bar) Add(rows int64) {
	b.rows += rows
	if b.drawn == nil {
		return
	}
	if estimate := b.drawn.GetMax64(); estimate > 0 && b.rows >= estimate {
		b.drawn.ChangeMax64(b.rows + b.rows/20 + 1) // a full bar would stop drawing
	}
	_ = b.drawn.Add64(rows) // a bar that cannot draw must not stop the table
}

// Clear removes the bar from the terminal.
func (b *Bar) Clear() {
	if b.drawn != nil {
		_ = b.drawn.Finish()
		b.drawn = nil
	}
}

// Summary returns the rows so far, the given size and the time since Start.
func (b *Bar) Summary(bytes int64) string {
	elapsed := time.Since(b.started)
	took := fmt.Sprintf("%.2fs", elapsed.Seconds())
	if elapsed >= time.Minute {
		took = elapsed.Round(time.Second).String()
	}
	return fmt.Sprintf("%s, %s, %s", Rows(b.rows), humanize.Bytes(uint64(bytes)), took)
}

// Rows returns a count of rows in words.
func Rows(count int64) string {
	if count == 1 {
		return "1 row"
	}
	return humanize.Comma(count) + " rows"
}
