package planner

import (
	"strings"

	"github.com/pqpipe/pqpipe/lib/catalog"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/sqltext"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// source is one table or query, and what the server says of it.
type source struct {
	recipe     recipe.Recipe // as it was given, without the shared options
	typed      tablename.Typed
	fromSchema bool
	catalog.Relation
	err error
}

func (s *source) isQuery() bool { return s.recipe.Query != "" }

// title names the source in a message.
func (s *source) title() string {
	switch {
	case s.isQuery():
		return s.recipe.As
	case s.Name.Table != "":
		return s.Name.String()
	}
	return s.recipe.Table
}

// from returns the rows of the source that meet the conditions, as a FROM clause.
func (s *source) from(conditions []string) string {
	clause := "FROM " + s.Name.SQL()
	if s.isQuery() {
		statement, _ := sqltext.Statement(s.recipe.Query) // it was checked
		clause = "FROM (\n" + statement + "\n) AS query"
	}
	if len(conditions) > 0 {
		clause += "\nWHERE (" + strings.Join(conditions, ")\n  AND (") + ")"
	}
	return clause
}
