// Package docs holds the README and docs/ against the product: it runs the
// commands that they show, follows their links, and compares their flags with --help.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/pqpipe/pqpipe/test/project"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type page struct {
	name    string // such as docs/types.md
	blocks  []block
	spans   []string // inline code
	links   []string
	anchors []string
}

type block struct{ language, code string }

func inCheckout(t *testing.T, name string) string {
	t.Helper()
	root, err := project.Root()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(root, name)
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(inCheckout(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func readPages(t *testing.T) []page {
	t.Helper()
	entries, err := os.ReadDir(inCheckout(t, "docs"))
	if err != nil {
		t.Fatal(err)
	}
	pages := []page{readPage(t, "README.md")}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".md" {
			pages = append(pages, readPage(t, "docs/"+entry.Name()))
		}
	}
	return pages
}

func readPage(t *testing.T, name string) page {
	t.Helper()
	p, source := page{name: name}, []byte(readFile(t, name))
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	walk(tree, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			p.blocks = append(p.blocks, block{string(node.Language(source)), string(node.Lines().Value(source))})
		case *ast.CodeBlock:
			t.Errorf("%s: an indented block needs a fence and a language:\n%s", name, node.Lines().Value(source))
		case *ast.CodeSpan:
			p.spans = append(p.spans, plainText(node, source))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.anchors = append(p.anchors, anchor(plainText(node, source)))
		}
	})
	return p
}

func walk(root ast.Node, visit func(ast.Node)) {
	visit(root)
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		walk(child, visit)
	}
}

func plainText(root ast.Node, source []byte) (plain string) {
	walk(root, func(node ast.Node) {
		if node, ok := node.(*ast.Text); ok {
			plain += string(node.Value(source))
		}
	})
	return plain
}

var punctuation = regexp.MustCompile(`[^\pL\pN _-]`)

// anchor names a heading as GitHub does.
func anchor(heading string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
