package warehouse_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

const sourcesFile = "study/models/sources.yml"

type sourceTable struct {
	Name, Description string
	Config            struct{ Meta map[string]string }
	Columns           []struct {
		Name, Description string
		DataTests         []string `yaml:"data_tests"`
	}
}

// readSources returns the tables of sources.yml by source.table, and those names in order.
func readSources(t *testing.T, box *rig.Sandbox) (map[string]sourceTable, string) {
	t.Helper()
	var file struct {
		Sources []struct {
			Name   string
			Tables []sourceTable
		}
	}
	check.Must(t, yaml.Unmarshal([]byte(box.ReadFile(sourcesFile)), &file))
	tables, names := map[string]sourceTable{}, []string{}
	for _, source := range file.Sources {
		for _, table := range source.Tables {
			tables[source.Name+"."+table.Name], names = table, append(names, source.Name+"."+table.Name)
		}
	}
	return tables, strings.Join(names, " ")
}

var (
	jinjaLiteral   = regexp.MustCompile(`^\{\{ ("[^{}]*") \}\}$`)
	jinjaDelimiter = regexp.MustCompile(`\{[{%#]|[\r\n]`)
)

// rendered is Jinja for the two forms that may be in sources.yml: one string
// literal, or text with nothing to act on. The tests of make dbt ask Jinja itself.
func rendered(t *testing.T, value string) string {
	t.Helper()
	if match := jinjaLiteral.FindStringSubmatch(value); match != nil {
		text, err := strconv.Unquote(match[1])
		check.Must(t, err)
		return text
	}
	if jinjaDelimiter.MatchString(value) {
		t.Errorf("Jinja would change %q", value)
	}
	return value
}

// rows reads a source where dbt-duckdb would.
func (s sourceTable) rows(t *testing.T) [][]string {
	t.Helper()
	unformat := strings.NewReplacer("{{", "{", "}}", "}", "{", "'a field'", "}", "'a field'")
	return duck.Query(t, "FROM "+unformat.Replace(rendered(t, s.Config.Meta["external_location"])))
}

func (s sourceTable) labels() (all []string) {
	for _, column := range s.Columns {
		all = append(all, column.Name+"="+column.Description)
	}
	return all
}

func withProject(t *testing.T) *rig.Sandbox {
	box := rig.Offline(t)
	put(t, box, "comp", "funda", "Updated 2026-01-07", column{"gvkey", "Key"}, column{"at", "Assets"}, column{"lt", "Debts"})
	put(t, box, "crsp", "dsi", "Updated 2025-02-08", column{name: "date"})
	put(t, box, "crsp", "msi", "", column{name: "date"})
	box.OK("pqrepo dbt study")
	return box
}

func TestNewProject(t *testing.T) {
	box := withProject(t)
	put(t, box, "", "notes", "", column{name: "note"})
	box.OK("pqrepo archive crsp.msi")
	box.WriteFile(box.Data("crsp/junk.parquet"), "junk")
	result := box.OK("rm -r study; pqrepo dbt study")
	check.Contains(t, result.Stderr, "skipped crsp.junk")
	check.Contains(t, result.Stdout, box.Path("study/dbt_project.yml")+"\n", box.Path(sourcesFile)+"\n", "study/.gitignore\n")

	tables, names := readSources(t, box)
	check.Equal(t, names, "main.notes comp.funda crsp.dsi")
	check.Equal(t, tables["comp.funda"].Description, "Updated 2026-01-07")
	check.Equal(t, tables["comp.funda"].labels(), []string{"gvkey=Key", "at=Assets", "lt=Debts"})
	check.Equal(t, tables["comp.funda"].rows(t), [][]string{{"gvkey", "at", "lt"}})
	check.Equal(t, tables["main.notes"].rows(t), [][]string{{"note"}})
	check.Equal(t, box.OK("pqrepo dbt study").Stdout, "")
}

func TestProjectNames(t *testing.T) {
	box := withProject(t)
	for folder, name := range map[string]string{"dbt": "pq_dbt", "2026 O'Neil: {{x}}": "pq_2026_o_neil____x__", "a/b/No": "pq_no"} {
		box.OK(`pqrepo dbt "$1"`, folder)
		var project struct{ Name, Profile string }
		var profiles map[string]struct {
			Target  string
			Outputs map[string]struct{ Type string }
		}
		check.Must(t, yaml.Unmarshal([]byte(box.ReadFile(folder+"/dbt_project.yml")), &project))
		check.Must(t, yaml.Unmarshal([]byte(box.ReadFile(folder+"/profiles.yml")), &profiles))
		check.Equal(t, project.Name, name)
		check.Equal(t, profiles[project.Profile].Outputs[profiles[project.Profile].Target].Type, "duckdb")
	}
}

func TestTextStaysTextInYAML(t *testing.T) {
	box := rig.Offline(t)
	moveRepository(t, box, awkwardFolder)
	for i, text := range awkward {
		put(t, box, "s", "t"+strconv.Itoa(i), text, column{text, text})
		put(t, box, text, text, "", column{name: text})
	}
	addLookalikes(t, box)
	check.Contains(t, box.OK("pqrepo dbt study").Stderr, `"O'Neil"."O'Neil" is source('O_Neil', 'O_Neil')`)

	tables, _ := readSources(t, box)
	check.Equal(t, len(tables), 2*len(awkward))
	for name, table := range tables {
		if !regexp.MustCompile(`^[\pL\d_]+\.[\pL\d_]+$`).MatchString(name) {
			t.Errorf("the source %q has no plain name", name)
		}
		check.Equal(t, table.rows(t), [][]string{{rendered(t, table.Columns[0].Name)}})
	}
	for i, text := range awkward {
		table := tables["s.t"+strconv.Itoa(i)]
		check.Equal(t, rendered(t, table.Description), text)
		check.Equal(t, rendered(t, table.Columns[0].Description), text)
	}
	check.Equal(t, box.OK("pqrepo dbt study").Stdout, "")
}

func TestOwnFilesAreNoSources(t *testing.T) {
	box := withProject(t)
	check.Must(t, os.Mkdir(box.Data("derived"), 0o700))
	for name, owner := range map[string]string{"ours": "pq_study:derived/ours", "theirs": "pq_other:derived/theirs", "copied": "pq_study:derived/ours"} {
		_, err := duck.DB(t).Exec("COPY (SELECT 1 AS n) TO " + duck.Quote(box.Data("derived/"+name+".parquet")) + " (KV_METADATA {'pqpipe.dbt': '" + owner + "'})")
		check.Must(t, err)
	}
	box.OK("mv study moved; pqrepo dbt moved; mv moved study")
	_, names := readSources(t, box)
	check.Equal(t, names, "comp.funda crsp.dsi crsp.msi derived.copied derived.theirs")
}

func TestRefusalsChangeNothing(t *testing.T) {
	box := withProject(t)
	put(t, box, "crsp", "new", "", column{name: "c"})
	snapshot := func() (all []string) {
		for _, name := range box.Files(box.Dir) {
			all = append(all, name, box.ReadFile(name))
		}
		return all
	}
	refused := func(status int, script, message string) {
		t.Helper()
		before := snapshot()
		box.Fails(status, script, message)
		check.Equal(t, snapshot(), before)
	}
	refused(2, "pqrepo dbt ''", "is empty")
	refused(1, "unset DATA_DIR; cd study; pqrepo dbt .", "found no tables")
	refused(1, "pqrepo dbt study/profiles.yml", "not a directory")
	box.WriteFile("other/dbt_project.yml", "name: other\n")
	refused(1, "pqrepo dbt other", "does not use pqpipe's macros")
	check.Must(t, os.Remove(box.Path("study/profiles.yml")))
	for text, message := range map[string]string{
		"sources: [": "sources.yml: yaml: line 1", "- a\n": "not a YAML mapping", "a: 1\n---\nb: 2\n": "more than one", "a\x00": "sources.yml",
	} {
		box.WriteFile(sourcesFile, text)
		refused(1, "pqrepo dbt study", message)
	}
}
