package source

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
	"github.com/go-git/go-git/v5/config"
)

// workTree tells which files of a Git checkout never reach a commit. A nil one ignores nothing.
type workTree struct {
	// tracked holds each file in the index and each folder above one. A pattern does not apply to them.
	tracked  map[string]bool
	patterns []gitignore.Pattern
	// at is the folder that the patterns have been read down to, from the top of the checkout.
	at []string
}

// workTreeAt returns nil for a folder that is not the top of a checkout, or whose tracked files cannot be told.
func workTreeAt(dir string) *workTree {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
		return nil
	}
	repository, w := repositoryOf(dir), &workTree{tracked: map[string]bool{}}
	track := func(name string) {
		for ; name != "." && name != "/" && !w.tracked[name]; name = path.Dir(name) {
			w.tracked[name] = true
		}
	}
	if index, err := repository.Index(); err == nil {
		for _, entry := range index.Entries {
			track(entry.Name)
		}
	} else if head, err := readCommit(repository, headCommit(dir)); err == nil { // The library reads no split or sparse index.
		for _, name := range slices.AppendSeq(head.submodules, maps.Keys(head.files)) {
			track(name)
		}
	} else {
		return nil
	}
	own, _ := repository.Config() // Without one, only the user's settings count.
	w.read(excludesFile(own))
	if file, err := repository.Filesystem().Open("info/exclude"); err == nil {
		w.patterns = append(w.patterns, sourceignore.ReadPatterns(file, nil)...)
		_ = file.Close() // Nothing was written.
	}
	w.read(filepath.Join(dir, ".gitignore"))
	return w
}

// workTreeAround also finds the checkout that a folder is a tracked part of.
func workTreeAround(dir string) *workTree {
	dir, _ = filepath.Abs(dir) // Without a working folder, no file is read.
	if w := workTreeAt(dir); w != nil || dir == filepath.Dir(dir) {
		return w
	}
	if w := workTreeAround(filepath.Dir(dir)); w != nil && w.tracked[path.Join(append(slices.Clip(w.at), filepath.Base(dir))...)] {
		return w.enter(dir)
	}
	return nil
}

// excludesFile is the user's own list of patterns.
func excludesFile(own *config.Config) string {
	home, _ := os.UserHomeDir()                        // Without one there is no such list.
	global, _ := config.LoadConfig(config.GlobalScope) // Nor is there if the settings cannot be read.
	for _, settings := range []*config.Config{own, global} {
		if settings == nil {
			continue
		}
		name := settings.Raw.Section("core").Option("excludesFile")
		if inHome, isInHome := strings.CutPrefix(name, "~/"); isInHome {
			return filepath.Join(home, inHome)
		} else if name != "" {
			return name
		}
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
}

func (w *workTree) read(file string) {
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		text, _ := os.ReadFile(file) // Git too goes on without it.
		w.patterns = append(slices.Clip(w.patterns), sourceignore.ReadPatterns(bytes.NewReader(text), w.at)...)
	}
}

// enter returns the rules for a folder just below. A submodule has its own.
func (w *workTree) enter(dir string) *workTree {
	if own := workTreeAt(dir); own != nil || w == nil {
		return own
	}
	inner := &workTree{w.tracked, w.patterns, append(slices.Clip(w.at), filepath.Base(dir))}
	inner.read(filepath.Join(dir, ".gitignore"))
	return inner
}

func (w *workTree) ignores(entry fs.DirEntry) bool {
	if w == nil {
		return false
	}
	steps := append(slices.Clip(w.at), entry.Name())
	return !w.tracked[path.Join(steps...)] && sourceignore.NewMatcher(w.patterns).Match(steps, entry.IsDir())
}

// listing is what a commit of a checkout would hold.
type listing struct {
	files []string
	// folders are listed only outside Git, which has no empty ones.
	folders []string
}

func (l *listing) add(checkout, folder string, git *workTree) error {
	entries, err := os.ReadDir(filepath.Join(checkout, folder))
	if git == nil {
		l.folders = append(l.folders, folder)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		switch entry, name := entries[i], path.Join(folder, entries[i].Name()); {
		case entry.Name() == ".git" || git.ignores(entry):
		case entry.IsDir():
			err = l.add(checkout, name, git.enter(filepath.Join(checkout, name)))
		case entry.Type().IsRegular():
			l.files = append(l.files, name)
		}
	}
	return err
}
