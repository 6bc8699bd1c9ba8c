// Package snapshot holds what fluxaudit knows about a set of clusters at one
// moment, and the file format that stores it. A snapshot names fields and their
// owners; of their values it holds only those that a report may show.
package snapshot

import (
	"slices"
	"sort"
	"strings"
	"time"
)

// Snapshot is one reading of some clusters.
type Snapshot struct {
	TakenAt  time.Time
	Shard    *Shard
	Contexts []*Context
}

// Shard says that a snapshot holds one share of a fleet.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Fleet names every context of every shard, so that a shard that never arrives is noticed.
	// A shard reads every Count-th of them, from its Index on.
	Fleet []string `json:"fleet"`
}

// Origin says where a context's objects came from.
type Origin string

// The origins of a context.
const (
	Live Origin = "live"
	Dump Origin = "dump"
)

// Context is one cluster as it was read.
type Context struct {
	Name   string `json:"name"`
	Origin Origin `json:"origin"`
	Server string `json:"server,omitempty"`
	// ClusterUID is the UID of the kube-system namespace.
	ClusterUID string `json:"clusterUID,omitempty"`
	Reader     string `json:"reader,omitempty"`
	// ReadAt is the server's time when reading began, or a dump's newest timestamp.
	ReadAt time.Time `json:"readAt,omitzero"`
	// Failure is why nothing could be read.
	Failure string `json:"failure,omitempty"`
	// Whole is set when every applier that is not listed in Unread was read.
	Whole bool `json:"whole,omitzero"`
	// InCluster is set when a pod read its own cluster, so that Name is no kubeconfig's.
	InCluster bool `json:"inCluster,omitzero"`
	// Unrelated is set when objects that have nothing to do with Flux were kept too.
	Unrelated bool `json:"unrelated,omitzero"`
	// Namespaces limits the reading; empty means all.
	Namespaces []string  `json:"namespaces,omitempty"`
	Kinds      []Kind    `json:"kinds,omitempty"`
	Unread     []Unread  `json:"unread,omitempty"`
	AuditLog   *AuditLog `json:"auditLog,omitzero"`
	// Version is that of the API server.
	Version string `json:"version,omitempty"`
	// Missed is the evidence of the desired state that could not be had. It is ordered by Of.
	Missed []Missed `json:"missed,omitempty"`
	// Focus holds the appliers of the one object that was asked about, if one was. OpenArtifact is set while the cluster can be asked.
	Focus        map[Ref]bool   `json:"-"`
	OpenArtifact ArtifactOpener `json:"-"`
	// Omitted counts the objects that were read and not kept, because no rule needs them.
	Omitted Omitted `json:"omitted,omitzero"`
	// Objects is ordered by Ref.Compare, and holds each Ref once.
	Objects []*Object `json:"-"`
}

// Omitted counts objects by who made them.
type Omitted struct {
	ByControllers int `json:"byControllers,omitzero"`
	ByPeople      int `json:"byPeople,omitzero"`
	ByOthers      int `json:"byOthers,omitzero"`
}

// Cause says why something was not read.
type Cause string

// The causes of an Unread.
const (
	Denied Cause = "denied"
	Failed Cause = "failed"
	// Skipped was left out on purpose.
	Skipped Cause = "skipped"
	// Malformed is one object or entry that could not be understood.
	Malformed Cause = "malformed"
)

// Unread is a part of a cluster that is missing from its Context.
// An empty Kind stands for the whole API group, and an empty Namespace for all of them.
type Unread struct {
	GroupKind
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	Cause     Cause  `json:"cause"`
	Reason    string `json:"reason"`
	// Except lists namespaces that were read all the same.
	Except []string `json:"except,omitempty"`
	// Anything marks a Malformed part of no known kind, which may have held any object that the context lacks.
	Anything bool `json:"anything,omitzero"`
}

// Covers reports whether ref lies in the part that was not read.
func (u Unread) Covers(ref Ref) bool {
	if u.Cause == Malformed && u.Kind == "" {
		return false
	}
	return u.Group == ref.Group && (u.Kind == "" || u.Kind == ref.Kind) &&
		(u.Namespace == "" || u.Namespace == ref.Namespace) && (u.Name == "" || u.Name == ref.Name) &&
		!slices.Contains(u.Except, ref.Namespace)
}

// Find returns the object with that identity, or nil.
func (c *Context) Find(ref Ref) *Object {
	i, found := sort.Find(len(c.Objects), func(i int) int {
		if namespace := c.Objects[i].Namespace; namespace != ref.Namespace {
			return strings.Compare(ref.Namespace, namespace) // It settles most steps, with no look at the type.
		}
		return ref.Compare(c.Objects[i].Ref())
	})
	if !found {
		return nil
	}
	return c.Objects[i]
}

// Put adds the object, in place of any with the same identity.
func (c *Context) Put(object *Object) {
	i, found := slices.BinarySearchFunc(c.Objects, object, compareObjects)
	if found {
		c.Objects[i] = object
	} else {
		c.Objects = slices.Insert(c.Objects, i, object)
	}
}

// Predates reports whether c shows its cluster at an earlier time than other does.
// A dump is dated by its objects, so only those that both hold are compared.
func (c *Context) Predates(other *Context) bool {
	if !c.ReadAt.Before(other.ReadAt) || c.Failure != "" {
		return false
	}
	if c.Origin == Live && other.Origin == Live {
		return true
	}
	var own, others Time
	limit := Time(other.ReadAt.Unix())
	for _, object := range c.Objects {
		if twin := other.Find(object.Ref()); twin != nil {
			own, others = max(own, object.Newest(limit)), max(others, twin.Newest(limit))
		}
	}
	return own < others
}

func compareObjects(a, b *Object) int { return a.Ref().Compare(b.Ref()) }
