package wrds_test

import (
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
	"github.com/pqpipe/pqpipe/test/wrdstest"
)

func TestSASStampsOverOneLogin(t *testing.T) {
	wrds, box := signedIn(t)
	cloud := wrdstest.NewCloud(t, box)
	cloud.SetModified("crsp.stocknames", "01/17/2023 18:28:41")
	cloud.SetModified("crsp.dsi", "02/03/2024 04:05:06")
	cloud.SetModified("compd.company", "11/26/2025 01:40:41")
	box.WriteFile("tables.txt", "crsp.stocknames --use-sas\ncrsp.dsi --use-sas\nff.factors_daily\n"+
		"comp.company --use-sas --sas-schema compd --sas-encoding wlatin1\n")

	box.OK("wrds-update-pq --list tables.txt")
	check.Is(t, "stamps", box.OK("pqmeta get crsp.stocknames; pqmeta get crsp.dsi; pqmeta get comp.company").Stdout,
		"Last modified: 01/17/2023 18:28:41\nLast modified: 02/03/2024 04:05:06\nLast modified: 11/26/2025 01:40:41\n")
	check.Is(t, "SSH logins", cloud.Dials(), 1)
	check.Is(t, "database logins", wrds.Logins(), 2)
	check.Contains(t, cloud.Programs()[0], "data=crsp.dsi(encoding='utf-8');", "data=compd.company(encoding='wlatin1');")

	check.Is(t, "written when all is current", box.OK("wrds-update-pq --list tables.txt").Stdout, "")
	cloud.SetModified("crsp.dsi", "02/03/2024 04:05:07")
	check.Is(t, "written after a change", box.OK("wrds-update-pq --list tables.txt").Stdout, box.Data("crsp/dsi.parquet")+"\n")

	box.OK("wrds-update-pq ff.factors_daily; pgplan --wrds --names --list tables.txt")
	check.Is(t, "SSH logins after runs that need none", cloud.Dials(), 3)
}

func TestATableThatSASLacksIsNotCurrent(t *testing.T) {
	wrds, box := signedIn(t)
	cloud := wrdstest.NewCloud(t, box)
	cloud.SetModified("crsp.dsf", "01/17/2023 18:28:41")
	wrds.Publish(t, "x); endsas", "SELECT 1 AS n", "")
	box.OK("wrds-update-pq crsp.dsi")
	box.Fails(1, `wrds-update-pq --use-sas crsp.dsi 'crsp."x); endsas"' crsp.dsf`, "SAS does not list CRSP.DSI", "not a valid SAS name", "2 failed")
	check.Is(t, "files", saved(box), "crsp/dsf.parquet crsp/dsi.parquet")
	check.Is(t, "the bad name reached SAS", strings.Contains(cloud.Programs()[0], "endsas"), false)
}

func TestSASStampsOnlyWRDSTables(t *testing.T) {
	wrds, box := wrdstest.New(t), rig.New(t)
	wrds.SignIn(box)
	box.DB.Exec(t, "CREATE SCHEMA crsp; CREATE TABLE crsp.dsi AS SELECT 1 AS n")
	box.Fails(1, "pgplan --use-sas crsp.dsi", "this server is not WRDS")
	box.Fails(1, "pgplan --wrds --use-sas --query 'SELECT 1'", "not on a query")
}

func TestDuoAsksOnATerminalAndNeverUnderCron(t *testing.T) {
	_, box := signedIn(t)
	cloud := wrdstest.NewCloud(t, box)
	cloud.SetModified("crsp.dsi", "01/17/2023 18:28:41")
	cloud.MakeDuoAsk()
	box.Fails(1, "DISPLAY=:99 wrds-update-pq --use-sas crsp.dsi", "Permission denied", "only on a terminal")
	check.Contains(t, onTerminal(t, box, "set -m; wrds-update-pq --use-sas crsp.dsi & wait $!").finish(1), "Permission denied")
	check.Is(t, "files", saved(box), "")

	run := onTerminal(t, box, "wrds-update-pq --use-sas crsp.dsi")
	run.answer(wrdstest.DuoPrompt, wrdstest.DuoAnswer+"\n")
	run.finish(0)
	check.Is(t, "files", saved(box), "crsp/dsi.parquet")
}

func TestSSHFailuresAreExplained(t *testing.T) {
	_, box := signedIn(t)
	wrdstest.NewCloud(t, box)
	box.Fails(1, `WRDS_SSH_HOST=$PGHOST:$PGPORT pgplan --wrds --use-sas crsp.dsi`, "Connection refused")
	box.Fails(1, `PATH=$(dirname "$(command -v pgplan)") pgplan --wrds --use-sas crsp.dsi`, "install the OpenSSH client")
	box.Fails(1, `rm ~/.ssh/id_ed25519; pgplan --wrds --use-sas crsp.dsi`, "Permission denied", "SSH key")
	box.Fails(1, `rm ~/.ssh/known_hosts; pgplan --wrds --use-sas crsp.dsi`, "Host key verification failed", "ssh -l ann")
}
