package proposal

import (
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/desired"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// mostRounds bounds how often fetched files can lead to more of them.
const mostRounds = 4

// AsReached builds both sides of a change. It builds them again, with what must be fetched, if the change reaches an applier that lacks that.
// base may be nil.
func AsReached(build func(fetches map[snapshot.Ref]bool) (head, base *Walk, err error)) (head, base *Walk, err error) {
	fetches := map[snapshot.Ref]bool{}
	for range mostRounds {
		if head, base, err = build(fetches); err != nil {
			return nil, nil, err
		}
		known, appliers := len(fetches), head.Appliers
		if base != nil {
			head.compareWith(base)
			appliers = slices.Concat(appliers, base.Appliers)
		}
		for _, p := range appliers {
			if next := head.visited[p.Ref()]; lacksFiles(p) && (next == nil || !next.IsUntouched) {
				fetches[p.Ref()] = true
			}
		}
		if len(fetches) == known {
			break
		}
	}
	return head, base, nil
}

func lacksFiles(p *snapshot.Proposed) bool {
	isOfFiles := func(gap snapshot.Gap) bool { return gap.Needs == inputs.NamedSource || gap.Needs == inputs.RemoteBase }
	return slices.ContainsFunc(gapsOf(p), isOfFiles)
}

// gapsOf takes an applier that may be nil.
func gapsOf(p *snapshot.Proposed) []snapshot.Gap {
	switch {
	case p == nil:
	case p.Unbuilt != nil:
		return []snapshot.Gap{*p.Unbuilt}
	case p.Detail.Applier.Build != nil:
		return p.Detail.Applier.Build.Gaps
	}
	return nil
}

// GapsOfBase returns the files that only the base lacked. The objects in them may leave unseen.
func (w *Walk) GapsOfBase(base *Walk) (gaps []snapshot.ApplierGap) {
	for _, old := range base.Appliers {
		next := w.visited[old.Ref()]
		if !lacksFiles(old) || next != nil && next.IsUntouched || next == nil && !old.Detail.Applier.Prune {
			continue
		}
		for _, gap := range gapsOf(old) {
			if !slices.Contains(gapsOf(next), gap) {
				gaps = append(gaps, snapshot.ApplierGap{Applier: old.Ref(), Gap: gap})
			}
		}
	}
	return gaps
}

func (w *Walk) manifestOf(ref snapshot.Ref) values.Object {
	if w.manifests[ref] != nil {
		return w.manifests[ref]
	}
	return values.ContentOf(w.Live.Find(ref))
}

func (w *Walk) upstream() desired.Upstream {
	return desired.Upstream{Trees: w.TreeCache, Sources: w, Manifest: w.manifestOf, Client: w.Repositories}
}
