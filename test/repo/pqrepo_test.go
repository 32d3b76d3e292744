package repo_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestList(t *testing.T) {
	box := withDB2PQ(t, rig.Offline(t))
	box.WriteFile(box.Data("comp/empty.parquet"), "")
	box.WriteFile(box.Data("comp/half.parquet"), original(t, "crsp/dsi.parquet")[:900])
	for _, ignored := range []string{"crsp/.temp_dsf.parquet", "crsp/notes.txt", "crsp/parts.parquet/0.parquet", ".git/x.parquet"} {
		box.WriteFile(box.Data(ignored), "")
	}
	check.Equal(t, box.OK("pqrepo list").Stdout, `NAME          ROWS    SIZE  LAST MODIFIED
comp.company     5  1.3 kB  2025-11-26 01:40:41 EST
comp.empty       -     0 B  unreadable: the file is empty (zero bytes)
comp.half        -   900 B  unreadable: the file is not Parquet, or is cut short
comp.undated     1   450 B  -
crsp.dsi        20  1.8 kB  2025-02-08
`)
	for _, selection := range []string{"crsp", "CRSP", "crsp.dsi", "crsp.dsi_20240701T060000Z"} {
		check.Equal(t, box.OK(`pqrepo list --archive "$1"`, selection).Stdout, `NAME                       ROWS    SIZE  LAST MODIFIED
crsp.dsi_20240701T060000Z    10  1.6 kB  2024-07-01
`)
	}
	var listed []map[string]any
	check.Must(t, json.Unmarshal([]byte(box.OK("pqrepo list comp --json").Stdout), &listed))
	check.Equal(t, fmt.Sprint(listed[:2]), fmt.Sprintf("[map[bytes:1299 last_modified:Last modified: 11/26/2025 01:40:41 modified_at:2025-11-26T06:40:41Z "+
		"name:comp.company path:%s rows:5 schema:comp table:company] map[bytes:0 error:the file is empty (zero bytes) name:comp.empty path:%s rows:<nil> schema:comp table:empty]]",
		box.Data("comp/company.parquet"), box.Data("comp/empty.parquet")))
	check.Equal(t, box.OK("pqrepo list comp.company --archive --json").Stdout, "[]\n")
	box.Fails(1, "pqrepo list crps", "no crps in", "did you mean crsp?")
	box.Fails(1, "pqrepo list crsp.dsj", "did you mean crsp.dsi?")
	box.Fails(1, "pqrepo list --data-dir nowhere", "does not exist", "DATA_DIR")
}

func TestPathAndTheChoiceOfRepository(t *testing.T) {
	box := withDB2PQ(t, rig.Offline(t))
	check.Equal(t, box.OK("pqrepo path CRSP.DSI; pqrepo path New.Table; pqrepo path crsp.dsi_20240701T060000Z").Stdout,
		paths(box, "crsp/dsi.parquet", "new/table.parquet", "crsp/archive/dsi_20240701T060000Z.parquet"))
	holds(t, box, db2pqFiles...)
	check.Equal(t, box.OK(`pqrepo path a.b --data-dir '~/x'; DATA_DIR='$HOME/y' pqrepo path a.b`).Stdout, box.Home+"/x/a/b.parquet\n"+box.Home+"/y/a/b.parquet\n")
	box.Unsetenv("DATA_DIR")
	check.Equal(t, box.OK("pqrepo path a.b").Stdout, box.Path("a/b.parquet")+"\n")
	box.WriteFile(".env", "DATA_DIR=pq\r\n")
	check.Equal(t, box.OK("mkdir sub; cd sub; pqrepo path a.b").Stdout, box.Path("pq/a/b.parquet")+"\n")
	box.Fails(2, "pqrepo list --archive-dir ../out", "not a plain folder name")
	box.Fails(1, "pqrepo list --data-dir .env", "not a folder")
}

func TestArchiveUsesTheNamesOfDB2PQ(t *testing.T) {
	box := withDB2PQ(t, rig.Offline(t))
	archives := []string{"comp/archive/company_20251126T064041Z.parquet", "comp/archive/undated_unknown_modified.parquet", "crsp/old/dsi_20250208T070000Z.parquet"}
	check.Equal(t, box.OK(`pqrepo archive comp.company; pqrepo archive "$DATA_DIR/comp/undated.parquet"; pqrepo archive crsp.dsi --archive-dir old`).Stdout, paths(box, archives...))
	holds(t, box, append(archives, "crsp/archive/dsi_20240701T060000Z.parquet")...) // undated had an identical archive
	check.Equal(t, box.ReadFile(box.Data(archives[0])), original(t, "comp/company.parquet"))
	box.Fails(1, "pqrepo archive comp.company", "there is no comp.company")
	box.Fails(1, `pqrepo archive "$DATA_DIR/`+archives[0]+`"`, "an archive already")
}

func TestRestore(t *testing.T) {
	box := withDB2PQ(t, rig.Offline(t))
	const older, newer = "crsp/archive/dsi_20240701T060000Z.parquet", "crsp/archive/dsi_20250208T070000Z.parquet"
	box.Fails(1, "pqrepo restore crsp.dsi", "such as crsp.dsi_20240701T060000Z")
	box.Fails(1, "pqrepo restore crsp.dsi_20240702T060000Z", "did you mean crsp.dsi_20240701T060000Z?")
	box.Fails(1, "pqrepo restore crsp.dsi_20240701T060000Z --no-archive", "will not replace")
	box.Fails(1, `pqrepo restore "$DATA_DIR/crsp/dsi.parquet"`, "not an archive")
	holds(t, box, db2pqFiles...)

	check.Equal(t, box.OK("pqrepo restore crsp.dsi_20240701T060000Z").Stdout, paths(box, "crsp/dsi.parquet"))
	check.Equal(t, box.ReadFile(box.Data("crsp/dsi.parquet")), original(t, older))
	box.OK(`cd "$DATA_DIR/crsp/archive"; pqrepo restore dsi_20250208T070000Z.parquet`)
	check.Equal(t, box.ReadFile(box.Data("crsp/dsi.parquet")), original(t, "crsp/dsi.parquet"))
	holds(t, box, append(db2pqFiles, newer)...)

	box.OK(`echo written in place > "$DATA_DIR/crsp/dsi.parquet"`)
	check.Equal(t, box.ReadFile(box.Data(newer)), original(t, "crsp/dsi.parquet"))
	box.WriteFile(box.Data(older), "damaged")
	box.Fails(1, "pqrepo restore crsp.dsi_20240701T060000Z", "not Parquet")
	box.OK("pqrepo remove crsp.dsi; pqrepo restore crsp.dsi_20250208T070000Z --no-archive")
	check.Equal(t, rows(t, box.Data("crsp/dsi.parquet")), "20")
}

func TestPathsNeedNoRepository(t *testing.T) {
	box := withDB2PQ(t, rig.Offline(t))
	box.Unsetenv("DATA_DIR")
	check.Equal(t, box.OK(`cd "$1"; pqrepo archive dsi.parquet; pqrepo restore archive/dsi_20240701T060000Z.parquet`, box.Data("crsp")).Stdout,
		paths(box, "crsp/archive/dsi_20250208T070000Z.parquet", "crsp/dsi.parquet"))
	check.Equal(t, rows(t, box.Data("crsp/dsi.parquet")), "10")
}

func TestRemove(t *testing.T) {
	box := withDB2PQ(t, rig.Offline(t))
	box.WriteFile("notes", "mine")
	box.Fails(1, "pqrepo remove crsp.dsi --archive", "does not say which archive")
	box.Fails(1, `pqrepo remove "$DATA_DIR/crsp/dsi.parquet" --archive`, "not an archive")
	box.Fails(1, "pqrepo remove crsp.dsi_20240701T060000Z", "give --archive")
	box.Fails(1, "pqrepo remove crsp", "there is no crsp", "that is a schema")
	box.Fails(1, "pqrepo remove DSI", "did you mean crsp.dsi?")
	box.Fails(1, "pqrepo remove notes", "will not remove")
	holds(t, box, db2pqFiles...)
	check.Equal(t, box.OK("pqrepo remove crsp.dsi_20240701T060000Z --archive; pqrepo remove crsp.dsi").Stdout, paths(box, db2pqFiles[3:]...))
	holds(t, box, db2pqFiles[:3]...)
}

func TestPrune(t *testing.T) {
	box := rig.Offline(t)
	oldestFirst := []string{
		"s/archive/t_20200101T000000Z.parquet", "s/archive/t_unknown_modified.parquet", "s/archive/t_20240101T000000Z.parquet",
		"s/archive/t_20240101T000000Z_2.parquet", "s/archive/t_20240101T000000Z_10.parquet",
	}
	spared := []string{"s/t.parquet", "s/archive/t_2_20200101T000000Z.parquet", "s/archive/by hand.parquet", "z/archive/t_20100101T000000Z.parquet", "s/archive/t_20990101T000000Z.parquet"}
	for _, name := range append(spared, oldestFirst...) {
		box.WriteFile(box.Data(name), original(t, "comp/undated.parquet"))
	}
	box.WriteFile(box.Data(spared[4]), "damaged, so it must not count")
	check.Must(t, os.Chtimes(box.Data(oldestFirst[1]), time.Time{}, time.Date(2022, 1, 1, 0, 0, 0, 0, time.UTC)))

	box.Fails(2, "pqrepo prune", "--keep")
	box.Fails(2, "pqrepo prune --keep=-1", "negative")
	box.Fails(2, "pqrepo prune --keep 0 ''", "is empty")
	check.Equal(t, box.OK("pqrepo prune s s.t --keep 1 --dry-run").Stdout, paths(box, oldestFirst[:4]...))
	holds(t, box, append(spared, oldestFirst...)...)
	result := box.OK("pqrepo prune --keep 2")
	check.Equal(t, result.Stdout, paths(box, oldestFirst[:3]...))
	check.Contains(t, result.Stderr, "removed 3 archives", "t_20990101T000000Z: left alone")
	box.OK("pqrepo prune s.t --keep 0")
	holds(t, box, spared...)
}

func TestVerify(t *testing.T) {
	box := withDB2PQ(t, withPrices(t))
	box.OK("pgplan s.prices | pgarrow | arrowpq --compression none")
	result := box.OK("pqrepo verify; pqrepo verify --archive")
	check.Equal(t, result.Stdout, "")
	check.Contains(t, result.Stderr, "s.prices: ok: 100 rows", "crsp.dsi: ok: 20 rows", "without a checksum", "crsp.dsi_20240701T060000Z: ok: 10 rows")

	flipped := []byte(box.ReadFile(box.Data("s/prices.parquet")))
	flipped[len("PAR1")+30] ^= 1
	box.WriteFile(box.Data("s/prices.parquet"), string(flipped))
	dsi := original(t, "crsp/dsi.parquet")
	box.WriteFile(box.Data("crsp/dsi.parquet"), dsi[:100]+string(make([]byte, 200))+dsi[300:])
	box.WriteFile(box.Data("comp/undated.parquet"), "")
	result = box.Fails(1, "pqrepo verify", "does not match its checksum", "zero bytes", "comp.company: ok", "3 of 4 files failed")
	check.Equal(t, result.Stdout, paths(box, "comp/undated.parquet", "crsp/dsi.parquet", "s/prices.parquet"))
	box.OK("pqrepo verify comp.company")
}
