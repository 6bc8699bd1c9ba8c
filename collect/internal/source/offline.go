package source

import (
	"bytes"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/fluxaudit/fluxaudit/collect/internal/yamljson"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/redact"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

// offline is a file system that refuses to hand kustomize a file that refers to the network.
// kustomize has no switch for that: it clones or downloads before it asks the file system anything.
type offline struct {
	filesys.FileSystem
	// refusal is kept because kustomize takes a kustomization that cannot be read for one that is absent.
	refusal error
	// refused and lastKustomization are the files that an error is most likely about.
	refused, lastKustomization string

	// ownSchema is set once a kustomization may have replaced the OpenAPI schema.
	ownSchema bool

	// stopped ends a build that no one waits for, at its next file.
	stopped func() error

	// read is a digest of the files that were read.
	read string

	tree *Tree
	// skipsRemotes leaves out the remote bases that have no local copy, and skipped names them.
	skipsRemotes bool
	skipped      []string
	// bases may be nil.
	bases *fetchedBases
}

var (
	remote = regexp.MustCompile(`(?i)^([^=\s]*=)?(git::|[a-z][a-z0-9+.-]*://|[\w.-]+@[\w.-]+[:/]|github\.com[:/])`)
	// loadingFields are those of a kustomization or a built-in plugin's configuration that name something to load.
	loadingFields = []string{
		"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
		"path", "paths", "files", "env", "envs", "patchesstrategicmerge", "targetfilepath",
	}
)

func (o *offline) ReadFile(name string) ([]byte, error) {
	if err := o.stopped(); err != nil {
		return nil, err
	}
	text, err := o.FileSystem.ReadFile(name)
	o.read = digest.FromString(o.read + digest.FromBytes(text).String()).String()
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name))
	if isKustomization && err == nil {
		o.lastKustomization = name
		text = o.withLocalBases(name, text)
	}
	o.ownSchema = o.ownSchema || isKustomization && bytes.Contains(text, []byte("openapi"))
	if err != nil || !isKustomization && !bytes.Contains(text, []byte("builtin")) && !bytes.Contains(text, []byte(" *")) {
		return text, err
	}
	if err := checkDocuments(text, isKustomization); err != nil {
		o.refusal, o.refused = err, name
		return nil, o.refusal
	}
	return text, nil
}

// gaps names what a build for a preview lacked.
func (o *offline) gaps(failed bool) (gaps []snapshot.Gap) {
	if len(o.skipped) > 0 {
		gaps = append(gaps, snapshot.Gap{Reason: "it needs " + words.Some(o.skipped, 3), Needs: inputs.RemoteBase})
	}
	if gap, isRemote := errors.AsType[snapshot.Gap](o.refusal); isRemote {
		gaps = append(gaps, gap)
	}
	if failed && o.bases != nil {
		gaps = append(gaps, o.bases.lacks...)
	}
	return gaps
}

// describe words the error of building a folder from that kustomization file.
func (o *offline) describe(err error, dir, file string) error {
	switch root := o.tree.Dir; {
	case o.refusal != nil:
		return redact.InFile(relative(root, o.refused), o.refusal.Error())
	case o.lastKustomization == file && kustomizationIn(dir) == dir:
		return describe(err, root, dir) // That file was generated, from the folder and the Kustomization's spec.
	default:
		return describe(err, root, o.lastKustomization)
	}
}

func checkDocuments(text []byte, loads bool) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if parsed := decoder.Decode(&document) == nil; !parsed || len(document.Content) == 0 {
			return nil // The end, or a fault that kustomize will report.
		}
		converted, err := yamljson.Convert(document.Content[0], len(text))
		if err != nil {
			return err
		}
		if loads || bytes.Contains(converted, []byte(`"apiVersion":"builtin"`)) {
			if err := checkNode(document.Content[0], ""); err != nil {
				return err
			}
		}
	}
}

// checkNode follows aliases, which is safe once Convert has bounded them.
func checkNode(node *yaml.Node, field string) error {
	if node.Kind == yaml.AliasNode {
		return checkNode(node.Alias, field)
	}
	if node.Kind == yaml.ScalarNode && slices.Contains(loadingFields, field) {
		if remote.MatchString(node.Value) {
			return snapshot.Gap{Reason: "it refers to a remote base or file in " + field + ", which is not fetched"}
		}
		if strings.Contains(node.Value, "builtin") && strings.Contains(node.Value, ":") {
			return checkDocuments([]byte(node.Value), false)
		}
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			field = strings.ToLower(child.Value)
		} else if err := checkNode(child, field); err != nil {
			return err
		}
	}
	return nil
}
