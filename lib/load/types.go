package load

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/catalog"
	"github.com/pqpipe/pqpipe/lib/coltype"
	"github.com/pqpipe/pqpipe/lib/encode"
	"github.com/pqpipe/pqpipe/lib/pgsql"
)

// pgType is a type of the destination server.
type pgType struct {
	sql string // as the server printed it, and so safe in a statement
	encode.Target
}

// sameBase reports whether two types differ at most by domains.
func (t pgType) sameBase(other pgType) bool {
	return t.BaseOID == other.BaseOID && t.Modifier == other.Modifier && t.Array == other.Array
}

func typeOf(resolved catalog.Column) pgType {
	t := resolved.Type
	return pgType{t.Declared, encode.Target{Type: t.Type, BaseOID: t.Base.OID, Modifier: t.Base.Modifier, ElementOID: t.Element, Delimiter: t.Delimiter}}
}

// typeFinder looks up types by name. Names come from files, so they reach the
// server only as parameters.
type typeFinder struct {
	conn  *pgconn.PgConn
	found map[string]*pgType
}

// find returns nil if the server has no such type that a column could have.
func (f *typeFinder) find(ctx context.Context, text string) (*pgType, error) {
	if t, known := f.found[text]; known || text == "" {
		return t, nil
	}
	f.found[text] = nil
	name, arguments := coltype.SplitModifier(text)
	row, err := f.try(ctx, `SELECT oid, typmodin::regproc FROM pg_type WHERE oid = to_regtype($1) AND typisdefined AND typtype <> 'p'
		AND typelem NOT IN (SELECT oid FROM pg_type WHERE typtype = 'p') AND has_type_privilege(oid, 'USAGE')`, name)
	if row == nil {
		return nil, err
	}
	oid, modifier := row[0], "-1"
	if arguments != nil {
		if row, err = f.try(ctx, "SELECT "+row[1]+"($1::cstring[])", pgsql.Array(arguments)); row == nil {
			return nil, err
		}
		modifier = row[0]
	}
	columns := []catalog.Column{{TypeID: catalog.ParseTypeID(oid, modifier)}}
	if err := catalog.ResolveTypes(ctx, f.conn, columns); err != nil {
		return nil, err
	}
	f.found[text] = new(typeOf(columns[0]))
	return f.found[text], nil
}

// try returns a query's row, or nil if it has none or the server refuses it.
func (f *typeFinder) try(ctx context.Context, sql, param string) ([]string, error) {
	results, err := unlocked(ctx, f.conn, pgsql.Statement{SQL: sql, Params: []string{param}})
	switch {
	case pgsql.Code(err) != "":
		return nil, execute(ctx, f.conn, "ROLLBACK TO look", "RELEASE look")
	case err != nil || len(results[0]) == 0:
		return nil, err
	}
	return results[0][0], nil
}
