package main

import (
	"strings"
	"testing"
)

func TestAnIncompleteRunIsNeverAResult(t *testing.T) {
	b := &bench{options: options{Runs: 1}, ctx: t.Context(), scratch: t.TempDir()}
	counted, exported := floor(table{rows: 7}), pqpipe(table{schema: "s", name: "t"})
	for _, c := range []struct {
		who          contender
		script, want string
	}{
		{counted, "echo 6", "6 rows of 7"},
		{counted, "echo 7; echo broken >&2; exit 1", "broken"},
		{exported, "true", "no such file"},
		{exported, "mkdir s; echo cut short > s/t.parquet", "parquet"},
	} {
		c.who.command = []string{"/bin/sh", "-c", c.script}
		if _, err := b.race(course{}, c.who); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", c.script, err, c.want)
		}
	}
}
