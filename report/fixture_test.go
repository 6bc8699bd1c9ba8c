package report

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// object is a Kubernetes object in the making. Each method returns a changed copy.
type object struct {
	kind                snapshot.Type
	name                string
	labels, annotations map[string]string
	entries             []string
	spec, status        []string
	inventory           []snapshot.Ref
}

var apiVersions = map[string]string{
	"Kustomization": "kustomize.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2", "ResourceSet": "fluxcd.controlplane.io/v1",
	"FluxInstance": "fluxcd.controlplane.io/v1", "FluxReport": "fluxcd.controlplane.io/v1", "Alert": "notification.toolkit.fluxcd.io/v1beta3",
	"Deployment": "apps/v1", "HorizontalPodAutoscaler": "autoscaling/v2", "ScaledObject": "keda.sh/v1alpha1", "Widget": "example.com/v1",
	"CustomResourceDefinition": "apiextensions.k8s.io/v1", "ConfigMap": "v1", "Service": "v1", "Namespace": "v1",
}

func a(kind, name string) object {
	return object{kind: snapshot.TypeOf(apiVersions[kind], kind), name: name}
}

func (o object) ref() snapshot.Ref {
	if o.kind.Kind == "Namespace" {
		return snapshot.Ref{GroupKind: o.kind.GroupKind, Name: o.name}
	}
	return snapshot.Ref{GroupKind: o.kind.GroupKind, Namespace: "shop", Name: o.name}
}

func with(pairs map[string]string, key, value string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, pairs)
	all[key] = value
	return all
}

func (o object) label(key, value string) object {
	o.labels = with(o.labels, key, value)
	return o
}

func (o object) annotate(key, value string) object {
	o.annotations = with(o.annotations, key, value)
	return o
}

// says adds members to the spec, and shows to the status, in YAML's flow style.
func (o object) says(spec string) object {
	o.spec = append(slices.Clip(o.spec), spec)
	return o
}

func (o object) shows(status string) object {
	o.status = append(slices.Clip(o.status), status)
	return o
}

func (o object) notReady(reason string) object {
	return o.shows(`conditions: [{type: Ready, status: "False", reason: ` + reason + `}]`)
}

var noon = time.Date(2026, 12, 25, 12, 0, 0, 0, time.UTC)

func (o object) reconciled(afterNoon time.Duration) object {
	return o.shows(`conditions: [{type: Ready, status: "True"}], history: [{lastReconciled: "` + noon.Add(afterNoon).Format(time.RFC3339) +
		`", lastReconciledDuration: 1s, lastReconciledStatus: ReconciliationSucceeded}]`)
}

// entry adds an entry, written at noon unless the writer, "MANAGER OPERATION [SUBRESOURCE|APIVERSION|+DURATION]", says otherwise.
func (o object) entry(writer string, fields ...string) object {
	words := append(strings.Split(writer, " "), "")
	subresource, apiVersion, at := "", o.kind.APIVersion(), noon
	if offset, err := time.ParseDuration(words[2]); err == nil {
		at = noon.Add(offset)
	} else if strings.Contains(words[2], "/") {
		apiVersion = words[2]
	} else {
		subresource = words[2]
	}
	var paths []snapshot.Path
	for _, field := range fields {
		paths = append(paths, must(snapshot.ParsePath(field)))
	}
	o.entries = append(slices.Clip(o.entries), fmt.Sprintf(`{"manager":%q,"operation":%q,"subresource":%q,"apiVersion":%q,"time":%q,"fieldsV1":%s}`,
		words[0], words[1], subresource, apiVersion, at.Format(time.RFC3339), must(snapshot.NewFieldSet(paths...).MarshalJSON())))
	return o
}

func annotation(key string) string { return `metadata.annotations["` + key + `"]` }

// marked sets an annotation by hand.
func (o object) marked(manager, key, value string) object {
	return o.annotate(key, value).entry(manager+" Update", annotation(key))
}

// under gives the object an applier's labels, and its entry with those fields.
func (o object) under(applier object, fields ...string) object {
	role := snapshot.ApplierKindOf(applier.kind.GroupKind)
	return o.label(role.NameLabel, applier.name).label(role.NamespaceLabel, "shop").entry(role.Manager+" Apply",
		append(fields, `metadata.labels["`+role.NameLabel+`"]`)...)
}

func (o object) lists(objects ...object) object {
	o.inventory = append([]snapshot.Ref{}, o.inventory...)
	for _, listed := range objects {
		o.inventory = append(o.inventory, listed.ref())
	}
	return o
}

func (o object) json() string {
	if o.inventory != nil {
		var ids []string
		for _, ref := range o.inventory {
			ids = append(ids, "{id: "+ref.InventoryID()+"}")
		}
		o = o.shows("inventory: {entries: [" + strings.Join(ids, ", ") + "]}")
	}
	section := func(members []string) jsontext.Value {
		return must(yaml.YAMLToJSON([]byte("{" + strings.Join(members, ", ") + "}")))
	}
	return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"metadata":{"namespace":%q,"name":%q,"labels":%s,"annotations":%s,"managedFields":[%s]},`+
		`"spec":%s,"status":%s}`+"\n",
		o.kind.APIVersion(), o.kind.Kind, o.ref().Namespace, o.name, must(json.Marshal(o.labels)), must(json.Marshal(o.annotations)),
		strings.Join(o.entries, ","), section(o.spec), section(o.status))
}

func dumpOf(name string, objects ...object) collect.File {
	var text strings.Builder
	for _, o := range objects {
		text.WriteString(o.json())
	}
	return dumpFrom(name, text.String())
}

func dumpFrom(name, text string) collect.File {
	return collect.File{Path: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}
}

func fleetOf(dumps ...collect.File) *snapshot.Snapshot {
	return must(collect.Files(context.Background(), dumps, collect.FileOptions{WholeCluster: true}))
}

func cluster(objects ...object) *snapshot.Snapshot { return fleetOf(dumpOf("prod", objects...)) }

func applier(kind, name string) object {
	return a(kind, name).entry("kubectl-create Update", "spec.interval").says("interval: 10m, path: ./" + name)
}

var (
	apps    = applier("Kustomization", "apps")
	root    = a("Kustomization", "root").entry("flux Apply", "spec.interval").says("interval: 5m, path: ./root")
	release = applier("HelmRelease", "release")
	drifted = release.says("driftDetection: {mode: enabled}")
	set     = applier("ResourceSet", "set")
	web     = a("Deployment", "web")
	alert   = a("Alert", "alert")
)

// applied returns a cluster in which the applier applies the object's fields.
func applied(by, o object, fields ...string) *snapshot.Snapshot {
	return cluster(by.lists(o), o.under(by, fields...))
}

func controller(name, version string, args ...string) object {
	return a("Deployment", name).says(`template: {spec: {containers: [{image: "fluxcd/` + name + ":" + version +
		`", args: [` + strings.Join(args, ", ") + `]}]}}`)
}

// sourced gives the applier a build that declares the object's fields.
func sourced(taken *snapshot.Snapshot, by, o object, fields ...string) *snapshot.Build {
	var paths []snapshot.Path
	for _, field := range fields {
		paths = append(paths, must(snapshot.ParsePath(field)))
	}
	build := &snapshot.Build{Manifests: []snapshot.Manifest{{Ref: o.ref(), Version: o.kind.Version, Fields: snapshot.NewFieldSet(paths...)}}}
	taken.Contexts[0].Find(by.ref()).Detail.Applier.Build = build
	return build
}

func findings(taken *snapshot.Snapshot, options Options, rule string) []Finding {
	options.Filter.Rules = strings.Fields(rule)
	return slices.Collect(Build(taken, options).Findings)
}

func only(t *testing.T, taken *snapshot.Snapshot, options Options, rule string) Finding {
	t.Helper()
	found := findings(taken, options, rule)
	if len(found) != 1 {
		t.Fatalf("%s gave %d findings: %+v", rule, len(found), found)
	}
	return found[0]
}

func forecast(taken *snapshot.Snapshot, o object, field, manager string) Answer {
	return Explain(taken, Question{Kind: o.kind.Kind, Name: o.name, Field: must(snapshot.ParsePath(field)), As: manager}, Options{}).Answers[0]
}
