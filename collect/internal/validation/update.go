// Package validation foresees what the API server will refuse. It says where and why, and keeps no value.
package validation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// Update is a manifest that is applied to an object which exists.
type Update struct {
	Manifest values.Object
	Object   *snapshot.Object
	// Live is the object's content. Without it, only the fields that the manifest lets go of are found.
	Live values.Object
	// Exact is set if Live is a manifest too.
	Exact bool
}

// Refusals follows Kubernetes' update validation.
func (u Update) Refusals() (refusals []snapshot.Refusal) {
	if !schema.IsKubernetes(u.Object.GroupKind) {
		return nil
	}
	for _, rule := range slices.Concat(schema.ImmutableFields(u.Object.GroupKind), u.sealedFields()) {
		if rule, holds := u.adjusted(rule); holds {
			refusals = append(refusals, u.check(rule)...)
		}
	}
	switch {
	case u.Live == nil:
	case u.Object.Kind == "PersistentVolumeClaim":
		refusals = append(refusals, u.claimSize()...)
	case u.Object.Kind == "CustomResourceDefinition":
		refusals = append(refusals, u.storedVersions()...)
	case u.Object.Kind == "Deployment" && u.Manifest.Get("spec.strategy.type") == "Recreate" && u.Live.Get("spec.strategy.type") != "Recreate":
		refusals = append(refusals, snapshot.Refusal{Cause: snapshot.RollingUpdateStays, Field: schema.Dotted("spec.strategy.rollingUpdate")})
	}
	return refusals
}

// sealedFields are those of a ConfigMap or a Secret that is marked immutable.
func (u Update) sealedFields() []schema.ImmutableField {
	if u.Live.Get("immutable") != true {
		return nil
	}
	return []schema.ImmutableField{{Field: schema.Dotted("immutable")}, {Field: schema.Dotted("data")}, {Field: schema.Dotted("binaryData")}}
}

// adjusted applies the exceptions that depend on other fields. It returns false if the field may change.
func (u Update) adjusted(rule schema.ImmutableField) (schema.ImmutableField, bool) {
	both := func(field string, value any) bool {
		return u.Manifest.Get(field) == value && u.Live.Get(field) == value
	}
	either := func(field string, value any) bool {
		return u.Manifest.Get(field) == value || u.Live.Get(field) == value
	}
	switch u.Object.Kind + " " + rule.Field.Name() {
	case "Service clusterIP", "Service clusterIPs":
		return rule, !either("spec.type", "ExternalName")
	case "Service ipFamilies":
		return rule, !either("spec.type", "ExternalName") && !either("spec.clusterIP", "None")
	case "Service loadBalancerClass":
		return rule, both("spec.type", "LoadBalancer")
	case "Service healthCheckNodePort":
		return rule, both("spec.type", "LoadBalancer") && both("spec.externalTrafficPolicy", "Local")
	case "Job completions":
		return rule, !both("spec.completionMode", "Indexed") || u.Manifest.Get("spec.completions") != u.Manifest.Get("spec.parallelism")
	case "Job template":
		if u.Live.Get("spec.suspend") == true {
			rule.Mutable = []string{"nodeAffinity", "nodeSelector", "tolerations", "schedulingGates", "labels", "annotations"}
		}
	}
	return rule, true
}

func (u Update) check(rule schema.ImmutableField) []snapshot.Refusal {
	var dropped []snapshot.Path
	switch is := u.compare(rule); {
	case is == snapshot.Different, is == snapshot.Undeclared && u.refusesFirstValue(rule):
		return []snapshot.Refusal{{Cause: snapshot.ImmutableChanges, Field: rule.Field}}
	case rule.Allocated:
	case is == snapshot.Removed, u.Live == nil && rule.Default == nil && u.Manifest.At(rule.Field) == nil:
		dropped = []snapshot.Path{rule.Field}
	case rule.HasDefaults:
		dropped = u.droppedWithin(rule)
	}
	if dropped == nil {
		return nil
	}
	return []snapshot.Refusal{{Cause: snapshot.ImmutableDropped, Field: rule.Field, Dropped: dropped}}
}

// refusesFirstValue reports whether a field that the other side lacks cannot be given a value.
func (u Update) refusesFirstValue(rule schema.ImmutableField) bool {
	if rule.Allocated && u.Exact {
		return u.Manifest.At(rule.Field) == "None" // Any other value may be the one that was allocated.
	}
	return !rule.SetOnce
}

func (u Update) compare(rule schema.ImmutableField) snapshot.Comparison {
	if u.Live == nil {
		return snapshot.Unsure
	}
	declared, live := u.Manifest.At(rule.Field), u.Live.At(rule.Field)
	comparer := values.Comparer{Kind: u.Object.GroupKind, Exact: u.Exact, HasDefaults: rule.HasDefaults, Except: rule.Mutable}
	is := comparer.Compare(rule.Field, normalized(rule, declared), normalized(rule, live))
	// Where a field can be unset, 0 and "" differ from no value.
	zeroDiffers := rule.Default == nil && (declared == nil) != (live == nil) && schema.StoresZero(*u.Object.Type, rule.Field)
	switch {
	case is == snapshot.Same && !zeroDiffers:
		return is
	case declared == nil:
		return snapshot.Removed
	case is == snapshot.Same:
		return snapshot.Undeclared
	}
	return is
}

func normalized(rule schema.ImmutableField, value any) any {
	switch items, _ := value.([]any); {
	case value == nil:
		return rule.Default
	case rule.FirstOnly && len(items) > 0:
		return items[0]
	case rule.Unordered:
		return slices.SortedFunc(slices.Values(items), func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return value
}

// droppedWithin returns the parts of a field that an applier owns, that the manifest lacks, and that the API server does not fill in again.
func (u Update) droppedWithin(rule schema.ImmutableField) (dropped []snapshot.Path) {
	isMutable := func(step snapshot.Path) bool {
		return step.Name() == "creationTimestamp" || slices.Contains(rule.Mutable, step.Name())
	}
	for _, entry := range u.Object.Entries {
		for field := range entry.Fields.Leaves() {
			if !snapshot.IsApplierManager(entry.Manager) || !field.Within(rule.Field) || u.Manifest.At(field) != nil {
				continue
			}
			if defaulted, _ := schema.IsDefaulted(u.Object.GroupKind, field); !defaulted && !slices.ContainsFunc(field.Steps(), isMutable) {
				dropped = append(dropped, field)
			}
		}
	}
	return dropped
}

func (u Update) claimSize() []snapshot.Refusal {
	field := schema.Dotted("spec.resources.requests.storage")
	wanted, declared := u.Manifest.Quantity(field)
	size, known := u.Live.Quantity(field)
	// A request that the volume has not yet reached may be taken back, as long as it stays above the capacity.
	capacity, hasCapacity := u.Live.Quantity(schema.Dotted("status.capacity.storage"))
	switch {
	case !declared || !known || values.HoldsPlaceholder(wanted.String()+size.String()):
	case wanted.Cmp(size) < 0 && (!hasCapacity || wanted.Cmp(capacity) <= 0):
		return []snapshot.Refusal{{Cause: snapshot.ClaimShrinks, Field: field}}
	case wanted.Cmp(size) != 0 && u.Live.Get("status.phase") == "Pending":
		return []snapshot.Refusal{{Cause: snapshot.ClaimNotBound, Field: field}}
	}
	return nil
}

func (u Update) storedVersions() (refusals []snapshot.Refusal) {
	stored, _ := u.Live.Get("status.storedVersions").([]any)
	if len(stored) == 0 {
		_, stored = versionsOf(u.Live)
	}
	declared, _ := versionsOf(u.Manifest)
	for _, version := range stored {
		if len(declared) > 0 && !slices.Contains(declared, version) {
			refusals = append(refusals, snapshot.Refusal{
				Cause: snapshot.StoredVersionDropped, Field: schema.Dotted("spec.versions"), Detail: fmt.Sprint(version),
			})
		}
	}
	return refusals
}

// versionsOf returns the names of a CustomResourceDefinition's versions, and of the one that it stores.
func versionsOf(definition values.Object) (all, storage []any) {
	versions, _ := definition.Get("spec.versions").([]any)
	for _, version := range versions {
		members, _ := version.(map[string]any)
		name, _ := members["name"].(string)
		all = append(all, name)
		if members["storage"] == true {
			storage = append(storage, name)
		}
	}
	return all, storage
}
