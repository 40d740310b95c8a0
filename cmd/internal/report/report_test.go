package report

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"slices"
	"testing"

	"recached/inspect"
	"recached/replay"
)

func allReports() []Report {
	return []Report{
		&Change{}, &Check{}, &Diff{}, &Explain{}, &Export{}, &Failure{}, &Flush{}, &Help{},
		&Inspect{}, &Items{}, &List{}, &Recover{}, &Replay{}, &Script{}, &Send{},
	}
}

func TestTheTestsKnowEveryReport(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "report.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	declared := 0
	for _, declaration := range file.Decls {
		if function, isFunction := declaration.(*ast.FuncDecl); isFunction && function.Name.Name == "isReport" {
			declared++
		}
	}
	if declared != len(allReports()) {
		t.Errorf("%d reports are declared, and allReports has %d", declared, len(allReports()))
	}
}

// A format that gets a function or a replayed cache could show something that the other formats cannot.
func TestReportsArePlainData(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(path string, typ reflect.Type)
	visit = func(path string, typ reflect.Type) {
		if seen[typ] {
			return
		}
		seen[typ] = true
		switch typ.Kind() {
		case reflect.Func, reflect.Chan, reflect.Interface:
			t.Errorf("%s is a %s", path, typ.Kind())
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(path, typ.Elem())
		case reflect.Struct:
			if typ == reflect.TypeFor[replay.Cache]() {
				t.Errorf("%s is a replayed cache", path)
			}
			for _, field := range reflect.VisibleFields(typ) {
				if field.IsExported() {
					visit(path+"."+field.Name, field.Type)
				}
			}
		}
	}
	for _, r := range allReports() {
		visit(reflect.TypeOf(r).Elem().Name(), reflect.TypeOf(r))
	}
}

func TestAVerdictCountsErrorsAndWarningsButNotInfo(t *testing.T) {
	findings := []inspect.Finding{
		{ID: "first", Severity: inspect.Warning, Message: "One."},
		{ID: "second", Severity: inspect.Warning, Message: "Two."},
		{ID: "note", Severity: inspect.Info, Message: "Three."},
	}
	got := NewVerdict(findings, "nothing waits", "the server.", "recached check x")
	if !slices.Equal(got.Problems, []string{"first", "second"}) || got.Worst != inspect.Warning || got.CheckCommand == "" {
		t.Errorf("with two warnings, got %+v", got)
	}
	got = NewVerdict(findings[2:], "nothing waits", "the server.", "recached check x")
	if got.Problems != nil || got.Worst != "" || got.CheckCommand != "" {
		t.Errorf("with only info, got %+v", got)
	}
}
