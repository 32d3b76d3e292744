package recipe

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/kballard/go-shellquote"

	"github.com/pqpipe/pqpipe/lib/fault"
)

// MaxListTables limits a table list. WRDS has about 118,000 relations in all.
const MaxListTables = 200_000

// ParseList reads a table list with Unix line endings: one table a line with
// its options, shell quoting, \ continuation and # comments. Nothing is expanded.
func ParseList(text string) ([]Recipe, error) {
	var (
		recipes []Recipe
		current Recipe
		parser  = kong.Must(&current, kong.NoDefaultHelp())
	)
	for number := 1; text != ""; {
		line, size := nextLine(text)
		words, err := splitWords(line)
		if err == nil && len(words) > 0 {
			if len(words) == 1 && !strings.HasPrefix(words[0], "-") {
				current = Recipe{Table: words[0]} // most lines, at a hundredth of the parser's cost
			} else {
				_, err = parser.Parse(words)
			}
			if err == nil {
				err = current.Check()
			}
			recipes = append(recipes, current)
		}
		if err == nil && len(recipes) > MaxListTables {
			err = fmt.Errorf("more than the limit of %d tables", MaxListTables)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		number += strings.Count(text[:size], "\n")
		text = text[size:]
	}
	return recipes, nil
}

// linePiece matches the next piece of a line: a continuation (blanks after the
// backslash cannot be seen, so they are forgiven), a comment, or part of a word.
var linePiece = regexp.MustCompile(`^(?:(\\[ \t]*(?:\n|$))|(#[^\n]*)|'[^']*'|"(?:[^"\\]|\\(?s:.))*"|\\.|[^\n'"\\#]+|['"])`)

// nextLine returns the first logical line of text, without its comment and
// continuations, and how many bytes it took.
func nextLine(text string) (string, int) {
	var line strings.Builder
	at := 0
	for at < len(text) && text[at] != '\n' {
		match := linePiece.FindStringSubmatch(text[at:])
		piece, sofar := match[0], line.String()
		switch {
		case match[1] != "":
		case match[2] != "" && (sofar == "" || strings.HasSuffix(sofar, " ") || strings.HasSuffix(sofar, "\t")):
		case match[2] != "":
			piece = "#" // inside a word
			fallthrough
		default:
			line.WriteString(piece)
		}
		at += len(piece)
	}
	return line.String(), min(at+1, len(text))
}

// sqlQuotedName matches a first word such as "My Data"."t.v2", whose quotes are
// SQL's and must outlive the splitting.
var sqlQuotedName = regexp.MustCompile(`^[ \t]*((?:"(?:[^"]|"")+"|\w+)\.(?:"(?:[^"]|"")+"|\w+))(?:[ \t]|$)`)

func splitWords(line string) ([]string, error) {
	var first []string
	if match := sqlQuotedName.FindStringSubmatch(line); match != nil {
		first, line = match[1:], line[len(match[0]):]
	}
	words, err := shellquote.Split(line)
	if err != nil {
		return nil, fault.Hint(errors.New("a quote is never closed"), "quote as in a shell; a comment starts with #")
	}
	return append(first, words...), nil
}
