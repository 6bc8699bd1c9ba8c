package resourceset_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const disabledTemplate = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {fluxcd.controlplane.io/reconcile: disabled}}}`

func resourceSet(spec string) string {
	return "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: set, namespace: shop, managedFields: [" + Entry +
		"]}\nspec: " + spec + "\n"
}

func templatesOf(spec string) snapshot.Templates {
	provider := "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSetInputProvider\nmetadata: {name: pull-requests, namespace: " +
		"shop, labels: {a: b}}\n" +
		"status: {exportedInputs: [{id: '1', state: disabled}, {id: '2', state: enabled}]}\n---\n"
	if found := Must(Load(provider + resourceSet(spec))).Contexts[0].Objects[0].Detail.Applier.Templates; found != nil {
		return *found
	}
	return snapshot.Templates{}
}

func TestTemplatesAreRenderedAsTheOperatorDoes(t *testing.T) {
	with := func(name, state string) string {
		return strings.NewReplacer("name: a", "name: '"+name+"'", "disabled", "'"+state+"'").Replace(disabledTemplate)
	}
	for spec, want := range map[string]string{
		`{inputs: [{}], resources: [` + disabledTemplate + `]}`:                                                        "[ConfigMap a]",
		`{resources: [` + disabledTemplate + `]}`:                                                                      "[]",
		`{resourcesTemplate: "` + disabledTemplate + `"}`:                                                              "[ConfigMap a]",
		`{steps: [{resourcesTemplate: "` + disabledTemplate + `"}]}`:                                                   "[ConfigMap a]",
		`{inputs: [{}], resources: [` + with("a", "Disabled") + `]}`:                                                   "[]",
		`{inputs: [{}], resources: [` + strings.Replace(disabledTemplate, "annotations", "labels", 1) + `]}`:           "[]",
		`{inputsFrom: [{name: pull-requests}], resources: [` + with("pr-<< inputs.id >>", "<< inputs.state >>") + `]}`: "[ConfigMap pr-1]",
		`{inputsFrom: [{selector: {matchLabels: {a: b}}}], resources: [` + with("shared", "<< inputs.state >>") + `]}`: "[]",
		`{inputs: [{t: Team One}], inputsFrom: [{name: pull-requests}], inputStrategy: {name: Permute}, resources: [` +
			with("<< slugify inputs.set.t >>", "<< inputs.pull_requests.state | replace \"en\" \"dis\" >>") + `]}`: "[ConfigMap team-one]",
	} {
		if got := templatesOf(spec); fmt.Sprint(got.Disabled) != want || got.Failure != "" {
			t.Errorf("%s gave %+v, want %s", spec, got, want)
		}
	}
}

func TestTemplatesPastTheirBudgetAreStopped(t *testing.T) {
	for _, template := range []string{
		`<< range 100000000000 >><< end >>`, `<< repeat 2000000000 "xx" >>`, `<< until 2000000000 >>`,
		`<< range 90000 >>` + strings.Repeat("x", 1000) + `<< end >>`,
		`<< $x := "x" >><< range 60 >><< $x = print $x $x >><< end >>`, `<< $x := list 1 >><< range 60 >><< $x = list $x $x >><< end >><< $x >>`,
		`<< $d := dict >><< $_ := set $d "d" $d >><< $d >>`,
	} {
		var got snapshot.Templates
		allocated := allocatedBy(func() { got = templatesOf(`{resourcesTemplate: '` + template + disabledTemplate + `'}`) })
		if !strings.Contains(got.Failure, "limit") || allocated > 600<<20 {
			t.Errorf("%.60s gave %+v and took %d MiB in all", template, got, allocated>>20)
		}
	}
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
