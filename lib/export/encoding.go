package export

import (
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pgsql"
)

// explainEncoding names the way out for text that the server cannot send as UTF-8.
func explainEncoding(err error) error {
	if code := pgsql.Code(err); code != pgsql.InvalidBytes && code != pgsql.UntranslatableCharacter {
		return err
	}
	return fault.Hint(err, "a text column holds bytes that are no character in the database's encoding; "+
		"--drop it, or keep its bytes with convert_to(COLUMN, getdatabaseencoding()) in a query for --sql")
}
