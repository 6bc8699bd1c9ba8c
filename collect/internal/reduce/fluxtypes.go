package reduce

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

// fluxObject takes any status, as the API server does.
type fluxObject[Spec any] struct {
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       Spec              `json:"spec"`
	Status     jsontext.Value    `json:"status"`
}

// fluxTypes are the Go types of the kinds of Flux 2.9, by version and kind.
var fluxTypes = map[string]reflect.Type{
	"v2/HelmRelease":           reflect.TypeFor[fluxObject[helmv2.HelmReleaseSpec]](),
	"v1/Kustomization":         reflect.TypeFor[fluxObject[kustomizev1.KustomizationSpec]](),
	"v1/GitRepository":         reflect.TypeFor[fluxObject[sourcev1.GitRepositorySpec]](),
	"v1/OCIRepository":         reflect.TypeFor[fluxObject[sourcev1.OCIRepositorySpec]](),
	"v1/HelmRepository":        reflect.TypeFor[fluxObject[sourcev1.HelmRepositorySpec]](),
	"v1/HelmChart":             reflect.TypeFor[fluxObject[sourcev1.HelmChartSpec]](),
	"v1/Bucket":                reflect.TypeFor[fluxObject[sourcev1.BucketSpec]](),
	"v1/Receiver":              reflect.TypeFor[fluxObject[notificationv1.ReceiverSpec]](),
	"v1beta3/Alert":            reflect.TypeFor[fluxObject[notificationv1beta3.AlertSpec]](),
	"v1beta3/Provider":         reflect.TypeFor[fluxObject[notificationv1beta3.ProviderSpec]](),
	"v1/ImageRepository":       reflect.TypeFor[fluxObject[reflectorv1.ImageRepositorySpec]](),
	"v1/ImagePolicy":           reflect.TypeFor[fluxObject[reflectorv1.ImagePolicySpec]](),
	"v1/ImageUpdateAutomation": reflect.TypeFor[fluxObject[automationv1.ImageUpdateAutomationSpec]](),
}

// checkFluxSpec finds what the CRD of a Flux kind refuses. Flux applies such a manifest as it is, so its placeholders stay text.
func (c *typeCheck) checkFluxSpec(object *unstructured.Unstructured) {
	kind := snapshot.TypeOf(object.GetAPIVersion(), object.GetKind())
	goType := fluxTypes[kind.Version+"/"+kind.Kind]
	if goType == nil || !kind.IsFlux() {
		return
	}
	check := &typeCheck{guessed: map[string]bool{}, placeholders: map[string]bool{}}
	check.visit(typedField{goType: goType, value: object.DeepCopy().Object})
	check.refuseDropped(snapshot.NoSuchFluxField)
	c.refusals = check.refusals
}
