package repo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/lib/tablename"
)

var spellings = map[string]string{
	"dsf_v2": "dsf_v2", "My Data": "My Data", "t.v2": "t.v2", "株価": "株価", "100%": "100%", "a-b": "a-b", "archive": "archive", "common": "common",
	"..": "%2E%2E", "../x": "%2E.%2Fx", `a\b`: "a%5Cb", ".hidden": "%2Ehidden", "-rf": "%2Drf", "a\nb": "a%0Ab", "a:b?*": "a%3Ab%3F%2A",
	"end.": "end%2E", " x ": "%20x%20", "a%2Fb": "a%252Fb", "x.parquet": "x%2Eparquet", "nul": "%6Eul", "COM1.x": "%43OM1.x", "\xff": "%FF",
}

func TestEscape(t *testing.T) {
	for name, want := range spellings {
		if got := escape(name); got != want {
			t.Errorf("%q is spelled %q, want %q", name, got, want)
		}
	}
}

func FuzzEscape(f *testing.F) {
	for name := range spellings {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		spelling := escape(name)
		if unescape(spelling) != name {
			t.Errorf("%q is spelled %q, which reads as %q", name, spelling, unescape(spelling))
		}
		if name != "" && (!filepath.IsLocal(spelling) || strings.ContainsAny(spelling, "/\\\x00\n:") || spelling[0] == '.' || hasExtension(spelling)) {
			t.Errorf("%q has the unsafe spelling %q", name, spelling)
		}
	})
}

func TestLongestNames(t *testing.T) {
	r := newRepo(t)
	for _, table := range []string{strings.Repeat("/", 63), strings.Repeat("x", MaxNameSize)} {
		file := publish(t, r, tablename.Name{Schema: table, Table: table}, vintage{id: "a"}, Policy{})
		if _, err := r.Archive(t.Context(), file); err != nil {
			t.Error(err)
		}
	}
	if _, err := r.Place(tablename.Name{Table: strings.Repeat("x", MaxNameSize+1)}); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

func TestUnescapedFileKeepsItsPlace(t *testing.T) {
	r := newRepo(t)
	for _, table := range []string{"aux", "what?", "a%41"} {
		path := filepath.Join(r.Root, table+extension)
		must(t, os.WriteFile(path, nil, 0o600))
		if file, err := r.Place(tablename.Name{Table: table}); err != nil || file.Path != path || r.At(path) != file {
			t.Errorf("%q is at %v (%v)", table, file, err)
		}
	}
}

// caseBlindLstat finds the last part of a path in any case.
func caseBlindLstat(path string) (fs.FileInfo, error) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), filepath.Base(path)) {
			return entry.Info()
		}
	}
	return nil, fs.ErrNotExist
}

func TestCaseBlindDisk(t *testing.T) {
	lstat = caseBlindLstat
	defer func() { lstat = os.Lstat }()
	r := newRepo(t)
	lower, upper := tablename.Name{Schema: "s", Table: "prices"}, tablename.Name{Schema: "s", Table: "Prices"}
	racing, err := r.Place(upper)
	must(t, err)
	draft := draftOf(t, r, racing, vintage{id: "upper"})
	publish(t, r, lower, vintage{id: "lower"}, Policy{})
	publish(t, r, lower, vintage{id: "lower again"}, Policy{})

	if _, err := r.Publish(t.Context(), Policy{}, draft); !errors.Is(err, errOtherCase) {
		t.Errorf("a draft begun earlier: %v", err)
	}
	for _, name := range []tablename.Name{upper, {Schema: "S", Table: "other"}} {
		if _, err := r.Place(name); !errors.Is(err, errOtherCase) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if file, err := r.Find("S.Prices", Current); err != nil || file.Name != lower {
		t.Errorf("an unquoted name found %v (%v)", file, err)
	}
}
