package flags

// LoadColumns adapts columns that PostgreSQL cannot take as they are.
type LoadColumns struct {
	Rename []string `sep:"none" placeholder:"OLD=NEW" group:"Loading" help:"Rename a column. Repeatable."`
	Type   []string `sep:"none" placeholder:"COLUMN=TYPE" group:"Loading" help:"The type of a column, by its new name. A type that names a precision, or a float, rounds. Repeatable."`
}
