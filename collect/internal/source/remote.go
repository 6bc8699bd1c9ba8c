package source

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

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
			if local := o.tree.localCopy(item.Value); local != "" {
				item.Value, _ = filepath.Rel(filepath.Dir(name), local) // Both are in the tree.
				changed = true
				return false
			}
			if address := redact.URL(item.Value); o.skipsRemotes && !slices.Contains(o.skipped, address) {
				o.skipped = append(o.skipped, address)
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
