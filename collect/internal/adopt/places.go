package adopt

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamledit"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// AddPlaces gives each applier whose places are nil those of its fields that a finding may be about.
// With no such field it reads and builds nothing.
func AddPlaces(ctx context.Context, inputs Inputs) {
	questions := questionsIn(inputs.Home)
	if len(questions) == 0 {
		return
	}
	v := newRepository(ctx, inputs).view(nil)
	v.skipsPlainParents = true
	for i, q := range questions {
		if q.declared == "" {
			questions[i].declared = values.Text(values.At(v.objectOf(q.applier, q.object), q.field))
		}
	}
	for i, found := range v.locate(questions) {
		if place, known := v.placeOf(questions[i], found); known {
			spec := questions[i].applier.Detail.Applier
			spec.Places = append(spec.Places, place)
		}
	}
}

// NeedsPlaces returns a test of whether AddPlaces would ask about one of the cluster's appliers.
func NeedsPlaces(cluster *snapshot.Context) func(applier *snapshot.Object) bool {
	autoscaled := autoscaledIn(cluster)
	return func(applier *snapshot.Object) bool { return len(questionsOf(applier, cluster, autoscaled)) > 0 }
}

func autoscaledIn(cluster *snapshot.Context) map[snapshot.Ref]bool {
	autoscaled := map[snapshot.Ref]bool{}
	for _, object := range cluster.Objects {
		if object.Detail != nil && object.Detail.Scales != nil {
			autoscaled[*object.Detail.Scales] = true
		}
	}
	return autoscaled
}

func questionsIn(cluster *snapshot.Context) (questions []question) {
	autoscaled := autoscaledIn(cluster)
	for _, applier := range cluster.Objects {
		if applier.Detail != nil && applier.Detail.Applier != nil && applier.Detail.Applier.Build != nil && applier.Detail.Applier.Places == nil {
			questions = append(questions, questionsOf(applier, cluster, autoscaled)...)
		}
	}
	return questions
}

func questionsOf(applier *snapshot.Object, cluster *snapshot.Context, autoscaled map[snapshot.Ref]bool) (questions []question) {
	for i := range applier.Detail.Applier.Build.Manifests {
		manifest := &applier.Detail.Applier.Build.Manifests[i]
		for _, field := range fieldsInQuestion(manifest, cluster.Find(manifest.Ref), autoscaled[manifest.Ref]) {
			questions = append(questions, questionOf(applier, manifest, field))
		}
	}
	return questions
}

// fieldsInQuestion returns the declared fields that differ from the live object's, or that are a hazard by being declared.
// live may be nil.
func fieldsInQuestion(manifest *snapshot.Manifest, live *snapshot.Object, isAutoscaled bool) (fields []snapshot.Path) {
	add := func(field snapshot.Path) {
		if manifest.Fields.Touches(field) && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	for _, value := range manifest.Values {
		if value.Is == snapshot.Different || value.Is == snapshot.Removed {
			add(value.Field)
		}
	}
	for _, field := range removedLabels(manifest, live) {
		add(field)
	}
	if manifest.IsFlux() {
		add(schema.Suspend)
	}
	if isAutoscaled {
		add(schema.Replicas)
	}
	for holder, pairs := range [...]snapshot.Pairs{manifest.Labels, manifest.Annotations} {
		for _, pair := range pairs {
			if slices.Contains(optOutNames, pair.Key[strings.LastIndexByte(pair.Key, '/')+1:]) {
				add(snapshot.PathOf("metadata", [...]string{"labels", "annotations"}[holder], pair.Key))
			}
		}
	}
	return fields
}

// removedLabels finds labels and annotations by their lack of an owner, since values are compared only where someone else has an entry.
func removedLabels(manifest *snapshot.Manifest, live *snapshot.Object) (fields []snapshot.Path) {
	if live == nil {
		return nil
	}
	for field := range manifest.Fields.Leaves() {
		holder := field.Parent()
		if (holder.Name() == "labels" || holder.Name() == "annotations") && holder.Parent().Name() == "metadata" && isRemoved(live, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// isRemoved reports whether no entry owns a declared field. One inside an atomic map or list is owned with it.
func isRemoved(live *snapshot.Object, field snapshot.Path) bool {
	return len(live.Entries) > 0 && !live.Is(snapshot.Damaged) && !slices.ContainsFunc(live.Entries, func(e snapshot.Entry) bool {
		return e.Fields.Touches(field) || slices.ContainsFunc(field.Steps(), func(step snapshot.Path) bool {
			return e.Fields.HasLeaf(step) && step.Name() != "labels" && step.Name() != "annotations"
		})
	})
}

var optOutNames = []string{"reconcile", "ssa", "prune", "driftDetection", "ignore"}

// questionOf takes the declared value from the audit's own build where that has it as it was written, which spares a build.
func questionOf(applier *snapshot.Object, manifest *snapshot.Manifest, field snapshot.Path) question {
	q := question{applier: applier, object: manifest.Ref, field: field}
	if value := manifest.ValueOf(field); value != nil && (q.isImage() || field == schema.Replicas) {
		q.declared, q.live = value.Declared, value.Live
	}
	return q
}

// placeOf takes a candidate that may be nil.
func (v *view) placeOf(q question, found *candidate) (snapshot.Place, bool) {
	if found == nil {
		return snapshot.Place{}, false
	}
	place, by := snapshot.Place{Object: q.object, Field: q.field, Key: found.name(q), IsDefault: found.scalar == nil}, found.by
	if place.IsDefault {
		by = v.parentOf(q.applier)
		f, document, known := v.manifestOf(by, q.applier.Ref())
		if !known {
			return place, false
		}
		place.File, place.Line = f.name, document.LineOf(append([]string{"spec", "values"}, found.valuesKey()...)...)
	} else {
		place.File, place.Line = found.file.name, found.scalar.Line
	}
	place.Source = *by.Detail.Applier.Source
	place.URL = v.linkTo(by, place)
	return place, true
}

// manifestOf returns the document from which a Kustomization, which may be nil, makes an object.
func (v *view) manifestOf(kustomization *snapshot.Object, ref snapshot.Ref) (f file, document yamledit.Document, known bool) {
	if kustomization == nil || kustomization.Detail.Applier.Source == nil {
		return f, document, false
	}
	_, object := v.run(v.jobOf(kustomization)).find(ref)
	if object.file == "" {
		return f, document, false
	}
	f = v.fileOf(v.treeOf(kustomization), object.file)
	documents := v.parse(v.text(f)).Documents
	for _, fits := range []func(yamledit.Document) bool{
		func(d yamledit.Document) bool { return d.Name == ref.Name && d.Namespace == ref.Namespace },
		func(d yamledit.Document) bool { return d.Name == ref.Name },
		func(d yamledit.Document) bool {
			return strings.Contains(ref.Name, d.Name) || strings.Contains(d.Name, "${")
		},
	} {
		matches := slices.DeleteFunc(slices.Clone(documents), func(d yamledit.Document) bool { return d.Kind != ref.Kind || !fits(d) })
		if len(matches) == 1 {
			return f, matches[0], true
		}
	}
	return f, document, false
}

// linkTo returns the address of a line on GitHub or GitLab, if the files are known to be those of the applied commit.
func (r *repository) linkTo(kustomization *snapshot.Object, place snapshot.Place) string {
	repository := r.Home.Find(place.Source)
	if repository == nil || repository.Kind != "GitRepository" || repository.Details().Source == nil {
		return ""
	}
	commitOf := func(revision string) string { return revision[strings.LastIndexAny(revision, ":/")+1:] }
	spec, commit := repository.Detail.Source, commitOf(r.treeOf(kustomization).Revision)
	isIncluded := slices.ContainsFunc(spec.Includes, func(i snapshot.Include) bool { return strings.HasPrefix(place.File, inSource(i.To)) })
	if commit == "" || commit != commitOf(kustomization.Detail.Applier.Revision) || isIncluded {
		return ""
	}
	host, project, _ := strings.Cut(spec.Address, "/")
	if port, rest, _ := strings.Cut(project, "/"); isNumber.MatchString(port) && strings.Contains(rest, "/") {
		project = rest // It is that of SSH.
	}
	link := url.URL{Scheme: "https", Host: strings.TrimPrefix(host, "ssh."), Fragment: "L" + strconv.Itoa(place.Line)}
	switch {
	case strings.Contains(host, "github"):
		link.Path = project + "/blob/" + commit + "/" + place.File
	case strings.Contains(host, "gitlab"):
		link.Path = project + "/-/blob/" + commit + "/" + place.File
	default:
		return ""
	}
	return link.String()
}
