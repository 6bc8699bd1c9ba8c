package source

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

func isTarball(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz")
}

// extract unpacks a tarball of another tree into a folder of this one.
func (t *Tree) extract(from *Tree, name, folder string) error {
	packed, err := os.ReadFile(filepath.Join(from.Dir, local(name)))
	if err != nil || !isTarball(name) {
		return redact.InFile(name, "Extract takes only a .tar.gz or a .tgz file")
	}
	unpacked, err := Unpack(bytes.NewReader(packed), "")
	if err != nil {
		return redact.InFile(name, "it cannot be unpacked")
	}
	return errors.Join(t.copyFrom(unpacked.Dir, ".", folder, nil), unpacked.Remove())
}

// merge lays a YAML file of another tree over one of this, as Helm does with values.
func (t *Tree) merge(from *Tree, name, target string) error {
	merged, target := map[string]any{}, filepath.Join(t.Dir, local(target))
	for _, file := range []string{target, filepath.Join(from.Dir, local(name))} {
		text, err := os.ReadFile(file)
		var values map[string]any
		if err == nil {
			values, err = loader.LoadValues(bytes.NewReader(text))
		}
		if err != nil {
			return redact.InFile(name, "Merge takes only YAML files that hold a map")
		}
		merged = loader.MergeMaps(merged, values)
	}
	text, err := yaml.Marshal(merged)
	if err != nil {
		return err
	}
	return os.WriteFile(target, text, 0o600)
}
