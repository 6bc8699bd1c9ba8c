package demo

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// cast chooses the recordings' objects that tell one team's week, and gives them the names of a shop's services. An empty name stays.
var cast = map[string]map[string]string{
	"prod": {
		"fleet": "", "apps": "", "apps-stopped": "checkout", "apps-image": "payments", "apps-deleted": "orders", "apps-key": "feature-flags",
		"apps-restarted": "catalog", "apps-probe": "reviews", "undone": "cart", "apps-env": "shipping", "kubernetes": "",
		"helm-client": "search", "helm-client-scaled": "search-api", "helm-client-env": "search-indexer", "helm-client-calm": "search-ui",
		"rollback": "mailer", "rolled-back": "mail-sender", "frozen": "billing", "twice": "invoices", "break-glass": "", "debug": "",
		"helm-client-key": "search-settings",
	},
	"hub": {
		"fleet": "", "zero-value-is-not-declared": "storefront", "rollout": "recommendations", "prune-protection-set-by-hand": "finance",
		"ledger": "tax-rates", "autoscaler": "frontend", "web-scaled": "web", "applied-from-a-hub": "edge", "edge-cache": "",
		"team-a": "marketing", "team-b": "design", "feature-flags": "banner",
	},
	"spoke": {"edge-cache": "", "applied-from-a-hub": "edge"},
}

// tell keeps the cast of each context, under their new names.
func tell(snap *snapshot.Snapshot) *snapshot.Snapshot {
	for _, context := range snap.Contexts {
		names := cast[context.Name]
		isCut := func(ref snapshot.Ref) bool {
			_, plays := names[ref.Name]
			return !plays && ref.Kind != "FluxReport" && (ref.Kind != "Namespace" || context.Name != "prod")
		}
		context.Objects = slices.DeleteFunc(context.Objects, func(o *snapshot.Object) bool { return isCut(o.Ref()) })
		for _, object := range context.Objects {
			cutFrom(object.Details().Applier, isCut)
		}
		log := cmp.Or(context.AuditLog, new(snapshot.AuditLog))
		log.Logged = slices.DeleteFunc(log.Logged, func(w snapshot.LoggedWrite) bool { return isCut(w.Object) })
		rename(reflect.ValueOf(context), names)
		slices.SortFunc(context.Objects, func(a, b *snapshot.Object) int { return a.Ref().Compare(b.Ref()) })
		slices.SortFunc(log.Logged, snapshot.LoggedWrite.Compare)
		for _, object := range context.Objects {
			putInOrder(object.Details().Applier)
		}
	}
	return snap
}

func cutFrom(applier *snapshot.Applier, isCut func(snapshot.Ref) bool) {
	if applier == nil {
		return
	}
	applier.Inventory = slices.DeleteFunc(applier.Inventory, func(id string) bool {
		ref, _ := snapshot.ParseInventoryID(id)
		return isCut(ref)
	})
	if build := applier.Build; build != nil {
		build.Manifests = slices.DeleteFunc(build.Manifests, func(m snapshot.Manifest) bool { return isCut(m.Ref) })
	}
}

func putInOrder(applier *snapshot.Applier) {
	if applier != nil && applier.Build != nil {
		slices.SortFunc(applier.Build.Manifests, func(a, b snapshot.Manifest) int { return a.Compare(b.Ref) })
	}
}

var word = regexp.MustCompile(`[a-zA-Z0-9-]+`)

// rename replaces the names wherever one stands as a whole word.
func rename(v reflect.Value, names map[string]string) {
	switch v.Kind() {
	case reflect.String:
		if v.CanSet() && v.Type() == reflect.TypeFor[string]() { // A named type holds a constant, such as the action "rollback".
			v.SetString(word.ReplaceAllStringFunc(v.String(), func(name string) string { return cmp.Or(names[name], name) }))
		}
	case reflect.Pointer:
		rename(v.Elem(), names)
	case reflect.Slice:
		for i := range v.Len() {
			rename(v.Index(i), names)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				rename(v.Field(i), names)
			}
		}
	default:
	}
}
