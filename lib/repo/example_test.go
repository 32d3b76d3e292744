package repo_test

import (
	"fmt"
	"log"
	"os"

	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/repo"
	"github.com/pqpipe/pqpipe/lib/report"
)

func ExampleRepo_Find() {
	where := flags.Repository{DataDir: "../../test/repo/testdata/db2pq-repo"} // if empty, DATA_DIR
	repository, err := repo.Open(where, &report.Reporter{Program: "mine", Out: os.Stderr})
	if err != nil {
		log.Fatal(err)
	}
	file, err := repository.Find("crsp.dsi", repo.Current)
	if err != nil {
		log.Fatal(err)
	}
	entry, _ := repo.Describe(file)
	fmt.Println(entry.Name, entry.Rows, entry.Facts.Stamp)
	// Output: crsp.dsi 20 Stock - Market Indexes Daily (Updated 2025-02-08)
}
