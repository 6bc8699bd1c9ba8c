package cli

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	"github.com/go-json-experiment/json"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
	"github.com/fluxaudit/fluxaudit/report"
)

const (
	overridden  = "Head"
	markerGroup = "kustomize.toolkit.fluxcd.io/"

	// Each writer has a value of its own, so that the value tells whose write survived.
	declaredValue, earlierValue, editedValue = 2, 3, 4
)

// field is one that a trial may declare or edit. owned is the path that has an owner, and pointer the same for an ignore rule.
type field struct {
	path, owned snapshot.Path
	pointer     string
	numeric     bool
}

func (f field) value(n int) any {
	if f.numeric {
		return int64(n)
	}
	return fmt.Sprint(n)
}

func fieldAt(path, pointer string, numeric bool) field {
	parsed := must(snapshot.ParsePath(path))
	return field{parsed, parsed, pointer, numeric}
}

const (
	appContainer = "spec.template.spec.containers[name=app]"
	appPointer   = "/spec/template/spec/containers/0"
)

var (
	label    = fieldAt("metadata.labels.tier", "/metadata/labels/tier", false)
	note     = fieldAt(`metadata.annotations["example.com/note"]`, "/metadata/annotations/example.com~1note", false)
	selector = field{snapshot.PathOf("spec", "selector", "track"), snapshot.PathOf("spec", "selector"), "/spec/selector", false}

	trialKinds = []struct {
		base   string
		fields []field
	}{
		{`apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
  spec: {containers: [{name: app, image: app}]}}}`, []field{
			fieldAt("spec.replicas", "/spec/replicas", true), fieldAt("spec.minReadySeconds", "/spec/minReadySeconds", true), label,
			fieldAt(appContainer+".workingDir", appPointer+"/workingDir", false),
			fieldAt(appContainer+".resources.limits.cpu", appPointer+"/resources/limits/cpu", false),
			fieldAt(appContainer+".env[name=A].value", "", false), fieldAt(appContainer+".env[name=B].value", "", false),
		}},
		{`apiVersion: apps/v1, kind: Deployment, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
  spec: {containers: [{name: first, image: a}, {name: app, image: app}]}}}`, []field{
			fieldAt(appContainer+".workingDir", "/spec/template/spec/containers/1/workingDir", false),
			fieldAt("spec.template.spec.containers[name=first].workingDir", appPointer+"/workingDir", false), note,
		}},
		{
			`apiVersion: v1, kind: ConfigMap`,
			[]field{fieldAt("data.mode", "/data/mode", false), fieldAt(`data["tls.mode"]`, "/data/tls.mode", false), label, note},
		},
		{`apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}`, []field{selector, note}},
		{`apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {interval: 5m, values: {a: b}}`, []field{
			fieldAt("spec.timeout", "/spec/timeout", false), fieldAt("spec.values.db.host", "/spec/values/db/host", false),
			fieldAt("spec.values.db.port", "", false), label,
		}},
	}
	editors = []string{"kubectl-edit", "kubectl", "kubectl-flux-mcp", "k9s", "portal", overridden + "lamp", "flux-client-side-apply"}
	markers = [][2]string{
		{"reconcile", "disabled"}, {"reconcile", "Disabled"}, {"reconcile", "disable"}, {"ssa", "ignore"}, {"ssa", "IfNotPresent"}, {"ssa", "merge"},
		{"ssa", "Merge"}, {"prune", "disabled"},
	}
)

// trial is one object with a random past, under a Kustomization of its own.
type trial struct {
	*rand.Rand
	t       *testing.T
	cluster *testbed.Cluster
	name    string
	source  *unstructured.Unstructured
	fields  []field
	ignore  []jsondiff.IgnoreRule
	story   []string

	field          field
	editor, method string
	// otherApplier holds the field by a server-side apply of its own when the edit is made.
	otherApplier string

	contested, ignoresByPosition, optedOutInSourceOnly, traceless, dropped bool
}

func pick[T any](c *trial, from []T) T { return from[c.IntN(len(from))] }

func (c *trial) tell(format string, args ...any) {
	c.story = append(c.story, fmt.Sprintf("  "+format, args...))
}

func newTrial(t *testing.T, cluster *testbed.Cluster, namespace, name string, random *rand.Rand) *trial {
	c := &trial{Rand: random, t: t, cluster: cluster, name: name}
	kind := pick(c, trialKinds)
	c.source, c.fields, c.field = manifest("{metadata: {namespace: %s, name: %s}, %s}", namespace, name, kind.base), kind.fields, pick(c, kind.fields)
	c.editor, c.method = pick(c, editors), pick(c, []string{"update", "update", "apply"})
	if c.field.pointer == "/spec/replicas" && c.IntN(2) == 0 {
		c.method = "scale"
	}
	return c
}

// at returns the map that holds a path's last field, making what is missing.
func at(object map[string]any, path snapshot.Path) map[string]any {
	steps := path.Parent().Steps()
	for i, step := range steps {
		if step.IsItem() {
			list := steps[i-1].Name()
			name := strings.Trim(string(step.ItemKeys()["name"]), `"`)
			items, _ := object[list].([]any)
			n := slices.IndexFunc(items, func(item any) bool { return item.(map[string]any)["name"] == name })
			if n < 0 {
				n, items = len(items), append(items, map[string]any{"name": name})
			}
			object[list], object = items, items[n].(map[string]any)
		} else if i+1 == len(steps) || !steps[i+1].IsItem() {
			if object[step.Name()] == nil {
				object[step.Name()] = map[string]any{}
			}
			object = object[step.Name()].(map[string]any)
		}
	}
	return object
}

func (c *trial) bare() *unstructured.Unstructured {
	return manifest("{apiVersion: %s, kind: %s, metadata: {namespace: %s, name: %s}}", c.source.GetAPIVersion(), c.source.GetKind(),
		c.source.GetNamespace(), c.name)
}

func (c *trial) live() *unstructured.Unstructured {
	object := c.bare()
	check(c.cluster.Client.Get(c.t.Context(), client.ObjectKeyFromObject(object), object))
	return object
}

func valueIn(object *unstructured.Unstructured, f field) any {
	return at(object.DeepCopy().Object, f.path)[f.path.Name()]
}

func (c *trial) liveValue(f field) any { return valueIn(c.live(), f) }

func (c *trial) declare(f field) {
	at(c.source.Object, f.path)[f.path.Name()] = f.value(declaredValue)
	c.tell("the source declares %s", f.path)
}

func (c *trial) edit(f field, manager, method string, value int) {
	c.tell("%s sets %s to %d by %s", manager, f.path, value, method)
	object := c.bare()
	switch method {
	case "scale":
		patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, value))
		scale := &unstructured.Unstructured{}
		scale.SetGroupVersionKind(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
		check(c.cluster.Client.SubResource("scale").Patch(c.t.Context(), object, patch, client.WithSubResourceBody(scale),
			client.FieldOwner(manager)))
	case "apply":
		at(object.Object, f.path)[f.path.Name()] = f.value(value)
		applyAs(c.t, c.cluster, manager, object)
	default:
		object = c.live()
		at(object.Object, f.path)[f.path.Name()] = f.value(value)
		check(c.cluster.Client.Update(c.t.Context(), object, client.FieldOwner(manager)))
	}
}

func (c *trial) mark(object *unstructured.Unstructured, where string) {
	marker, side := pick(c, markers), pick(c, []string{"labels", "annotations"})
	at(object.Object, snapshot.PathOf("metadata", side, "x"))[markerGroup+marker[0]] = marker[1]
	c.tell("%v is in the %s %s", marker, side, where)
}

// setUp applies the first revision, and then lets people at the object.
func (c *trial) setUp() {
	for _, f := range c.fields {
		if c.IntN(2) == 0 {
			c.declare(f)
		}
	}
	spec, placement := "path: ./"+c.name, c.IntN(9)
	if ignored := pick(c, c.fields); c.IntN(4) == 0 && ignored.pointer != "" {
		c.ignore = []jsondiff.IgnoreRule{{Paths: []string{ignored.pointer}}}
		c.ignoresByPosition = strings.Contains(ignored.pointer, "/containers/") && len(c.fields) == 3
		spec += ", ignore: [{paths: [" + ignored.pointer + "]}]"
		c.tell("a rule ignores %s", ignored.pointer)
	}
	c.reconcile()
	if placement == 0 {
		// A marker that stops the apply never reaches the object.
		c.mark(c.source, "of the source")
		c.reconcile()
		c.optedOutInSourceOnly = !strings.Contains(string(must(json.Marshal(c.live().Object["metadata"]))), `"f:`+markerGroup+"ssa") &&
			len(c.live().GetManagedFields()) == 1
	}
	if placement == 1 {
		check(c.cluster.Client.Delete(c.t.Context(), c.source))
		c.mark(c.source, "of the source from the start")
		c.create()
	}
	putKustomization(c.t, c.cluster, c.source.GetNamespace(), c.name, spec, snapshot.Ref{
		GroupKind: snapshot.TypeOf(c.source.GetAPIVersion(), c.source.GetKind()).GroupKind, Namespace: c.source.GetNamespace(), Name: c.name,
	}.InventoryID())
	c.makeEarlierEdits()
	if placement == 2 || placement == 3 {
		object := c.live()
		c.mark(object, "by hand")
		check(c.cluster.Client.Update(c.t.Context(), object, client.FieldOwner(pick(c, []string{"kubectl-annotate", "lens"}))))
	}
}

func (c *trial) makeEarlierEdits() {
	for i := range c.IntN(3) {
		f := pick(c, c.fields)
		manager := fmt.Sprint(pick(c, []string{"kubectl-earlier-", "earlier-"}), i)
		method, value := pick(c, []string{"update", "apply"}), earlierValue
		if c.IntN(3) == 0 && c.liveValue(f) == f.value(declaredValue) {
			method, value = "apply", declaredValue
		}
		if f.owned == c.field.owned && c.liveValue(f) != f.value(value) {
			c.otherApplier = ""
		}
		c.edit(f, manager, method, value)
		if f.owned == c.field.owned && method == "apply" {
			c.otherApplier = manager
		}
		c.contested = c.contested || f.owned == c.field.owned
	}
}

func (c *trial) manager() *ssa.ResourceManager {
	return ssa.NewResourceManager(c.cluster.Client, nil, ssa.Owner{Field: "kustomize-controller", Group: strings.TrimSuffix(markerGroup, "/")})
}

// create applies the source whatever its markers say, as if the object had been applied before they took effect.
func (c *trial) create() { c.apply(ssa.DefaultApplyOptions()) }

func (c *trial) apply(options ssa.ApplyOptions) {
	objects := []*unstructured.Unstructured{c.source.DeepCopy()}
	c.manager().SetOwnerLabels(objects, c.name, c.source.GetNamespace())
	check(normalize.UnstructuredList(objects))
	must(c.manager().ApplyAll(c.t.Context(), objects, options))
}

var exclusions = map[string]string{markerGroup + "reconcile": "disabled", markerGroup + "ssa": "ignore"}

// reconcile applies the source with kustomize-controller's options.
func (c *trial) reconcile() {
	options := ssa.DefaultApplyOptions()
	options.ExclusionSelector = exclusions
	options.IfNotPresentSelector = map[string]string{markerGroup + "ssa": "ifnotpresent"}
	options.DriftIgnoreRules = c.ignore
	options.Cleanup.Exclusions = map[string]string{markerGroup + "ssa": "merge"}
	for _, name := range []string{"kubectl", overridden, "before-first-apply", "kustomize-controller"} {
		options.Cleanup.FieldManagers = append(options.Cleanup.FieldManagers,
			ssa.FieldManager{Name: name, OperationType: metav1.ManagedFieldsOperationUpdate})
		if name == "kubectl" || name == overridden {
			options.Cleanup.FieldManagers = append(options.Cleanup.FieldManagers,
				ssa.FieldManager{Name: name, OperationType: metav1.ManagedFieldsOperationApply})
		}
	}
	c.apply(options)
}

func (c *trial) reconcileTwice() {
	c.reconcile()
	c.reconcile()
}

func (c *trial) makeEdit() {
	c.edit(c.field, c.editor, c.method, editedValue)
	c.traceless = !slices.ContainsFunc(c.live().GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == c.editor })
}

// observe says what became of the edit, once Flux has had its turn and then any other applier.
func (c *trial) observe() report.Verdict {
	if c.liveValue(c.field) != c.field.value(editedValue) {
		return report.Reverted
	}
	if c.otherApplier != "" {
		c.edit(c.field, c.otherApplier, "apply", earlierValue)
		if c.liveValue(c.field) != c.field.value(editedValue) {
			return report.Deferred
		}
	}
	return report.Sticks
}

// revise changes the source as a pull request might.
func (c *trial) revise() {
	c.dropped = c.IntN(6) == 0
	if c.dropped {
		c.tell("the source drops the object")
	}
	for _, f := range c.fields {
		switch declared := valueIn(c.source, f) != nil; {
		case c.IntN(2) == 0:
		case len(c.ignore) > 0 && c.ignore[0].Paths[0] == f.pointer:
			// The library can fail on an ignored field that leaves the source.
		case !declared:
			c.declare(f)
		default:
			delete(at(c.source.Object, f.path), f.path.Name())
			c.source.Object = withoutHusks(c.source.Object).(map[string]any)
			c.tell("the source drops %s", f.path)
		}
	}
}

// withoutHusks removes the maps, lists and variables that removing a field has left empty.
func withoutHusks(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			value[key] = withoutHusks(child)
			if value[key] == nil {
				delete(value, key)
			}
		}
		if name, _ := value["name"].(string); len(value) == 0 || len(value) == 1 && (name == "A" || name == "B") {
			return nil
		}
	case []any:
		value = slices.DeleteFunc(value, func(item any) bool { return withoutHusks(item) == nil })
		if len(value) > 0 {
			return value
		}
		return nil
	}
	return value
}

// ownersIn tells whether Flux, and whether anyone else, owns a field.
func ownersIn(object *unstructured.Unstructured, f field) (flux, others bool) {
	for _, entry := range object.GetManagedFields() {
		if must(new(snapshot.Pool).Fields(must(entry.FieldsV1.MarshalJSON()))).Has(f.owned) {
			flux = flux || entry.Manager == "kustomize-controller"
			others = others || entry.Manager != "kustomize-controller"
		}
	}
	return flux, others
}

// applyRevision applies the revised source, and describes what happened in a preview's words.
func (c *trial) applyRevision() (effects []string) {
	if c.dropped {
		options := ssa.DeleteOptions{
			PropagationPolicy: metav1.DeletePropagationBackground, Exclusions: map[string]string{markerGroup + "prune": "disabled"},
		}
		for key, value := range exclusions {
			options.Exclusions[key] = value
		}
		if must(c.manager().Delete(c.t.Context(), c.bare(), options)).Action == ssa.DeletedAction {
			return []string{"object-pruned"}
		}
		return []string{"object-protected"}
	}
	before := c.live()
	c.reconcile()
	after := c.live()
	for _, f := range c.fields {
		flux, others := ownersIn(before, f)
		declared := valueIn(c.source, f) != nil
		changed := valueIn(before, f) != valueIn(after, f)
		switch {
		case declared && others && changed:
			effects = append(effects, "field-taken "+f.owned.String())
		case declared:
		case flux && changed:
			effects = append(effects, "field-removed "+f.owned.String())
		case others && changed:
			effects = append(effects, "change-wiped "+f.owned.String())
		case flux && others && !c.isSkipped(before):
			effects = append(effects, "field-pinned "+f.owned.String())
		}
	}
	return effects
}

// isSkipped asks the library whether an opt-out keeps it from the object.
func (c *trial) isSkipped(live *unstructured.Unstructured) bool {
	return utils.AnyInMetadata(live, exclusions) || utils.AnyInMetadata(c.source, exclusions) ||
		utils.AnyInMetadata(c.source, map[string]string{markerGroup + "ssa": "ifnotpresent"})
}
