package release

import (
	"bytes"
	"flag"
	"go/token"
	"go/types"
	"os"
	"path"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

var pin = flag.String("pin", "", "store the API of the checkout in this folder as the released one")

const (
	module     = "github.com/fluxaudit/fluxaudit/"
	reportPath = module + "report"
	// modelPath defines the types that report exports as aliases.
	modelPath = module + "report/internal/model"
)

var exported = []string{module + "collect", module + "collect/snapshot", reportPath, module + "render"}

func exportFile(pkg string) string { return path.Join("testdata", path.Base(pkg)+".export") }

func load(t *testing.T, dir string) map[string]*packages.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: dir}, append(exported, modelPath)...)
	if err != nil {
		t.Fatal(err)
	}
	byPath := map[string]*packages.Package{}
	for _, pkg := range loaded {
		byPath[pkg.PkgPath] = pkg
	}
	return byPath
}

func released(t *testing.T, pkg string) *types.Package {
	t.Helper()
	stored, err := os.ReadFile(exportFile(pkg))
	if err != nil {
		t.Fatal(err)
	}
	api, err := gcexportdata.Read(bytes.NewReader(stored), token.NewFileSet(), map[string]*types.Package{}, pkg)
	if err != nil {
		t.Fatal(err)
	}
	return api
}

func store(t *testing.T, pkg *packages.Package) {
	t.Helper()
	var export bytes.Buffer
	// An empty file set keeps the paths of this checkout out of the export.
	if err := gcexportdata.Write(&export, token.NewFileSet(), pkg.Types); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(exportFile(pkg.PkgPath), export.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

// breaks returns the incompatible changes. apidiff takes a type that moved behind an alias for another type, which no program can tell.
func breaks(old, now *types.Package) (messages []string) {
	unqualified := strings.NewReplacer(modelPath+".", "", reportPath+".", "", "./internal/model.", "")
	for _, change := range apidiff.Changes(old, now).Changes {
		if strings.HasPrefix(change.Message, "FormatVersion: value changed") {
			continue // It is there to change.
		}
		_, moved, _ := strings.Cut(unqualified.Replace(change.Message), ": changed from ")
		if from, to, changed := strings.Cut(moved, " to "); !change.Compatible && (!changed || from != to) {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func TestTheExportedAPIStillServesProgramsWrittenForTheRelease(t *testing.T) {
	if *pin != "" {
		pinned := load(t, *pin)
		for _, pkg := range exported {
			store(t, pinned[pkg])
		}
	}
	current := load(t, ".")
	for _, pkg := range exported {
		for _, message := range breaks(released(t, pkg), current[pkg].Types) {
			t.Errorf("%s: %s", pkg, message)
		}
	}
}

func TestTheTypesBehindAliasesKeepTheirFieldsAndMethods(t *testing.T) {
	model := load(t, ".")[modelPath].Types
	for _, message := range breaks(released(t, reportPath), model) {
		// A function of report is not in model, and the test above covers it.
		if name, removed := strings.CutSuffix(message, ": removed"); !removed || strings.Contains(name, ".") {
			t.Error(message)
		}
	}
}

func TestABreakIsNoticed(t *testing.T) {
	if len(breaks(released(t, module+"collect"), released(t, module+"render"))) == 0 {
		t.Error("one package passed for another")
	}
}
