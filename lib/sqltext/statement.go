package sqltext

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pqpipe/pqpipe/lib/fault"
)

// Statement returns the one statement in sql, without the comments and
// semicolons around it, so that it can stand in parentheses.
func Statement(sql string) (string, error) {
	tokens, err := Tokens(sql)
	if err != nil {
		return "", err
	}
	for len(tokens) > 0 && tokens[len(tokens)-1].Is(";") {
		tokens = tokens[:len(tokens)-1]
	}
	if len(tokens) == 0 {
		return "", errors.New("the SQL is empty, or only comments")
	}
	depth := 0
	for _, token := range tokens {
		switch token.Text {
		case "(":
			depth++
		case ")":
			depth--
		case ";":
			return "", fault.Hint(fmt.Errorf("more than one statement: the first ends on line %d", lineOf(sql, token)),
				"give one query; WITH can name its steps")
		case `\`:
			return "", fmt.Errorf("line %d holds a psql command, which is not SQL", lineOf(sql, token))
		}
		if depth < 0 {
			return "", fmt.Errorf("a parenthesis closes on line %d that was never opened", lineOf(sql, token))
		}
	}
	if depth > 0 {
		return "", errors.New("a parenthesis is never closed")
	}
	return sql[tokens[0].Start:tokens[len(tokens)-1].End()], nil
}

func lineOf(sql string, token Token) int { return 1 + strings.Count(sql[:token.Start], "\n") }
