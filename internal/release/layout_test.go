package release

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// eachLibraryFile visits the library's Go files, without tests, by their path in the repository.
func eachLibraryFile(t *testing.T, visit func(name string, file *ast.File)) {
	t.Helper()
	for _, folder := range []string{"collect", "report", "render"} {
		err := fs.WalkDir(os.DirFS("../.."), folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/fixture/") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, 0)
			if err == nil {
				visit(name, file)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheLibraryNamesNoneOfOurFlags(t *testing.T) {
	offered, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	// Advice holds commands of kubectl, Flux and Helm, which share these with us.
	shared := []string{"--context", "--show-managed-fields", "--field-manager", "--overwrite"}
	eachLibraryFile(t, func(name string, file *ast.File) {
		for node := range ast.Preorder(file) {
			text, isText := node.(*ast.BasicLit)
			if !isText {
				continue
			}
			for _, flag := range regexp.MustCompile(`--[a-z][a-z-]+`).FindAllString(text.Value, -1) {
				if regexp.MustCompile("`"+flag+"[ `]").Match(offered) && !slices.Contains(shared, flag) {
					t.Errorf("%s names %s; use a phrase of package inputs", name, flag)
				}
			}
		}
	})
}

func TestOnlyAControllersOwnFileNamesItsKind(t *testing.T) {
	eachLibraryFile(t, func(name string, file *ast.File) {
		if !strings.HasPrefix(name, "report/") || strings.HasPrefix(name, "report/internal/verdict/") {
			return
		}
		for node := range ast.Preorder(file) {
			if selected, ok := node.(*ast.SelectorExpr); ok && fmt.Sprint(selected.X) == "snapshot" &&
				slices.ContainsFunc(snapshot.ApplierKinds, func(kind *snapshot.ApplierKind) bool { return kind.Kind == selected.Sel.Name }) {
				t.Errorf("%s names %s, so a new applier would get another's advice; use its Traits", name, selected.Sel.Name)
			}
		}
	})
}

func TestEveryRuleIsInItsList(t *testing.T) {
	var rules, listed []string
	eachLibraryFile(t, func(name string, file *ast.File) {
		for node := range ast.Preorder(file) {
			switch variable, ok := node.(*ast.ValueSpec); {
			case !ok || path.Dir(name) != "report/internal/rules" || len(variable.Values) != 1:
			case variable.Names[0].Name == "All":
				for _, item := range variable.Values[0].(*ast.CompositeLit).Elts {
					listed = append(listed, types.ExprString(item))
				}
			case strings.Contains(types.ExprString(variable.Values[0]), "&check.Rule{"):
				rules = append(rules, variable.Names[0].Name)
			}
		}
	})
	if len(rules) == 0 || !slices.Equal(slices.Sorted(slices.Values(rules)), slices.Sorted(slices.Values(listed))) {
		t.Errorf("the rules are %v, and the list has %v", rules, listed)
	}
}
