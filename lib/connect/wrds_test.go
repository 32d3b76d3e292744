package connect

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pqpipe/pqpipe/lib/flags"
)

func TestWRDSCloudIsKnownByItsHost(t *testing.T) {
	const private = "wrds-pgdata-ident-w.wharton.private"
	isolate(t, "PGHOST="+private, "PGSSLMODE=disable")
	for _, c := range []flags.Connection{{WRDS: true}, {}} {
		server := resolve(t, c)
		user, err := server.User()
		if !server.IsWRDS() || server.config.Host != private || server.config.TLSConfig == nil || user == "" {
			t.Errorf("%+v: %q at %s, %v", c, user, server.config.Host, err)
		}
	}
	isolate(t)
	write(t, ".env", "PGHOST="+private)
	if host := resolve(t, flags.Connection{WRDS: true}).config.Host; host != wrdsHost {
		t.Errorf("a .env chose %s", host)
	}
}

func TestThePublicHostIsNotTriedWithoutAPassword(t *testing.T) {
	isolate(t, "WRDS_ID=ann")
	server := resolve(t, flags.Connection{WRDS: true})
	server.config.LookupFunc = func(context.Context, string) ([]string, error) { return nil, errors.New("it was looked up") }
	if _, err := server.ConnectUnattended(t.Context()); err == nil || !strings.Contains(err.Error(), "none is set") {
		t.Errorf("got %v", err)
	}
}

func TestJobsShareOneUnansweredPush(t *testing.T) {
	for _, code := range []string{hungUp, "57014"} {
		isolate(t)
		port, seen := refusing(t, code, "canceling authentication due to timeout")
		server := resolve(t, dbname(fmt.Sprintf("host=127.0.0.1 port=%d", port)))
		server.wrds, server.proven = true, &Password{Text: "right"}
		var jobs sync.WaitGroup
		for range 4 {
			jobs.Go(func() {
				if _, err := server.Connect(t.Context()); !IsRejected(err) {
					t.Errorf("%s: got %v", code, err)
				}
			})
		}
		jobs.Wait()
		if got := seen(); len(got) != 1 {
			t.Errorf("%s: the server saw %q", code, got)
		}
	}
}
