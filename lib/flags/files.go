package flags

import (
	"errors"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/fault"
)

// Files chooses Parquet files.
type Files struct {
	Files  []string `arg:"" optional:"" name:"table" help:"Files, as schema.table in the repository or as paths."`
	Schema []string `short:"n" sep:"none" placeholder:"S" help:"Every file of this schema in the repository. Repeatable."`
}

// Check returns a usage error if no file is named.
func (f Files) Check() error {
	if len(f.Files)+len(f.Schema) == 0 {
		return fault.Usage(fault.Hint(errors.New("no file was named"), "give schema.table, a path or --schema"))
	}
	return nil
}

// Pqarrow is the command line of pqarrow.
type Pqarrow struct {
	cli.Common
	Files
	Plans     bool `xor:"plans" help:"Read only the footers, and write a plan for each file, for arrowpg stale."`
	FromPlans bool `xor:"plans" help:"Stream the files whose plans are on stdin."`
	Repository
}

// About implements cli.Program.
func (*Pqarrow) About() string {
	return `Write each Parquet file as an Arrow IPC stream.

Example:

  pqarrow crsp.dsi | arrowpg -d research`
}
