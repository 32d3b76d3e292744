package atomicfile_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pqpipe/pqpipe/lib/atomicfile"
)

func ExampleCreate() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(folder, "notes.txt")
	draft, err := atomicfile.Create(path, atomicfile.KeepMode)
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	defer draft.Discard()
	fmt.Fprint(draft, "all or nothing")

	before, _ := os.ReadFile(path)
	err = draft.Commit()
	after, _ := os.ReadFile(path)
	fmt.Printf("%q %v %q\n", before, err, after)
	// Output: "" <nil> "all or nothing"
}
