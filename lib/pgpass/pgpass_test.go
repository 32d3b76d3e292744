package pgpass

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

var ann = Key{"db", "5432", "wrds", "ann"}

func fileWith(t *testing.T, text string, mode os.FileMode) File {
	t.Helper()
	file := File{Path: filepath.Join(t.TempDir(), ".pgpass")}
	if err := errors.Join(os.WriteFile(file.Path, []byte(text), mode), os.Chmod(file.Path, mode)); err != nil {
		t.Fatal(err)
	}
	return file
}

func lookUp(file File, key Key) (string, error) {
	entry, err := file.Find(key)
	if entry == nil {
		return "", err
	}
	return entry.Password()
}

func TestFind(t *testing.T) {
	for text, want := range map[string]string{
		`db:5432:wrds:ann:a\:b\\c $#'" `:                       `a:b\c $#'" `,
		`db:5432:wrds:ann:\$a\!\ \#`:                           "$a! #",
		"\ufeffdb:5432:wrds:ann:pw\r\n":                        "pw",
		"# caf\xe9\r\r  DB:5432:wrds:ann:pw\r":                 "pw",
		"#db:5432:wrds:ann:no\nbroken\n*:*:*:*:pw\ndb:*:*:*:x": "pw",
		`\*:5432:wrds:ann:no`:                                  "",
		"db:5432:wrds:Ann:no\ndb:5433:wrds:ann:no":             "",
		"db:5432:wrds:ann:p\xe4\\":                             "p\xe4\\",
	} {
		if got, err := lookUp(fileWith(t, text, 0o400), ann); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestLocalhostStandsForASocket(t *testing.T) {
	got, err := lookUp(fileWith(t, "localhost:*:*:*:pw", 0o600), Key{t.TempDir(), "5432", "d", "u"})
	if got != "pw" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAPasswordIsNeverCutOrChanged(t *testing.T) {
	for _, password := range []string{`a:b`, `a\b`, `a\\:b`} {
		if got, err := lookUp(fileWith(t, "*:*:*:*:"+password, 0o600), ann); !errors.Is(err, errBareCharacter) {
			t.Errorf("%s: got %q, %v", password, got, err)
		}
	}
}

func TestALooseFileIsIgnored(t *testing.T) {
	for _, mode := range []os.FileMode{0o640, 0o604, 0o610} {
		got, err := lookUp(fileWith(t, "*:*:*:*:pw", mode), ann)
		if got != "" || !errors.Is(err, ErrIgnored) || !strings.Contains(err.Error(), "chmod 0600") {
			t.Errorf("%v: got %q, %v", mode, got, err)
		}
	}
}

func TestSave(t *testing.T) {
	const entry = `db:5432:wrds:ann:n\:w`
	for before, want := range map[string]string{
		"":                     entry + "\n",
		"# caf\xe9\nx:1:d:u:p": "# caf\xe9\nx:1:d:u:p\n" + entry + "\n",
		"x:1:d:u:p\r\n*:*:*:*:p\r\ndb:5432:wrds:ann:old\r\n# end": "x:1:d:u:p\r\n" + entry + "\r\n*:*:*:*:p\r\n# end",
		"# a\ndb:5432:wrds:ann:old\n# b\n":                        "# a\n" + entry + "\n# b\n",
	} {
		for _, mode := range []os.FileMode{0o400, 0o644} {
			file := fileWith(t, before, mode)
			if err := file.Save(t.Context(), ann, "n:w"); err != nil {
				t.Fatal(err)
			}
			got, _ := os.ReadFile(file.Path)
			if info, _ := os.Stat(file.Path); string(got) != want || info.Mode().Perm() != 0o600 {
				t.Errorf("%q became %q at %v", before, got, info.Mode())
			}
		}
	}
}

func TestSimultaneousSavesLoseNothing(t *testing.T) {
	file := fileWith(t, "", 0o600)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if err := file.Save(t.Context(), Key{"db", "1", "d", fmt.Sprint("user", i)}, "pw"); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if users, err := file.Users(Key{"db", "1", "d", ""}); len(users) != 8 {
		t.Errorf("got %v, %v", users, err)
	}
}

// FuzzSave holds that a saved password is the one found, and that every other
// entry outlives saving and removing.
func FuzzSave(f *testing.F) {
	f.Add("*:*:*:*:old\r\n#c\ndb:1:d:ann:x", "db", "ann", `a:\ b`)
	f.Add("a:b:c:d:e\\", "#h", "*", "\\")
	f.Add("\r", "::1", "a:b", " ")
	f.Fuzz(func(t *testing.T, before, host, user, password string) {
		key := Key{host, "1", "d", user}
		line, err := format(key, password)
		if err != nil {
			return
		}
		after := withEntry(before, key, line)
		entries := parse(after)
		first := slices.IndexFunc(entries, func(e Entry) bool { return e.matches(key, true) })
		if first < 0 {
			t.Fatalf("no entry in %q", after)
		}
		if got, err := entries[first].Password(); got != password || err != nil {
			t.Fatalf("%q gives %q, %v", after, got, err)
		}
		others := func(text string) (lines []string) {
			for _, entry := range parse(text) {
				if !entry.matches(key, false) {
					lines = append(lines, strings.Join(entry.fields[:], ":")+":"+entry.password)
				}
			}
			return lines
		}
		removed := withoutEntries(after, key)
		if want := others(before); !slices.Equal(others(after), want) || !slices.Equal(others(removed), want) || len(parse(removed)) != len(want) {
			t.Fatalf("%q became %q, then %q", before, after, removed)
		}
	})
}
