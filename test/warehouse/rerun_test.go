package warehouse_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
)

func TestRerunUpdatesSourcesAndKeepsEdits(t *testing.T) {
	box := withProject(t)
	edit(t, box, sourcesFile, `description: "Key"`, "description: My key # checked\n            data_tests: [unique, not_null]")
	edit(t, box, sourcesFile, `      - name: "msi"`, "      - name: mine\n      # Monthly.\n      - name: msi")
	edit(t, box, "study/profiles.yml", "threads: 2", "threads: 8")
	edit(t, box, "study/macros/pqpipe/files.sql", "zstd", "snappy")
	box.WriteFile("study/models/mine.sql", "select 1")
	// As Notepad saves it.
	box.WriteFile(sourcesFile, "\uFEFF"+strings.ReplaceAll(box.ReadFile(sourcesFile), "\n", "\r\n"))
	edited := box.ReadFile(sourcesFile)
	check.Equal(t, box.OK("pqrepo dbt study").Stdout, "")
	check.Equal(t, box.ReadFile(sourcesFile), edited)

	put(t, box, "comp", "funda", "Updated 2026-02-01", column{"gvkey", "New key"}, column{"fyear", "Year"}, column{"at", "Assets - Total"})
	put(t, box, "ff", "factors", "", column{name: "rf"})
	box.OK("pqrepo remove crsp.dsi")
	moveRepository(t, box, awkwardFolder)
	result := box.OK("pqrepo dbt study")
	check.Equal(t, result.Stdout, box.Path("study/macros/pqpipe/repository.sql")+"\n"+box.Path(sourcesFile)+"\n")
	check.Equal(t, result.Stderr, "")

	tables, names := readSources(t, box)
	check.Equal(t, names, "comp.funda crsp.mine crsp.msi ff.factors")
	funda := tables["comp.funda"]
	check.Equal(t, funda.Description, "Updated 2026-02-01")
	check.Equal(t, funda.labels(), []string{"gvkey=My key", "fyear=Year", "at=Assets - Total"})
	check.Equal(t, funda.Columns[0].DataTests, []string{"unique", "not_null"})
	check.Equal(t, funda.rows(t), [][]string{{"gvkey", "fyear", "at"}})
	check.Contains(t, box.ReadFile(sourcesFile), "# checked", "# Monthly.", "# The repository's files.")
	check.Contains(t, box.ReadFile("study/profiles.yml"), "threads: 8")
	check.Contains(t, box.ReadFile("study/macros/pqpipe/files.sql"), "snappy")
	check.Equal(t, box.ReadFile("study/models/mine.sql"), "select 1")
	check.Equal(t, box.OK("pqrepo dbt study").Stdout, "")
}

func TestEditedSourceOutlivesItsFile(t *testing.T) {
	box := withProject(t)
	edit(t, box, sourcesFile, `description: "Updated 2025-02-08"`, "description: \"Updated 2025-02-08\"\n        tags: [daily]")
	box.OK(`rm -r "$DATA_DIR/crsp"`)
	for range 2 {
		check.Contains(t, box.OK("pqrepo dbt study").Stderr, "crsp.dsi is gone from the repository")
		_, names := readSources(t, box)
		check.Equal(t, names, "comp.funda crsp.dsi")
	}

	put(t, box, "crsp", "dsi", "Updated 2026-02-08", column{name: "date"})
	put(t, box, "crsp", "msi", "", column{name: "date"})
	box.OK(`rm -r "$DATA_DIR/comp"; pqrepo dbt study`)
	tables, names := readSources(t, box)
	check.Equal(t, names, "crsp.dsi crsp.msi")
	check.Equal(t, tables["crsp.dsi"].Description, "Updated 2026-02-08")
	check.Contains(t, box.ReadFile(sourcesFile), "tags: [daily]")
}

func TestDeletedSourcesStayDeleted(t *testing.T) {
	for _, emptied := range []string{"", " []"} {
		box := withProject(t)
		head, _, _ := strings.Cut(box.ReadFile(sourcesFile), "\n      - name: \"dsi\"")
		box.WriteFile(sourcesFile, head+emptied+"\n")
		put(t, box, "crsp", "new", "", column{name: "c"})
		box.OK("pqrepo dbt study; pqrepo dbt study")
		_, names := readSources(t, box)
		check.Equal(t, names, "comp.funda crsp.new")

		check.Must(t, os.Remove(box.Path(sourcesFile)))
		box.OK("pqrepo dbt study")
		_, names = readSources(t, box)
		check.Equal(t, names, "comp.funda crsp.dsi crsp.msi crsp.new")
	}
}

func TestAnchorsSurvive(t *testing.T) {
	box := withProject(t)
	edit(t, box, sourcesFile, `"Debts"`, `&debts "Debts"`)
	edit(t, box, sourcesFile, `"Updated 2025-02-08"`, `*debts`)
	put(t, box, "comp", "funda", "", column{"gvkey", "Key"})
	box.OK("pqrepo dbt study")
	tables, _ := readSources(t, box)
	check.Equal(t, tables["comp.funda"].labels(), []string{"gvkey=Key", "lt=Debts"})
	check.Equal(t, tables["crsp.dsi"].Description, "Debts")
}

// A coauthor's clone may lack .pqpipe, and has the repository elsewhere.
func TestRerunWithoutTheBase(t *testing.T) {
	box := withProject(t)
	edit(t, box, sourcesFile, `"Key"`, `Mine`)
	edit(t, box, "study/profiles.yml", "threads: 2", "threads: 8")
	moveRepository(t, box, "elsewhere")
	check.Contains(t, box.OK("rm -r study/.pqpipe; pqrepo dbt study").Stderr, "kept your profiles.yml")
	tables, _ := readSources(t, box)
	check.Equal(t, tables["comp.funda"].labels()[0], "gvkey=Mine")
	check.Equal(t, tables["crsp.dsi"].rows(t), [][]string{{"date"}})
	check.Contains(t, box.ReadFile("study/macros/pqpipe/repository.sql"), box.DataDir)
}

func TestUneditedMacrosAreUpgraded(t *testing.T) {
	box := withProject(t)
	const macros = "macros/pqpipe/views.sql"
	latest := box.ReadFile("study/" + macros)
	box.WriteFile("study/"+macros, "an earlier release's")
	box.WriteFile("study/.pqpipe/"+macros+".base", "an earlier release's")
	box.OK("pqrepo dbt study")
	check.Equal(t, box.ReadFile("study/"+macros), latest)
}
