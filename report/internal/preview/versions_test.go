package preview_test

import (
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
)

func TestAVersionThatWillNotBeServedFailsTheApply(t *testing.T) {
	t.Parallel()
	of := func(apiVersion, kind string) File { return Apps(Object(apiVersion, kind, "a, namespace: shop", "")) }
	widget := func(version string) File { return of("example.com/"+version, "Widget") }
	definition := func(versions string) File {
		return At("root/crd.yaml", Object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com",
			"spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, "+
				"versions: [{name: v1, served: true, storage: true}, "+versions+"]}"))
	}
	const budget = "PodDisruptionBudget"
	ofBudget, ofWidget := []string{"error apply-fails " + budget + " shop/a"}, []string{"error apply-fails Widget shop/a"}
	Run(t, []Case{
		{Name: "a misspelt one", Before: Files{of("policy/v1", budget)}, After: Files{of("policy/v2", budget)}, Want: ofBudget,
			Says: []string{"apps/objects.yaml", "in policy/v2", "served (v1)"}},
		{Name: "a removed one", Before: Files{Apps()}, After: Files{of("policy/v1beta1", budget)}, Want: ofBudget},
		{Name: "a removed group", Before: Files{Apps()}, After: Files{of("extensions/v1beta1", "Ingress")},
			Want: []string{"error apply-fails Ingress shop/a"}},
		{Name: "leaving a removed one", Before: Files{of("policy/v1beta1", budget)}, After: Files{of("policy/v1", budget)},
			Says: []string{"object-changed", "apiVersion from policy/v1beta1 to policy/v1"}},
		{Name: "one that the CRD lacks", Before: Files{definition(""), widget("v1")}, After: Files{widget("v2")}, Want: ofWidget},
		{Name: "one that comes with its CRD", Before: Files{definition(""), widget("v1")},
			After: Files{definition("{name: v2, served: true}"), widget("v2")}, Says: []string{"from example.com/v1 to example.com/v2"}},
		{Name: "one that the CRD stops serving", Before: Files{definition("{name: v1beta1, served: true}"), widget("v1beta1")},
			After: Files{definition("{name: v1beta1, served: false}")}, Want: ofWidget},
		{Name: "one that failed before", Before: Files{definition(""), widget("v2")}, After: Files{definition("{name: v3, served: true}")}},
		{Name: "no CRD at hand", Before: Files{widget("v1")}, After: Files{widget("v2")}, Says: []string{"to example.com/v2"}},
	})
}

func TestAManifestThatIsRefusedForItsVersionRemovesNoField(t *testing.T) {
	t.Parallel()
	in := func(version string) string {
		return Checkout(t, append(Start(), Apps(Object(version, "Namespace", "shop", "")))...)
	}
	got := AgainstBase(t, in("v1"), in("v2"), collect.SourceOptions{})
	ExpectEffects(t, got, "error apply-fails Namespace shop")
	if strings.Contains(Text(got), "field-removed") {
		t.Error(Text(got))
	}
}
