package stamp_test

import (
	"fmt"

	"github.com/pqpipe/pqpipe/lib/stamp"
)

func ExampleParse() {
	source, _ := stamp.Parse("Daily Stock (Updated 2026-01-07)")
	local, _ := stamp.Parse("Last modified: 11/26/2025 01:40:41")
	_, dated := stamp.Parse("Daily Stock")
	fmt.Println(source, source.Compare(local), dated)
	// Output: 2026-01-07 1 false
}
