package load

import (
	"context"
	"fmt"
	"time"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// whenFree runs a step that takes strong locks. New readers queue behind a
// request for one, so it is withdrawn after a tenth of the time waited so far,
// and made again. The limit on waiting stays in force afterwards.
func (s *session) whenFree(ctx context.Context, name tablename.Name, step func(again bool) error) error {
	started := time.Now()
	for attempt := 0; ; attempt++ {
		patience := min(max(time.Since(started)/10, 200*time.Millisecond), time.Minute)
		err := execute(ctx, s.conn, "SAVEPOINT step", fmt.Sprintf("SET LOCAL lock_timeout = %d", patience.Milliseconds()))
		if err == nil {
			err = step(attempt > 0)
		}
		if !isContention(err) {
			return err
		}
		if attempt == 2 {
			s.reporter.Notef("%s: waiting for other transactions that use it to end", name)
		}
		if err := execute(ctx, s.conn, "ROLLBACK TO step", "RELEASE step"); err != nil {
			return err
		}
		if err := cli.Sleep(ctx, min(patience, 5*time.Second)); err != nil {
			return err
		}
	}
}

func isContention(err error) bool {
	code := pgsql.Code(err)
	return code == pgsql.LockNotAvailable || code == pgsql.Deadlock
}
