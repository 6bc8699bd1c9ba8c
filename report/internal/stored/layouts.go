package stored

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// These layouts are part of the archive's format.

func refLayout(c *Coder, ref *snapshot.Ref) {
	c.Strings(&ref.Namespace, &ref.Kind, &ref.Group, &ref.Name)
}

// HistoryLayout leaves out the object, under which the text is stored.
func HistoryLayout(c *Coder, h *ObjectHistory) {
	List(c, &h.Records, recordLayout)
	List(c, &h.OwnerChanges, func(c *Coder, change *OwnerChange) {
		Path(c, &change.Field)
		List(c, &change.Holders, String)
		c.Time(&change.Changed)
	})
}

func recordLayout(c *Coder, r *FindingRecord) {
	c.Strings(&r.ID, &r.Manager)
	c.Time(&r.First)
	c.Time(&r.Last)
	Number(c, &r.Evidence)
	List(c, &r.Removed, Path)
	Optional(c, &r.ListedBy, applierLayout)
	Optional(c, &r.State, func(c *Coder, s *FindingState) {
		List(c, &s.FieldHashes, Number)
		List(c, &s.Users, String)
		Number(c, &s.Time)
		Number(c, &s.Changed)
		c.Bool(&s.New)
		c.Bool(&s.Unreported)
	})
}

func applierLayout(c *Coder, a *model.Applier) {
	c.Strings(&a.Context, &a.Kind, &a.Namespace, &a.Name, &a.Path, &a.Revision)
}

// DeclarationsLayout leaves out the object too.
func DeclarationsLayout(c *Coder, all *[]Declaration) {
	List(c, all, func(c *Coder, d *Declaration) {
		Path(c, &d.Field)
		c.Bool(&d.Declared)
		String(c, &d.Manager)
		Number(c, &d.Applied)
		c.Time(&d.Last)
	})
}

// FindingLayout has what a finding said, and still says once it is resolved. Its record and the run that resolves it know the rest.
func FindingLayout(c *Coder, f *model.Finding) {
	c.Strings(&f.Rule, (*string)(&f.Severity), (*string)(&f.Category), (*string)(&f.Verdict), (*string)(&f.Harm), &f.Within,
		&f.Object.APIVersion, &f.Summary, &f.PartOf)
	for _, texts := range [...]*[]string{&f.Fields, &f.Managers, &f.Users, &f.Evidence, &f.Assumptions} {
		List(c, texts, String)
	}
	c.Time(&f.Time)
	Optional(c, &f.Applier, applierLayout)
	List(c, &f.Values, func(c *Coder, v *model.Value) { c.Strings(&v.Field, &v.Declared, &v.Live) })
	List(c, &f.DeclaredAt, func(c *Coder, p *model.Place) {
		c.Strings(&p.Field, &p.Source, &p.File, &p.Key, &p.URL)
		Number(c, &p.Line)
		c.Bool(&p.IsDefault)
	})
}
