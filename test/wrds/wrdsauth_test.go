package wrds_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
	"github.com/pqpipe/pqpipe/test/wrdstest"
)

func TestSaveFindCheckRemove(t *testing.T) {
	wrds, box := newcomer(t)
	box.Setenv("WRDS_ID=ann", "TYPED="+wrdstest.Password)
	const first, last = "# mine\nother:5432:d:u:p\n", "*:*:*:bob:any\n"
	box.WriteFile(pgpass(box), first+last)
	box.Fails(1, "wrdsauth find", "has no password for ann")
	box.Fails(1, "wrdsauth check", "none is set", "wrdsauth setup")
	box.Fails(1, "wrdsauth save", "--password-stdin")
	box.Fails(1, "printf 'a\\nb\\n' | wrdsauth save --password-stdin", "one line")
	check.Is(t, "passwords sent", wrds.Logins()+wrds.Failures(), 0)

	discreet(t, box.Fails(1, "echo s3cret | wrdsauth save --password-stdin", "authentication failed", "lock the account").Stderr)
	check.Is(t, "failed logins", wrds.Failures(), 1)
	check.Is(t, ".pgpass after a wrong password", box.ReadFile(pgpass(box)), first+last)

	discreet(t, box.OK(`printf '%s\r\n' "$TYPED" | wrdsauth save --password-stdin -v; wrdsauth find -v; wrdsauth check -v`).String())
	check.Is(t, ".pgpass", box.ReadFile(pgpass(box)), first+last+wrds.Entry(wrdstest.Password))
	check.Is(t, "psql's login", box.OK(`export PGPASSWORD=local; psql -XwAt "$(wrdsauth conninfo)" -c 'SELECT user'`).Stdout, "ann\n")

	box.OK("wrdsauth remove")
	check.Is(t, ".pgpass after remove", box.ReadFile(pgpass(box)), first+last)
	box.Fails(1, "wrdsauth find")
	box.Fails(1, "wrdsauth remove --wrds-id bob", "line 3", "serves other logins")
}

func TestSavedEntryWinsOverAWildcardInAReadOnlyFile(t *testing.T) {
	wrds, box := newcomer(t)
	box.WriteFile(pgpass(box), "*:*:*:*:local\n")
	box.Setenv("WRDS_USER=ann", "WRDS_PASSWORD="+wrdstest.Password)
	box.OK("chmod 0400 ~/.pgpass; wrdsauth save; WRDS_PASSWORD= wrdsauth check")
	check.Is(t, ".pgpass", box.ReadFile(pgpass(box)), wrds.Entry(wrdstest.Password)+"*:*:*:*:local\n")
	info, _ := os.Stat(pgpass(box))
	check.Is(t, "mode", info.Mode().Perm(), 0o600)
	check.Is(t, "files in HOME", fmt.Sprint(box.Files(box.Home)), "[.pgpass]")
}

func TestOrderOfIDs(t *testing.T) {
	box := rig.Offline(t)
	box.Fails(1, "wrdsauth id", "WRDS_ID=")
	box.OK(`echo "$WRDS_HOST:$WRDS_PORT:wrds:saved:pw" > ~/.pgpass; chmod 600 ~/.pgpass`)
	check.Is(t, "IDs", box.OK(`wrdsauth id
		export WRDS_USER=user; wrdsauth id
		echo WRDS_ID=file > .env; mkdir below; cd below; wrdsauth id
		export WRDS_ID=variable; wrdsauth id; wrdsauth id --wrds-id flag`).Stdout, "saved\nuser\nfile\nvariable\nflag\n")
	box.Fails(2, "wrdsauth id --wrds-id=-oProxyCommand=x", "not a WRDS ID")
	box.Fails(2, "wrdsauth check --wrds --host localhost", "another server")
}

func TestSaveForALocalServer(t *testing.T) {
	db := guarded(t, wrdstest.Password)
	box := asBob(t, db)
	box.Setenv("TYPED=" + wrdstest.Password)
	box.Fails(1, "pgplan public.t", "wants a password for bob", "wrdsauth save --host 127.0.0.1 -p")
	box.OK(`echo "$TYPED" | wrdsauth save --password-stdin -U bob; pgplan public.t; psql -Xw -c 'SELECT 1'`)
}

func TestAnUntriedPasswordIsNotSaved(t *testing.T) {
	box := rig.New(t)
	box.Fails(1, `echo s3cret | wrdsauth save --password-stdin -U "$PGUSER"`, "without a password")
	check.Is(t, ".pgpass exists", exists(pgpass(box)), false)
}

func TestAProjectCannotCollectAPassword(t *testing.T) {
	_, box := newcomer(t)
	box.Unsetenv("PGPASSFILE")
	box.Setenv("WRDS_ID=ann", "WRDS_PASSWORD="+wrdstest.Password)
	box.WriteFile(".env", "PGPASSFILE=notes.txt\n")
	box.Fails(1, "wrdsauth save", "will not change")
	check.Is(t, "notes.txt exists", exists(box.Path("notes.txt")), false)
}
