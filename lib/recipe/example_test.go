package recipe_test

import (
	"fmt"
	"log"

	"github.com/pqpipe/pqpipe/lib/recipe"
)

func ExampleParseList() {
	tables, err := recipe.ParseList("# Daily files\ncrsp.dsi\ncrsp.dsf --type permno=int32 --drop '^cfac'\n")
	if err != nil {
		log.Fatal(err)
	}
	for _, table := range tables {
		fmt.Println(table.Table, table.Type, table.Drop)
	}
	// Output:
	// crsp.dsi [] []
	// crsp.dsf [permno=int32] [^cfac]
}

func ExampleSame() {
	fmt.Println(recipe.Same("crsp.dsf --type permno=int32", "crsp.dsf --numeric decimal --type permno=integer"))
	fmt.Println(recipe.Same("crsp.dsf --type permno=int32", "crsp.dsf --type permno=int64"))
	// Output:
	// true
	// false
}
