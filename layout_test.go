package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"recached/cmd"
)

// These tests hold the code to the rules in docs/architecture.md.

// A sourceFile is a Go file of this module.
type sourceFile struct {
	*ast.File
	// path is relative to the module's root, with forward slashes.
	path      string
	positions *token.FileSet
}

func (f sourceFile) isTest() bool { return strings.HasSuffix(f.path, "_test.go") }

func (f sourceFile) isIn(folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(f.path, folder+"/") })
}

// isProduct is false for tests, and for the tools that only tests and developers use.
func (f sourceFile) isProduct() bool {
	return !f.isTest() && !f.isIn("internal/testtools", "fixtures", "man")
}

func (f sourceFile) at(node ast.Node) token.Position { return f.positions.Position(node.Pos()) }

func sourceFiles(t *testing.T) (files []sourceFile) {
	t.Helper()
	positions := token.NewFileSet()
	err := filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata"):
			return filepath.SkipDir
		case filepath.Ext(name) != ".go":
			return nil
		}
		file, err := parser.ParseFile(positions, name, nil, 0)
		files = append(files, sourceFile{File: file, path: filepath.ToSlash(name), positions: positions})
		return err
	})
	if err != nil || len(files) < 100 {
		t.Fatalf("read %d files: %v", len(files), err)
	}
	return files
}

func TestImportsPointOnlyDownwards(t *testing.T) {
	// Each top-level folder may import itself and those before it.
	layers := []string{"internal", "idbdump", "replay", "inspect", "migrate", "cmd", "main.go"}
	layerOf := func(name string) int {
		top, _, _ := strings.Cut(name, "/")
		return slices.Index(layers, top)
	}
	for _, file := range sourceFiles(t) {
		for _, spec := range file.Imports {
			imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "recached/")
			if !isOurs || !file.isProduct() {
				continue
			}
			if layerOf(imported) > layerOf(file.path) || strings.HasPrefix(imported, "internal/testtools") {
				t.Errorf("%s may not import %s", file.path, imported)
			}
		}
	}
}

func TestNoLibraryNamesAFlagOrACommand(t *testing.T) {
	var names []string
	for _, command := range cmd.Root().Commands() {
		names = append(names, "recached "+command.Name())
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	}
	namesOne := regexp.MustCompile(`(` + strings.Join(names, "|") + `)($|[^\w-])`)
	for _, file := range sourceFiles(t) {
		// The deprecated Finding.Run is a list of flags, and must keep its values.
		if !file.isProduct() || file.isIn("cmd") || file.path == "inspect/deprecated.go" {
			continue
		}
		for node := range ast.Preorder(file.File) {
			if literal, isLiteral := node.(*ast.BasicLit); isLiteral && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value)
				if name := namesOne.FindString(text); name != "" {
					t.Errorf("%s names %q; return a typed error or an action, and word it in cmd", file.at(node), name)
				}
			}
		}
	}
}

func TestOnlyTheMobileKindAsksWhetherACacheIsMobile(t *testing.T) {
	for _, file := range sourceFiles(t) {
		// replay/platform.go is the table that lists the platforms.
		if !file.isProduct() || strings.Contains(file.path, "mobile") || file.path == "replay/platform.go" {
			continue
		}
		for node := range ast.Preorder(file.File) {
			if namesMobile(node) {
				t.Errorf("%s asks whether a cache is mobile", file.at(node))
			}
		}
	}
}

// namesMobile finds cache.Mobile, replay.Mobile, a comparison with Mobile, and isMobile.
func namesMobile(node ast.Node) bool {
	isNamed := func(expression ast.Node, name string) bool {
		identifier, isIdentifier := expression.(*ast.Ident)
		return isIdentifier && identifier.Name == name
	}
	switch node := node.(type) {
	case *ast.SelectorExpr:
		return isNamed(node.Sel, "Mobile")
	case *ast.BinaryExpr:
		return isNamed(node.X, "Mobile") || isNamed(node.Y, "Mobile")
	}
	return isNamed(node, "isMobile")
}

func TestNoWorkHidesInTheInitialiserOfAnIfOrASwitch(t *testing.T) {
	for _, file := range sourceFiles(t) {
		for node := range ast.Preorder(file.File) {
			var initialiser ast.Stmt
			switch statement := node.(type) {
			case *ast.IfStmt:
				initialiser = statement.Init
			case *ast.SwitchStmt:
				initialiser = statement.Init
			}
			if initialiser != nil && !onlyPreparesTheCondition(initialiser) {
				t.Errorf("%s: make the initialiser a statement of its own", file.at(initialiser))
			}
		}
	}
}

// onlyPreparesTheCondition accepts a declaration of new variables, and "err = f()".
func onlyPreparesTheCondition(initialiser ast.Stmt) bool {
	assignment, isAssignment := initialiser.(*ast.AssignStmt)
	if !isAssignment {
		return false
	}
	name, isName := assignment.Lhs[0].(*ast.Ident)
	return assignment.Tok == token.DEFINE || len(assignment.Lhs) == 1 && isName && name.Name == "err"
}

func TestEveryPackageOfOver150LinesHasTests(t *testing.T) {
	lines, hasTests := map[string]int{}, map[string]bool{}
	for _, file := range sourceFiles(t) {
		if folder := path.Dir(file.path); file.isTest() {
			hasTests[folder] = true
		} else {
			lines[folder] += file.positions.File(file.Pos()).LineCount()
		}
	}
	for folder, count := range lines {
		if count > 150 && !hasTests[folder] {
			t.Errorf("%s has %d lines and no tests", folder, count)
		}
	}
}
