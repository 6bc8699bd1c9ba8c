package adopt

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamledit"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// grants reports whether the object has the wished value in this view, and is otherwise as it was before.
func (v *view) grants(w wish, before *view) bool {
	wanted := with(runtime.DeepCopyJSON(before.objectOf(w.applier, w.object)), w.field.Steps(), w.value)
	got := v.objectOf(w.applier, w.object)
	return got != nil && isSame(wanted, got) && (w.value == nil) == (values.At(got, w.field) == nil)
}

// with sets a value, or removes it for nil, inside a map or a list that it may change.
func with(holder any, steps []snapshot.Path, value any) any {
	if len(steps) == 0 {
		return value
	}
	if !steps[0].IsItem() {
		members, _ := holder.(map[string]any)
		members = maps.Collect(maps.All(members))
		members[steps[0].Name()] = with(members[steps[0].Name()], steps[1:], value)
		return members
	}
	items, _ := holder.([]any)
	i := slices.IndexFunc(items, func(item any) bool { return values.IsItem(item, steps[0]) })
	switch {
	case i < 0:
		added, _ := yamledit.Nest(steps, value).([]any)
		return append(items, added...)
	case len(steps) == 1 && value == nil:
		return slices.Delete(items, i, i+1)
	}
	items[i] = with(items[i], steps[1:], value)
	return items
}

// isSame takes an empty map or list for an absent one, and lets named items stand in any order, since a merge puts a new one first.
func isSame(a, b any) bool {
	listA, isList := a.([]any)
	listB, _ := b.([]any)
	mapA, isMap := a.(map[string]any)
	mapB, _ := b.(map[string]any)
	switch {
	case isEmpty(a) || isEmpty(b):
		return isEmpty(a) == isEmpty(b)
	case isList:
		return slices.EqualFunc(byName(listA), byName(listB), isSame)
	case isMap:
		differs := func(name string) bool { return !isSame(mapA[name], mapB[name]) }
		return !slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(mapA)), maps.Keys(mapB)), differs)
	}
	return reflect.DeepEqual(a, b)
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(member any) bool { return !isEmpty(member) })
	case []any:
		return len(value) == 0
	}
	return value == nil
}

func byName(items []any) []any {
	return slices.SortedStableFunc(slices.Values(items), func(a, b any) int { return strings.Compare(nameOf(a), nameOf(b)) })
}

func nameOf(item any) string {
	members, _ := item.(map[string]any)
	name, _ := members["name"].(string)
	return name
}

// sideEffect returns what else the edits change in this cluster, or "". What the wish's applier is made from may change.
// It must be called before any other applier is built in either view.
func (v *view) sideEffect(w wish, before *view) string {
	allowed := maps.Clone(v.consulted)
	maps.Copy(allowed, before.consulted)
	target, _ := v.run(v.jobOf(w.applier)).find(w.object)
	for _, applier := range v.appliers() {
		then, now := before.jobOf(applier), v.jobOf(applier)
		if then.inputs == now.inputs {
			continue
		}
		if v.run(then) == nil || v.run(now) == nil {
			return applier.Ref().String()
		}
		for _, ref := range differences(v.run(then), v.run(now)) {
			if !allowed[ref] && (ref != target || applier != w.applier) {
				return ref.String()
			}
		}
	}
	return ""
}

func differences(a, b output) (refs []snapshot.Ref) {
	for _, ref := range slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)) {
		if !reflect.DeepEqual(a[ref].content, b[ref].content) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, snapshot.Ref.Compare)
	return slices.Compact(refs)
}
