package load

import (
	"context"
	"fmt"
	"time"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/pgsql"
)

// whenFree runs a step that takes strong locks. New readers queue behind a
// request for one, so it is withdrawn after a tenth of the time waited so far,
// and made again.
func (l *load) whenFree(ctx context.Context, step func() error) error {
	started := time.Now()
	for attempt := 0; ; attempt++ {
		patience := min(max(time.Since(started)/10, 200*time.Millisecond), time.Minute)
		err := execute(ctx, l.conn, "SAVEPOINT step", fmt.Sprintf("SET LOCAL lock_timeout = %d", patience.Milliseconds()))
		if err == nil {
			err = step()
		}
		if err == nil {
			return execute(ctx, l.conn, "SET LOCAL lock_timeout = 0")
		}
		if code := pgsql.Code(err); code != pgsql.LockNotAvailable && code != pgsql.Deadlock {
			return err
		}
		if attempt == 2 {
			l.reporter.Notef("%s: waiting for other transactions that use it to end", l.name)
		}
		if err := execute(ctx, l.conn, "ROLLBACK TO step", "RELEASE step"); err != nil {
			return err
		}
		if err := cli.Sleep(ctx, min(patience, 5*time.Second)); err != nil {
			return err
		}
	}
}
