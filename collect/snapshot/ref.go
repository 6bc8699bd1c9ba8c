package snapshot

import "strings"

// GroupKind names a kind in any version.
type GroupKind struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind,omitempty"`
}

// IsFlux reports whether the kind belongs to Flux or the Flux Operator.
func (gk GroupKind) IsFlux() bool {
	return strings.HasSuffix(gk.Group, ".fluxcd.io") || gk.Group == "fluxcd.controlplane.io"
}

// IsSecret reports whether the kind is the core Secret.
func (gk GroupKind) IsSecret() bool { return gk == GroupKind{Kind: "Secret"} }

// Type is a kind in one version.
type Type struct {
	GroupKind
	Version string `json:"version"`
}

// TypeOf returns the Type that an apiVersion and a kind name.
func TypeOf(apiVersion, kind string) Type {
	group, version, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group, version = "", apiVersion
	}
	return Type{GroupKind{group, kind}, version}
}

// APIVersion returns the type's apiVersion.
func (t Type) APIVersion() string {
	if t.Group == "" {
		return t.Version
	}
	return t.Group + "/" + t.Version
}

// Ref identifies an object within a cluster.
type Ref struct {
	GroupKind
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Compare orders by namespace, kind, group and name.
func (r Ref) Compare(other Ref) int {
	switch {
	case r.Namespace != other.Namespace:
		return strings.Compare(r.Namespace, other.Namespace)
	case r.Kind != other.Kind:
		return strings.Compare(r.Kind, other.Kind)
	case r.Group != other.Group:
		return strings.Compare(r.Group, other.Group)
	}
	return strings.Compare(r.Name, other.Name)
}

// String reads "Kind namespace/name".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

const rbacGroup = "rbac.authorization.k8s.io"

// InventoryID returns the id under which an applier's inventory lists the object.
func (r Ref) InventoryID() string { return string(r.AppendInventoryID(make([]byte, 0, 128))) }

// AppendInventoryID appends the object's InventoryID to text.
func (r Ref) AppendInventoryID(text []byte) []byte {
	name := r.Name
	if r.Group == rbacGroup {
		name = strings.ReplaceAll(name, ":", "__")
	}
	for _, part := range [...]string{r.Namespace, name, r.Group} {
		text = append(append(text, part...), '_')
	}
	return append(text, r.Kind...)
}

// ParseInventoryID reverses InventoryID. An RBAC name that holds "__" comes back with ":",
// so match objects by encoding them, and parse only to learn the kind or to show an id.
func ParseInventoryID(id string) (Ref, bool) {
	namespace, rest, _ := strings.Cut(id, "_")
	kindAt := strings.LastIndexByte(rest, '_')
	groupAt := strings.LastIndexByte(rest[:max(kindAt, 0)], '_')
	if groupAt <= 0 || kindAt == len(rest)-1 {
		return Ref{}, false
	}
	ref := Ref{GroupKind{rest[groupAt+1 : kindAt], rest[kindAt+1:]}, namespace, rest[:groupAt]}
	if ref.Group == rbacGroup {
		ref.Name = strings.ReplaceAll(ref.Name, "__", ":")
	}
	return ref, true
}
