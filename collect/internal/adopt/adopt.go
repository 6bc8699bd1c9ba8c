package adopt

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamledit"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Checkout is the folder that a patch is for.
type Checkout struct {
	Tree *source.Tree
	// Earlier returns a file as it was at a time and at a revision, as far as Git has those.
	Earlier func(name string, at time.Time, revision string) []string
}

type adopter struct {
	*repository
	Checkout
	others func() []*snapshot.Object
	edits  edits
}

// Patch returns the edits that adopt as many of the fields as can be, as a patch for git apply. It fills in the result of each.
func Patch(ctx context.Context, inputs Inputs, checkout Checkout, changes []snapshot.Adoption) (patch string, err error) {
	a := &adopter{repository: newRepository(ctx, inputs), Checkout: checkout}
	a.others = sync.OnceValue(func() []*snapshot.Object { return a.otherClusters(checkout.Tree) })
	for i := range changes {
		a.adopt(&changes[i])
	}
	for _, f := range slices.SortedFunc(maps.Keys(a.edits), func(x, y file) int { return strings.Compare(x.name, y.name) }) {
		text, printable := a.diff(f.name, f.original, a.edits[f], true)
		if !printable {
			return "", errors.New("one patch for " + f.name + " would show a value that may be secret; adopt one object at a time")
		}
		patch += text
	}
	return patch, ctx.Err()
}

func (a *adopter) adopt(change *snapshot.Adoption) {
	v, live := a.view(a.edits), values.Live(change.Object)
	w := wish{change.Applier, change.Object.Ref(), change.Field, values.At(live, change.Field)}
	object := v.objectOf(w.applier, w.object)
	declared := values.At(object, w.field)
	q := question{w.applier, w.object, w.field, values.Text(declared), values.Text(w.value)}
	found, compared := v.locate([]question{q})[0], comparisonOf(change)
	change.Place = v.placeToEdit(q, found)
	switch {
	case object == nil:
		change.Result = snapshot.NotBuilt
	case change.Object.IsSecret() && !isMarker(w.field):
		change.Result = snapshot.MayBeSecret
	// Scaling to zero can leave no owner either.
	case live == nil && (w.field == schema.Replicas || !isRemoved(change.Object, w.field)):
		change.Result = snapshot.ValueNotRead
	case isSame(declared, w.value):
		change.Result = snapshot.AlreadyDeclared
	case w.value != nil && compared.Live == "" && !isMarker(w.field):
		change.Result = snapshot.MayBeSecret
	case a.isBehind(change, compared, q, found):
		change.Result = snapshot.BehindCommit
	default:
		change.Result, change.Detail = a.grant(w, found, compared.Declared != "" || isMarker(w.field))
	}
}

func isMarker(field snapshot.Path) bool {
	return field.Parent().Parent() == snapshot.PathOf("metadata") && strings.Contains(field.Name(), "fluxcd") && snapshot.IsMarkerKey(field.Name())
}

// comparisonOf returns the audit's comparison of the field, which holds only the values that may be shown.
func comparisonOf(change *snapshot.Adoption) snapshot.Value {
	if build := change.Applier.Detail.Applier.Build; build != nil {
		for i := range build.Manifests {
			if value := build.Manifests[i].ValueOf(change.Field); value != nil && build.Manifests[i].Ref == change.Object.Ref() {
				return *value
			}
		}
	}
	return snapshot.Value{}
}

// placeToEdit falls back on the manifest of the object, or of the applier that makes it.
func (v *view) placeToEdit(q question, found *candidate) snapshot.Place {
	if place, known := v.placeOf(q, found); known {
		return place
	}
	by, ref := q.applier, q.object
	if by.Detail.Applier.Source == nil {
		by, ref = v.parentOf(by), by.Ref()
	}
	if f, document, known := v.manifestOf(by, ref); known {
		return snapshot.Place{Object: ref, Source: *by.Detail.Applier.Source, File: f.name, Line: document.LineOf()}
	}
	return snapshot.Place{}
}

// isBehind reports whether the checkout has a newer value for the field than Flux last gave the object.
func (a *adopter) isBehind(change *snapshot.Adoption, compared snapshot.Value, q question, found *candidate) bool {
	isExact := q.isImage() || q.field.Name() == "replicas"
	if isExact && compared.Declared != "" && compared.Declared != q.declared || compared.Is == snapshot.Undeclared && q.declared != "" && isExact {
		return true
	}
	if found == nil || found.scalar == nil || a.read(a.Tree, found.file.name) != found.file.original {
		return false
	}
	var applied snapshot.Time
	for _, entry := range change.Object.Entries {
		if snapshot.IsApplierManager(entry.Manager) && entry.Subresource == "" {
			applied = max(applied, entry.Time)
		}
	}
	isTheSetting := func(s *yamledit.Scalar) bool {
		return s.Value == found.scalar.Value && s.Document.Name == found.scalar.Document.Name && slices.Equal(s.Keys, found.scalar.Keys)
	}
	lacksIt := func(text string) bool { return !slices.ContainsFunc(a.parse(text).scalars, isTheSetting) }
	// A setting that this very patch has added is in no commit.
	return !lacksIt(found.file.original) && slices.ContainsFunc(a.Earlier(found.file.name, applied.UTC(), found.by.Detail.Applier.Revision), lacksIt)
}

// grant keeps the first proposal that is proved. If there is none, it says why the first that gave the value would not do.
func (a *adopter) grant(w wish, found *candidate, showsReplaced bool) (refusal snapshot.AdoptionResult, detail string) {
	refusal, before := snapshot.NoEditFound, a.view(a.edits)
	refuse := func(why snapshot.AdoptionResult, what string) {
		if refusal == snapshot.NoEditFound {
			refusal, detail = why, what
		}
	}
	for e := range before.proposals(w, found) {
		then, now := a.view(a.edits), a.view(a.edits.with(e.file, e.text))
		if a.read(a.Tree, e.file.name) != e.file.original || !now.grants(w, then) {
			continue
		}
		if _, printable := a.diff(e.file.name, then.text(e.file), e.text, showsReplaced); !printable {
			refuse(snapshot.NearSecret, "")
		} else if other := now.sideEffect(w, then); other != "" {
			refuse(snapshot.HasSideEffect, other)
		} else if dir := now.sharedWith(a.others(), a.Tree, then); dir != "" {
			refuse(snapshot.IsShared, dir)
		} else {
			a.edits = now.edits
			return snapshot.Adopted, ""
		}
	}
	return refusal, detail
}
