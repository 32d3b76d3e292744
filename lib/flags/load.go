package flags

import (
	"errors"

	"github.com/pqpipe/pqpipe/lib/cli"
	"github.com/pqpipe/pqpipe/lib/fault"
)

// ResendVariable is how a script tells its stages, in shell quoting, the command
// that sends a table again. See package resend.
const ResendVariable = "PQPIPE_RESEND"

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

// Destination says where tables go, if not to their own names.
type Destination struct {
	Table     string `placeholder:"SCHEMA.TABLE" group:"Loading" help:"The destination of the one table that is loaded."`
	DstSchema string `placeholder:"S" group:"Loading" help:"The schema of every destination."`
}

// Loading steers how a table is replaced.
type Loading struct {
	AllowEmpty bool `group:"Loading" help:"Let zero rows replace a table that has rows."`
	Roles      bool `group:"Loading" help:"Make role S the owner of schema S and its table, and let role S_access read it."`
}

// Appending keeps a table's rows.
type Appending struct {
	Append bool `group:"Loading" help:"Add to the table's rows, matching columns by name, and clear its stamp."`
}

// AfterStale is for a load that follows a check, which may pass on nothing.
type AfterStale struct {
	AfterStale bool `group:"Loading" help:"With --table, let the input be empty, as it is after arrowpg stale if the table is current."`
}

// LoadJobs sets the connections of a load.
type LoadJobs struct {
	Jobs int `short:"j" placeholder:"N" group:"Loading" help:"Connections that fill one table (default 1). With more, rows lose their order."`
}

// Check returns a usage error for a value that is not allowed.
func (j LoadJobs) Check() error { return checkJobs(j.Jobs) }

// LoadColumns adapts columns that PostgreSQL cannot take as they are.
type LoadColumns struct {
	Rename []string `sep:"none" placeholder:"OLD=NEW" group:"Loading" help:"Rename a column. Repeatable."`
	Type   []string `sep:"none" placeholder:"COLUMN=TYPE" group:"Loading" help:"The type of a column, by its new name. A type that names a precision, or a float, rounds. Repeatable."`
}

// Load is the command line of arrowpg load.
type Load struct {
	Destination
	Loading
	Appending
	AfterStale
	LoadJobs
	LoadColumns
}

// LoadStale is the command line of arrowpg stale.
type LoadStale struct {
	Destination
	Refresh
}

// Exec is the command line of arrowpg exec.
type Exec struct {
	SQL    string   `arg:"" help:"The SQL; - is stdin. With parameters, one statement."`
	Params []string `arg:"" optional:"" name:"param" help:"The values of $1, $2 and so on; put -- before one that starts with a dash."`
}

// Comment is the command line of arrowpg comment.
type Comment struct {
	Table string  `arg:"" help:"The table, as schema.table."`
	Text  *string `arg:"" optional:"" help:"The comment, which is also the table's stamp."`
	Clear bool    `help:"Remove the comment."`
}

// Arrowpg is the command line of arrowpg.
type Arrowpg struct {
	cli.Common
	Server  `group:"Connection"`
	Load    Load      `cmd:"" default:"withargs" help:"Load each Arrow stream on stdin, and print the table's name. This is the default."`
	Stale   LoadStale `cmd:"" help:"Pass on the plans whose table needs a refresh."`
	Exec    Exec      `cmd:"" help:"Run SQL, and print any rows."`
	Comment Comment   `cmd:"" help:"Set or clear a table's comment."`
}

// About implements cli.Program.
func (*Arrowpg) About() string {
	return `Load Arrow streams into PostgreSQL. A table is replaced whole or not at all. For --table, --append, --jobs and the other flags of a load, see arrowpg load --help.

Example:

  pgplan --wrds crsp.dsi | arrowpg stale | pgarrow --wrds | arrowpg`
}
