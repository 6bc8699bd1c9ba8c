package preview

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/advice"
	"github.com/fluxaudit/fluxaudit/report/internal/check"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

var apiVersionField = snapshot.PathOf("apiVersion")

// served is the versions of a kind that a cluster takes.
type served struct {
	versions []string
	// isSure is false if the change may bring more, in a CRD that no build shows.
	isKnown, isSure bool
}

func (s served) refuses(version string) bool {
	return s.isKnown && !slices.Contains(s.versions, version) && !strings.Contains(version, snapshot.UnknownValue)
}

// addDefinitions notes the versions of the CRDs in a build, which may be nil.
func (c *change) addDefinitions(cluster *verdict.Cluster, build *snapshot.Build) {
	for _, manifest := range cmp.Or(build, new(snapshot.Build)).Manifests {
		if change := manifest.Change; change != nil && change.Defines != nil {
			at := place{cluster, snapshot.Ref{GroupKind: change.Defines.GroupKind}}
			c.versions[at] = append(c.versions[at], change.Defines.Versions...)
		}
	}
}

func servedToday(cluster *verdict.Cluster, kind snapshot.Type) served {
	versions, isBuiltIn := schema.ServedVersions(kind.GroupKind)
	if i := slices.IndexFunc(cluster.Kinds, func(k snapshot.Kind) bool { return k.GroupKind == kind.GroupKind }); i >= 0 {
		return served{cluster.Kinds[i].Versions, true, isBuiltIn}
	}
	return served{versions, isBuiltIn, !strings.Contains(kind.Version, "alpha")} // Kubernetes' library forgets an alpha version early.
}

// servedNext returns what a cluster takes after the change.
func (c *change) servedNext(cluster *verdict.Cluster, kind snapshot.Type) served {
	if versions, isDefined := c.versions[place{cluster, snapshot.Ref{GroupKind: kind.GroupKind}}]; isDefined {
		return served{versions, true, true}
	}
	return servedToday(cluster, kind)
}

// isUnserved reports whether the previewed manifest is sure to be refused for its version.
func (p *effectPass) isUnserved() bool {
	kind := snapshot.Type{GroupKind: p.GroupKind, Version: p.Previewed.Manifest.Version}
	next := p.servedNext(p.Cluster, kind)
	return next.isSure && kind.Version != "" && next.refuses(kind.Version)
}

// reportVersion reports a manifest whose version will not be served, unless that is no news. So it may be one that has not changed.
func (c *change) reportVersion(by *verdict.Applier, target *verdict.Cluster, manifest *snapshot.Manifest, isNew bool) {
	kind := snapshot.Type{GroupKind: manifest.GroupKind, Version: manifest.Version}
	today, next := servedToday(target, kind), c.servedNext(target, kind)
	if !next.refuses(kind.Version) || !isNew && (!today.isKnown || today.refuses(kind.Version)) {
		return
	}
	p := c.passOver(target, objectOrStandIn(target, manifest.Ref, manifest.Version), by)
	p.manifest = manifest
	if by.Spec.Helm != nil || p.isApplied() {
		p.add(applyFails, p.describeUnserved(kind, next))
	}
}

func (p *effectPass) describeUnserved(kind snapshot.Type, next served) check.Draft {
	name := words.Clip(kind.APIVersion())
	d := check.Draft{
		Fields: []snapshot.Path{apiVersionField}, Summary: name + " is not served",
		Message: p.inFile() + "The cluster will not serve " + kind.Kind + " in " + name + ", so the apply is refused.",
		Advice:  advice.Say("Use the API that has taken its place."),
	}
	if len(next.versions) > 0 {
		versions := slices.Compact(slices.Sorted(slices.Values(next.versions)))
		d.Advice = advice.Say("Use a version that is served (" + words.Some(advice.Clipped(versions), 5) + "), and check the fields against it.")
	}
	if !next.isSure {
		d.Severity = model.Warning
		d.Message = p.inFile() + "The cluster does not serve " + kind.Kind + " in " + name +
			". The apply is refused, unless something adds that version."
	}
	return d
}

// versionChange says, in a list of one, that a manifest has another version than before. That may be empty.
func versionChange(manifest *snapshot.Manifest, before string) []snapshot.Value {
	named := func(version string) string {
		return snapshot.Type{GroupKind: manifest.GroupKind, Version: version}.APIVersion()
	}
	if before == "" || before == manifest.Version || strings.Contains(before+manifest.Version, snapshot.UnknownValue) {
		return nil
	}
	return []snapshot.Value{{Field: apiVersionField, Is: snapshot.Different, Declared: named(manifest.Version), Live: named(before)}}
}

// appliedVersion is the one that the base declares or, with none, that the applier last wrote. It is empty if that is not known.
func (p *effectPass) appliedVersion() string {
	if was := manifestIn(p.byRef[p.Previewed.Ref()].Was, p.Ref()); was != nil {
		return was.Version
	} else if own := p.EntryOf(p.Previewed.Role); own != nil && !p.isOld {
		return snapshot.TypeOf(own.APIVersion, p.Kind).Version
	}
	return ""
}
