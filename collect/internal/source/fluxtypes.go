package source

import (
	"reflect"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	automationv1 "github.com/fluxcd/image-automation-controller/api/v1"
	reflectorv1 "github.com/fluxcd/image-reflector-controller/api/v1"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	notificationv1 "github.com/fluxcd/notification-controller/api/v1"
	notificationv1beta3 "github.com/fluxcd/notification-controller/api/v1beta3"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// fluxSpecs are the Go types of the specs of Flux 2.9, by version and kind.
var fluxSpecs = map[string]reflect.Type{
	"v2/HelmRelease":           reflect.TypeFor[helmv2.HelmReleaseSpec](),
	"v1/Kustomization":         reflect.TypeFor[kustomizev1.KustomizationSpec](),
	"v1/GitRepository":         reflect.TypeFor[sourcev1.GitRepositorySpec](),
	"v1/OCIRepository":         reflect.TypeFor[sourcev1.OCIRepositorySpec](),
	"v1/HelmRepository":        reflect.TypeFor[sourcev1.HelmRepositorySpec](),
	"v1/HelmChart":             reflect.TypeFor[sourcev1.HelmChartSpec](),
	"v1/Bucket":                reflect.TypeFor[sourcev1.BucketSpec](),
	"v1/Receiver":              reflect.TypeFor[notificationv1.ReceiverSpec](),
	"v1beta3/Alert":            reflect.TypeFor[notificationv1beta3.AlertSpec](),
	"v1beta3/Provider":         reflect.TypeFor[notificationv1beta3.ProviderSpec](),
	"v1/ImageRepository":       reflect.TypeFor[reflectorv1.ImageRepositorySpec](),
	"v1/ImagePolicy":           reflect.TypeFor[reflectorv1.ImagePolicySpec](),
	"v1/ImageUpdateAutomation": reflect.TypeFor[automationv1.ImageUpdateAutomationSpec](),
}

// checkFluxSpec finds what the CRD of a Flux kind refuses. Flux applies such a manifest as it is, so its placeholders stay text.
func (c *typeCheck) checkFluxSpec(object *unstructured.Unstructured) {
	kind := snapshot.TypeOf(object.GetAPIVersion(), object.GetKind())
	goType := fluxSpecs[kind.Version+"/"+kind.Kind]
	if goType == nil || !kind.IsFlux() {
		return
	}
	whole := reflect.StructOf([]reflect.StructField{
		{Name: "APIVersion", Type: reflect.TypeFor[string](), Tag: `json:"apiVersion"`},
		{Name: "Kind", Type: reflect.TypeFor[string](), Tag: `json:"kind"`},
		{Name: "Metadata", Type: reflect.TypeFor[metav1.ObjectMeta](), Tag: `json:"metadata"`},
		{Name: "Spec", Type: goType, Tag: `json:"spec"`},
		{Name: "Status", Type: reflect.TypeFor[jsontext.Value](), Tag: `json:"status"`},
	})
	check := &typeCheck{guessed: map[string]bool{}, placeholders: map[string]bool{}}
	check.visit(typedField{goType: whole, value: object.DeepCopy().Object})
	check.refuseDropped(snapshot.NoSuchFluxField)
	c.refusals = check.refusals
}
