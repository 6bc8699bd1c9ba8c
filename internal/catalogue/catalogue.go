// Package catalogue tells what kind of writer a field manager's name stands for.
package catalogue

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/fluxaudit/fluxaudit/internal/recent"
)

// Class is a kind of writer.
type Class string

// The classes. Unlisted is that of a name the catalogue lacks, which someone chose and which so names them.
const (
	GitOpsApplier  Class = "gitops-applier"
	IaCApplier     Class = "iac-applier"
	HumanCLI       Class = "human-cli"
	UI             Class = "ui"
	Controller     Class = "controller"
	Autoscaler     Class = "autoscaler"
	Restore        Class = "restore"
	LibraryDefault Class = "library-default"
	GenericBinary  Class = "generic-binary"
	Synthetic      Class = "synthetic"
	Unlisted       Class = "unlisted"
)

var classes = []Class{GitOpsApplier, IaCApplier, HumanCLI, UI, Controller, Autoscaler, Restore, LibraryDefault, GenericBinary, Synthetic}

// IsAnonymous reports whether names of the class point to no one.
func (c Class) IsAnonymous() bool { return c == LibraryDefault || c == GenericBinary || c == Synthetic }

// IsRoutine reports whether writers of the class are doing their job when they write.
func (c Class) IsRoutine() bool { return c == Controller || c == Autoscaler }

// IsApplier reports whether writers of the class apply manifests again and again.
func (c Class) IsApplier() bool { return c == GitOpsApplier || c == IaCApplier }

// Manager is one row of the catalogue.
type Manager struct {
	Name string
	// Match is exact, prefix or regex.
	Match      string
	Class      Class
	NamedBy    string
	Product    string
	SharedWith []string

	pattern *regexp.Regexp
}

// Check reports what is wrong with a row that came from a user.
func (m *Manager) Check() (err error) {
	switch {
	case m.Name == "":
		return fmt.Errorf("a manager needs a name")
	case !slices.Contains(classes, m.Class):
		return fmt.Errorf("class %q is not one of %v", m.Class, classes)
	case m.Match == "regex":
		if m.pattern, err = regexp.Compile(m.Name); err != nil {
			return errors.New("its name is not a valid regular expression")
		}
	case m.Match != "exact" && m.Match != "prefix":
		return fmt.Errorf("match %q is not exact, prefix or regex", m.Match)
	}
	return err
}

// fit ranks how well the row fits a name; zero is not at all.
func (m *Manager) fit(name string) int {
	switch {
	case m.Match == "exact" && m.Name == name:
		return len(name) + 3
	case m.Match == "prefix" && strings.HasPrefix(name, m.Name):
		return len(m.Name) + 1
	case m.pattern != nil && m.pattern.MatchString(name):
		return 1
	}
	return 0
}

//go:embed managers.tsv
var table string

var builtIn = sync.OnceValue(func() (all []Manager) {
	for cells := range rows(table) {
		row := Manager{
			Name: cells[0], Match: cells[1], Class: Class(cells[2]), NamedBy: cells[3], Product: cells[4], SharedWith: strings.Split(cells[5], ","),
		}
		if err := row.Check(); err != nil {
			panic("managers.tsv: " + err.Error())
		}
		all = append(all, row)
	}
	return all
})

var unlisted = &Manager{Class: Unlisted, NamedBy: "undetermined"}

// Catalogue is the built-in rows behind a team's own. It is safe for concurrent use.
type Catalogue struct {
	extra []Manager
	known recent.Results[string, *Manager]
}

// New returns the catalogue with some more rows, which have passed Check.
func New(extra []Manager) *Catalogue { return &Catalogue{extra: extra} }

// Lookup returns the row for a name, which is never nil.
func (c *Catalogue) Lookup(name string) *Manager { return c.known.Of(name, c.bestFit) }

func (c *Catalogue) bestFit(name string) *Manager {
	best, bestFit := unlisted, 0
	for _, rows := range [][]Manager{c.extra, builtIn()} {
		for i := range rows {
			if fit := rows[i].fit(name); fit > bestFit {
				best, bestFit = &rows[i], fit
			}
		}
		if bestFit > 0 {
			break
		}
	}
	return best
}

// Borrows reports whether a client, known by its User-Agent, is another product than the one the manager's name stands for.
func (c *Catalogue) Borrows(client, manager string) bool {
	owner, actual := c.Lookup(manager), c.Lookup(client)
	switch {
	case client == "" || client == manager || owner.Class == Unlisted || owner.Class.IsAnonymous():
		return false
	case owner.Class.IsRoutine() && (actual.Class == GenericBinary || actual.Class == Unlisted):
		return false // Controllers ship under many binary names.
	case actual.Class == Unlisted && strings.HasPrefix(strings.ToLower(client), strings.ToLower(manager)):
		return false // The product under a file name such as helm3.
	}
	return owner.Product != actual.Product && !slices.Contains(owner.SharedWith, "*") &&
		(actual.Class == Unlisted || !slices.Contains(owner.SharedWith, actual.Product))
}
