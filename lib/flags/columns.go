package flags

// LoadColumns chooses the columns of a load, and adapts those that PostgreSQL cannot take as they are.
type LoadColumns struct {
	Columns string   `placeholder:"A,B,C" group:"Loading" help:"Load exactly these columns, in this order."`
	Drop    []string `sep:"none" placeholder:"RE" group:"Loading" help:"Leave out the columns that match. Repeatable."`
	Rename  []string `sep:"none" placeholder:"OLD=NEW" group:"Loading" help:"Rename a column. Repeatable."`
	Type    []string `sep:"none" placeholder:"COLUMN=TYPE" group:"Loading" help:"The type of a column, by its new name. A type that names a precision, or a float, rounds. Repeatable."`
}
