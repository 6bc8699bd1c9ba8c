package source

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	fluxfs "github.com/fluxcd/pkg/kustomize/filesys"
	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// kustomizePhrases pairs a part of kustomize's messages with words that quote no manifest. The first that fits wins.
var kustomizePhrases = [][2]string{
	{"is not in or below", "it refers to a path outside the source"},
	{"loading KV pairs", "a generator refers to a file that is not in the source, or has an item that is not KEY=VALUE"},
	{"no such file", "it refers to a file or folder that is not in the source"},
	{"already registered id", "two manifests describe the same object"},
	{"cycle detected", "it includes itself"},
	{"unable to find one of", "it refers to a folder that has no kustomization.yaml"},
	{"Found multiple kustomization", "a folder has more than one kustomization file"},
	{"is empty", "a kustomization file is empty"},
	{"unknown field", "a kustomization file has a field that kustomize does not know"},
	{"missing metadata.name", "a manifest lacks its name"},
	{"missing kind", "a manifest lacks its kind"},
	{"missing Resource metadata", "a file is not a Kubernetes manifest"},
	{"failed to find unique target", "a patch fits no manifest, or more than one"},
	{"no matches for", "a patch fits no manifest"},
	{"no resource matches", "a patch fits no manifest"},
	{"unable to parse SM or JSON patch", "a patch is neither a strategic merge patch nor a JSON patch"},
	{"operation does not apply", "a JSON patch refers to a path that the manifest lacks"},
	{"testing value", "a JSON patch's test failed"},
	{"options.index", "a replacement's index is out of range"},
	{"replacement", "a replacement does not fit its source or target"},
	{"fieldPath", "a replacement refers to a field that is not there"},
	{"behavior must be merge", "a generator makes an object that exists already; set its behavior"},
	{"cannot merge or replace", "a generator merges into an object that does not exist"},
	{"expected kind", "a Component is listed under resources, or a Kustomization under components"},
	{"must specify --enable-helm", "it uses helmCharts, which Flux does not build"},
	{"external plugins disabled", "it uses a plugin, which Flux does not run"},
	{"cannot unmarshal", "a value has the wrong type"},
	{"wrong node kind", "a map, a list or a single value stands where another is expected"},
}

var (
	pathInText = regexp.MustCompile(`[\w./@+-]+`)
	// missingResource matches only what a kustomization lists as manifests or patches. A generator's "file" may be a pasted secret.
	missingResource = regexp.MustCompile(`(?:lstat|open) (\S+): no such file`)
)

// describe words an error of kustomize. It names the file that the error names, else the kustomization that was being built.
func describe(err error, root, kustomization string) error {
	if safe := redact.Error(err); safe == err.Error() {
		return redact.InFile(relative(root, kustomization), safe)
	}
	text, file := err.Error(), kustomization
	for _, word := range pathInText.FindAllString(text, -1) {
		for _, candidate := range []string{word, filepath.Join(filepath.Dir(kustomization), word)} {
			if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() && relative(root, candidate) != "" {
				file = candidate
			}
		}
	}
	if _, outside := errors.AsType[*fluxfs.ConstraintError](err); outside {
		text = kustomizePhrases[0][0]
	}
	if fault := yamlFaultIn(file); fault != nil && relative(root, file) != "" {
		return redact.InFile(relative(root, file), fault.Error())
	}
	if missing := missingResource.FindStringSubmatch(text); missing != nil && !strings.Contains(text, "loading KV pairs") &&
		!strings.Contains(text, "is not in or below") && !strings.Contains(missing[1], ":") && relative(root, missing[1]) != "" {
		return redact.InFile(relative(root, kustomization), "it refers to "+relative(root, missing[1])+", which is not in the source")
	}
	cause := "kustomize refused it; `kustomize build` shows why, but may print secrets"
	if i := slices.IndexFunc(kustomizePhrases, func(known [2]string) bool { return strings.Contains(text, known[0]) }); i >= 0 {
		cause = kustomizePhrases[i][1]
	} else if strings.Contains(text, "yaml: ") {
		cause = redact.YAML(err, nil).Error()
	}
	return redact.InFile(relative(root, file), cause)
}

func yamlFaultIn(file string) error {
	text, _ := os.ReadFile(file) // A generated kustomization is not on disk, and has no fault.
	return redact.YAMLFault(text)
}

// relative returns a path as the source knows it, or "" if it lies outside.
func relative(root, path string) string {
	if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
		return filepath.ToSlash(inside)
	}
	return ""
}

func kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return dir
}
