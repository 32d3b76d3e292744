package fresh

import "github.com/pqpipe/pqpipe/lib/facts"

// SameSource reports whether two copies are known to come from one server and database.
func SameSource(a, b facts.Table) bool {
	sameServer := a.Server == b.Server || a.Server == "" || b.Server == ""
	return a.Source != "" && a.Source == b.Source && sameServer
}
