package plan_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/pqpipe/pqpipe/lib/plan"
)

// A stage of your own reads plans from os.Stdin, and passes them on with Write.
func ExampleAll() {
	in := strings.NewReader(`-- pqpipe plan 1
-- name: crsp.dsi
SELECT * FROM crsp.dsi;
-- end of plan
`)
	for p, err := range plan.All(context.Background(), in) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(p.Name, p.SQL)
	}
	// Output: crsp.dsi SELECT * FROM crsp.dsi
}
