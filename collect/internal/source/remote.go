package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// Remote is a local file or folder that stands for the remote bases whose addresses begin with URL.
type Remote struct{ URL, Path string }

// remotesFolder is where a tree has its copies of them. It holds a kustomization file, so Flux's search for manifests takes none from it.
const remotesFolder = ".fluxaudit-remotes"

// AddRemotes copies the remotes into the tree.
func (t *Tree) AddRemotes(remotes []Remote) error {
	for i, remote := range remotes {
		into := filepath.Join(remotesFolder, strconv.Itoa(i))
		info, err := os.Stat(remote.Path)
		if err != nil {
			return err
		}
		from, name := remote.Path, "."
		if !info.IsDir() {
			from, name = filepath.Dir(remote.Path), filepath.Base(remote.Path)
		}
		if err := t.copyFrom(from, name, into, nil); err != nil {
			return fmt.Errorf("%s: %w", remote.Path, err)
		}
		t.remotes = append(t.remotes, Remote{remote.URL, filepath.Join(t.Dir, into)})
	}
	if len(remotes) == 0 {
		return nil
	}
	return os.WriteFile(filepath.Join(t.Dir, remotesFolder, "kustomization.yaml"), []byte("resources: []\n"), 0o600)
}

// localCopy returns the path that stands for an address, or "".
func (t *Tree) localCopy(address string) string {
	for _, remote := range t.remotes {
		rest, fits := strings.CutPrefix(address, remote.URL)
		if !fits {
			rest, fits = strings.CutPrefix(redact.URL(address), remote.URL) // A command that a report prints has no token.
		}
		if fits && (rest == "" || strings.ContainsAny(rest[:1], "/?.") || strings.HasSuffix(remote.URL, "/")) {
			rest, _, _ = strings.Cut(strings.TrimPrefix(rest, ".git"), "?")
			return filepath.Join(remote.Path, filepath.Clean("/"+rest))
		}
	}
	return ""
}

// fetchedBases are the remote bases of one build. kustomize reads only inside the tree, so they are there while it runs.
type fetchedBases struct {
	root  string
	fetch func(address string) (*Tree, string, error)
	paths map[string]string
	lacks []snapshot.Gap
}

const basesFolder, mostBases = ".fluxaudit-bases", 100

func (b *fetchedBases) pathOf(address string) (string, error) {
	if known, found := b.paths[address]; found {
		return known, nil
	} else if len(b.paths) == mostBases {
		return "", fmt.Errorf("a build has at most %d remote bases", mostBases)
	}
	tree, inside, err := b.fetch(address)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(b.root, basesFolder, strconv.Itoa(len(b.paths)))
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Dir(dir), 0o700), os.Rename(tree.Dir, dir)); err != nil {
		return "", errors.Join(errors.New("it could not be stored"), tree.Remove())
	}
	if b.paths == nil {
		b.paths = map[string]string{}
	}
	b.paths[address], b.lacks = filepath.Join(dir, local(inside)), append(b.lacks, tree.lacksUnder("", true)...)
	return b.paths[address], nil
}

func (b *fetchedBases) remove() { _ = os.RemoveAll(filepath.Join(b.root, basesFolder)) } // At the latest, it goes with the tree.

func (o *offline) localCopy(address string) (string, error) {
	if given := o.tree.localCopy(address); given != "" {
		return given, nil
	} else if o.bases == nil {
		return "", errors.New("not fetched")
	}
	return o.bases.pathOf(address)
}

// withLocalBases rewrites the remote bases of a kustomization file. What it leaves is refused.
func (o *offline) withLocalBases(name string, text []byte) []byte {
	var file yaml.Node
	if !o.skipsRemotes && len(o.tree.remotes) == 0 || yaml.Unmarshal(text, &file) != nil || len(file.Content) == 0 {
		return text
	}
	changed, members := false, file.Content[0].Content
	for i := 0; i+1 < len(members); i += 2 {
		key, list := members[i].Value, members[i+1]
		if key != "resources" && key != "bases" && key != "components" {
			continue
		}
		list.Content = slices.DeleteFunc(list.Content, func(item *yaml.Node) bool {
			if !remote.MatchString(item.Value) {
				return false
			}
			local, err := o.localCopy(item.Value)
			if err == nil {
				item.Value, _ = filepath.Rel(filepath.Dir(name), local) // Both are in the tree.
				changed = true
				return false
			}
			if lacked := redact.URL(item.Value) + " (" + err.Error() + ")"; o.skipsRemotes && !slices.Contains(o.skipped, lacked) {
				o.skipped = append(o.skipped, lacked)
			}
			changed = changed || o.skipsRemotes
			return o.skipsRemotes
		})
	}
	if rewritten, err := yaml.Marshal(&file); changed && err == nil {
		return rewritten
	}
	return text
}
