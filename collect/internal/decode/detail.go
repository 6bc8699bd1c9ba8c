package decode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/version"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Kinds of which more than metadata is read.
var (
	Deployment   = snapshot.GroupKind{Group: "apps", Kind: "Deployment"}
	Namespace    = snapshot.GroupKind{Kind: "Namespace"}
	hpa          = snapshot.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}
	scaledObject = snapshot.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}
	Definition   = snapshot.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// NeedsSpec reports whether every object of the kind must be read whole.
func NeedsSpec(kind snapshot.GroupKind) bool {
	return kind.IsFlux() || IsAutoscaler(kind) || isBinding(kind)
}

func isBinding(kind snapshot.GroupKind) bool {
	return kind.Group == "rbac.authorization.k8s.io" && (kind.Kind == "RoleBinding" || kind.Kind == "ClusterRoleBinding")
}

func (d *Decoder) readRole(object *snapshot.Object) error {
	i := slices.IndexFunc(d.content, func(member namedValue) bool { return string(member.name) == "roleRef" })
	if i < 0 {
		return nil
	}
	role, err := unmarshal[struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
	}](d.content[i].value)
	if role.Name != "" {
		detailOf(object).Role = role.Kind + " " + role.Name
	}
	return err
}

// IsAutoscaler reports whether objects of the kind scale a workload.
func IsAutoscaler(kind snapshot.GroupKind) bool { return kind == hpa || kind == scaledObject }

func detailOf(object *snapshot.Object) *snapshot.Detail {
	if object.Detail == nil {
		object.Detail = &snapshot.Detail{}
	}
	return object.Detail
}

func unmarshal[T any](text []byte) (value T, err error) {
	if text != nil {
		err = json.Unmarshal(text, &value, lenient)
	}
	return value, err
}

func (d *Decoder) readDetail(item *Item, p *parts) (err error) {
	switch object := item.Object; {
	case snapshot.ApplierKindOf(object.GroupKind) != nil:
		detailOf(object).UID = p.uid
		return d.readApplier(item, p)
	case object.IsSource():
		return cmp.Or(d.readFluxObject(item, p), d.readFetch(object, p))
	case object.IsFlux():
		return d.readFluxObject(item, p)
	case IsAutoscaler(object.GroupKind):
		detailOf(object).Scales, err = ScaleTarget(object.Namespace, p.spec)
		var least []byte
		d.cursor = cursor{text: p.spec}
		_ = d.pick(member{"minReplicas", &least}) // A spec that is malformed has given its error.
		object.Detail.ScalesToZero = string(least) == "0"
	case isBinding(object.GroupKind):
		err = d.readRole(object)
	case MayBeController(object):
		err = d.readController(object, p)
	case object.GroupKind == Definition:
		item.defines, err = readDefinition(p.spec)
	case object.GroupKind == Namespace && object.Name == "kube-system":
		item.clusterUID = p.uid
	}
	return err
}

type sourceStatus struct {
	Artifact *struct {
		snapshot.Artifact `json:",inline"`
		Address           string `json:"url"`
	} `json:"artifact"`
}

func readArtifact(object *snapshot.Object, statusJSON []byte, ignore *string) error {
	status, err := unmarshal[sourceStatus](statusJSON)
	if artifact := status.Artifact; artifact != nil {
		artifact.URL, artifact.Ignore = artifact.Address, ignore
		detailOf(object).Artifact = &artifact.Artifact
	}
	return err
}

func (d *Decoder) readFluxObject(item *Item, p *parts) error {
	object := item.Object
	var ignore *string
	var operatorVersion []byte
	err := d.eachMemberOf("spec", p.spec, func(name []byte) (err error) {
		switch string(name) {
		case "suspend":
			var suspended bool
			suspended, err = d.boolean()
			if suspended {
				object.Flags |= snapshot.Suspended
			}
		case "ignore":
			var patterns []byte
			patterns, err = d.scalar()
			if patterns != nil {
				ignore = new(string(patterns))
			}
		case "operator":
			err = d.pick(member{"version", &operatorVersion})
		default:
			err = d.skip()
		}
		return err
	})
	switch {
	case err != nil:
	case len(operatorVersion) > 0:
		detailOf(object).OperatorVersion = string(operatorVersion)
	case object.Kind == "ResourceSetInputProvider":
		detailOf(object).ProviderStatus = append([]byte{}, p.status...)
	case object.Kind == "ArtifactGenerator":
		detailOf(object).Source = readGenerator(object, p.spec)
	case slices.Contains([]string{"GitRepository", "OCIRepository", "Bucket", "ExternalArtifact"}, object.Kind):
		detailOf(object).Source = readSource(p.spec, ignore)
		err = readArtifact(object, p.status, ignore)
	case object.Kind == "HelmChart":
		err = readArtifact(object, p.status, nil)
	}
	return err
}

// ScaleTarget returns the workload that an autoscaler's spec names.
func ScaleTarget(namespace string, specJSON []byte) (*snapshot.Ref, error) {
	spec, err := unmarshal[struct {
		Target struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			Name       string `json:"name"`
		} `json:"scaleTargetRef"`
	}](specJSON)
	kind := snapshot.TypeOf(cmp.Or(spec.Target.APIVersion, "apps/v1"), cmp.Or(spec.Target.Kind, Deployment.Kind))
	return &snapshot.Ref{GroupKind: kind.GroupKind, Namespace: namespace, Name: spec.Target.Name}, err
}

func readDefinition(specJSON []byte) (*snapshot.Kind, error) {
	spec, err := unmarshal[struct {
		Group string `json:"group"`
		Scope string `json:"scope"`
		Names struct {
			Kind       string   `json:"kind"`
			Plural     string   `json:"plural"`
			ShortNames []string `json:"shortNames"`
		} `json:"names"`
		Versions []struct {
			Name    string `json:"name"`
			Served  bool   `json:"served"`
			Storage bool   `json:"storage"`
		} `json:"versions"`
	}](specJSON)
	if err != nil || len(spec.Versions) == 0 {
		return nil, err
	}
	kind := &snapshot.Kind{
		GroupKind: snapshot.GroupKind{Group: spec.Group, Kind: spec.Names.Kind},
		Plural:    spec.Names.Plural, ShortNames: spec.Names.ShortNames, Namespaced: strings.EqualFold(spec.Scope, "Namespaced"),
	}
	for _, served := range spec.Versions {
		if served.Storage {
			kind.Stored = served.Name
		}
		if served.Served {
			kind.Versions = append(kind.Versions, served.Name)
		}
	}
	slices.SortFunc(kind.Versions, func(a, b string) int { return version.CompareKubeAwareVersionStrings(b, a) })
	return kind, nil
}
