package docs

import (
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
)

func TestImportsPointDownThePackageTable(t *testing.T) {
	rowOf := map[string]int{}
	for i, line := range strings.Split(readFile(t, "docs/architecture.md"), "\n") {
		for _, name := range regexp.MustCompile("`([a-z]+)`").FindAllStringSubmatch(line, -1) {
			if strings.HasPrefix(line, "|") {
				rowOf[name[1]] = i
			}
		}
	}
	folders, err := os.ReadDir(inCheckout(t, "lib"))
	check.Must(t, err)
	var packages []string
	for _, folder := range folders {
		packages = append(packages, folder.Name())
	}
	check.Equal(t, slices.Sorted(maps.Keys(rowOf)), packages)

	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./lib/...")
	list.Dir = inCheckout(t, ".")
	listing, err := list.Output()
	check.Must(t, err)
	ours := regexp.MustCompile(`pqpipe/lib/([a-z]+)`)
	for line := range strings.Lines(string(listing)) {
		names := ours.FindAllStringSubmatch(line, -1)
		for _, imported := range names[1:] {
			if rowOf[imported[1]] < rowOf[names[0][1]] {
				t.Errorf("%s imports %s, which stands above it", names[0][1], imported[1])
			}
		}
	}
}

func TestPgplanLinksNoArrow(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "./cmd/pgplan")
	list.Dir = inCheckout(t, ".")
	listing, err := list.Output()
	check.Must(t, err)
	check.Contains(t, string(listing), "pgconn")
	check.Is(t, "packages of Arrow", strings.Count(string(listing), "arrow-go"), 0)
}
