package tablename

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/pqpipe/pqpipe/lib/fault"
)

// Nearest returns the known name that a mistyped one most likely meant, or ""
// if none is close.
func Nearest(typed string, known []string) string {
	const longest = 255 // of a file's name; the cost grows with the length
	if len(typed) > longest {
		return ""
	}
	best, bestDistance := "", 2+len(typed)/3
	for _, name := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); d < bestDistance {
			best, bestDistance = name, d
		}
	}
	return best
}

// Suggest adds the nearest known name to err as a hint, if one is close.
func Suggest(err error, typed string, known []string) error {
	if nearest := Nearest(typed, known); nearest != "" {
		return DidYouMean(err, nearest)
	}
	return err
}

// DidYouMean adds a name to err as a hint.
func DidYouMean(err error, name string) error { return fault.Hint(err, "did you mean %s?", name) }
