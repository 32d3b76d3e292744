package tablename_test

import (
	"fmt"
	"log"

	"github.com/pqpipe/pqpipe/lib/tablename"
)

func ExampleParse() {
	typed, err := tablename.Parse(`"My Data".Trades`)
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range typed.Candidates() {
		fmt.Println(name.SQL())
	}
	// Output:
	// "My Data"."Trades"
	// "My Data"."trades"
}
