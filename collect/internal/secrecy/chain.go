package secrecy

import (
	"slices"
	"strings"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/catalogue"
)

// The annotations with which a ResourceSet fills a ConfigMap from another one, or from a kubeconfig in a Secret.
const (
	copyFrom              = "fluxcd.controlplane.io/copyFrom"
	convertKubeConfigFrom = "fluxcd.controlplane.io/convertKubeConfigFrom"
)

var (
	configMap = snapshot.GroupKind{Kind: "ConfigMap"}
	provider  = snapshot.GroupKind{Group: snapshot.ResourceSet.Group, Kind: "ResourceSetInputProvider"}
)

type fleet struct {
	clusters []*cluster
	// remote are the appliers with spec.kubeConfig.
	remote map[snapshot.Ref][]*applier
}

type cluster struct {
	*fleet
	*snapshot.Context
	appliers  []*applier
	providers []snapshot.Ref
	// local are the appliers that apply to this cluster, and listers are those by each id in their inventories that may be asked for.
	local   map[snapshot.Ref][]*applier
	listers map[string][]*applier
}

type applier struct {
	*snapshot.Object
	// takesSecrets is set if its variables, values, inputs or patches may hold one.
	takesSecrets bool
	// feeds are the appliers whose spec or inputs this one applies.
	feeds []*applier
}

func (a *applier) appliesSecrets() bool { return a.takesSecrets || a.Detail.Applier.Decrypts }

// passOn tells every applier downstream that it takes secrets.
func (a *applier) passOn() {
	for _, next := range a.feeds {
		if !next.takesSecrets {
			next.takesSecrets = true
			next.passOn()
		}
	}
}

func newFleet(contexts []*snapshot.Context) *fleet {
	f := &fleet{remote: map[snapshot.Ref][]*applier{}}
	for _, context := range contexts {
		f.add(context)
	}
	var all []*applier
	for _, c := range f.clusters {
		for _, a := range c.appliers {
			for _, input := range c.inputsOf(a) {
				c.follow(input, a, nil)
			}
		}
		all = append(all, c.appliers...)
	}
	for _, a := range all {
		if a.appliesSecrets() {
			a.passOn()
		}
	}
	return f
}

func (f *fleet) add(context *snapshot.Context) {
	c := &cluster{fleet: f, Context: context, listers: map[string][]*applier{}}
	f.clusters = append(f.clusters, c)
	for _, object := range context.Objects {
		if object.GroupKind == provider {
			c.providers = append(c.providers, object.Ref())
		}
		if object.Detail != nil && object.Detail.Applier != nil {
			c.appliers = append(c.appliers, &applier{Object: object})
		}
	}
	// Nothing else runs meanwhile, so the two indexes are made side by side.
	var inventories sync.WaitGroup
	inventories.Go(c.indexInventories)
	defer inventories.Wait()
	c.local = make(map[snapshot.Ref][]*applier, len(c.appliers))
	for _, a := range c.appliers {
		byRef := c.local
		if a.Detail.Applier.Remote {
			byRef = f.remote
		}
		byRef[a.Ref()] = append(byRef[a.Ref()], a)
	}
}

// indexInventories takes only what can be a link in a chain, unless there are values to decide on.
func (c *cluster) indexInventories() {
	all := slices.ContainsFunc(c.appliers, func(a *applier) bool { return hasValuesOnRequest(a.Detail.Applier.Build) })
	for _, a := range c.appliers {
		if a.Detail.Applier.Remote {
			continue
		}
		for _, id := range a.Detail.Applier.Inventory {
			if all || isLink(id) {
				c.listers[id] = append(c.listers[id], a)
			}
		}
	}
}

func isLink(id string) bool {
	kind := id[strings.LastIndexByte(id, '_')+1:]
	return kind == configMap.Kind || kind == provider.Kind ||
		slices.ContainsFunc(snapshot.ApplierKinds, func(applier *snapshot.ApplierKind) bool { return applier.Kind == kind })
}

func hasValuesOnRequest(build *snapshot.Build) bool {
	return build != nil && slices.ContainsFunc(build.Manifests, func(m snapshot.Manifest) bool {
		return slices.ContainsFunc(m.Values, func(v snapshot.Value) bool { return v.OnRequest })
	})
}

// inputsOf returns the objects whose content can reach what the applier applies. The applier itself is one if its spec can hold values.
func (c *cluster) inputsOf(a *applier) (inputs []snapshot.Ref) {
	spec := a.Detail.Applier
	if a.GroupKind == snapshot.Kustomization.GroupKind {
		inputs, holdsValues := buildspec.Inputs(spec.BuildSpec, a.Namespace)
		if holdsValues || spec.Common != nil {
			inputs = append(inputs, a.Ref())
		}
		return inputs
	}
	for _, input := range spec.Inputs {
		if input.Group == "" {
			inputs = append(inputs, input)
		}
	}
	for _, name := range spec.InputsFrom {
		inputs = append(inputs, c.providersCalled(name, a.Namespace)...)
	}
	return append(inputs, a.Ref())
}

// providersCalled takes a selector, which has no name, for every provider in the namespace. With none, it gives one that was not read.
func (c *cluster) providersCalled(name, namespace string) []snapshot.Ref {
	if name == "" {
		if all := slices.DeleteFunc(slices.Clone(c.providers), func(ref snapshot.Ref) bool { return ref.Namespace != namespace }); len(all) > 0 {
			return all
		}
	}
	return []snapshot.Ref{{GroupKind: provider, Namespace: namespace, Name: name}}
}

// follow links an applier to those that apply one of its inputs. copies are the ConfigMaps that led here.
func (c *cluster) follow(input snapshot.Ref, taker *applier, copies []snapshot.Ref) {
	appliers, known := c.appliersOf(input)
	for _, a := range appliers {
		a.feeds = append(a.feeds, taker)
	}
	object := c.Find(input)
	switch {
	case input.IsSecret() || !known:
		taker.takesSecrets = true
	case input.GroupKind != configMap || slices.Contains(copies, input):
	case object == nil:
		// Only the ConfigMap itself would show whether a ResourceSet copies it.
		taker.takesSecrets = taker.takesSecrets ||
			slices.ContainsFunc(appliers, func(a *applier) bool { return a.GroupKind == snapshot.ResourceSet.GroupKind })
	case object.Annotations.Has(convertKubeConfigFrom) || len(appliers) == 0 && isMadeByController(object):
		taker.takesSecrets = true
	case object.Annotations.Has(copyFrom):
		namespace, name, _ := strings.Cut(object.Annotations.Get(copyFrom), "/")
		c.follow(snapshot.Ref{GroupKind: configMap, Namespace: namespace, Name: name}, taker, append(copies, input))
	}
}

// isMadeByController reports whether something that is not understood may have filled the object from anywhere.
func isMadeByController(object *snapshot.Object) bool {
	maker, _ := managers.MakerOf(object)
	return maker == catalogue.ByController
}

var managers = catalogue.New(nil)

// named returns the appliers that an owner label of an object in this cluster may mean.
func (c *cluster) named(ref snapshot.Ref) []*applier {
	if remote := c.remote[ref]; remote != nil {
		return slices.Concat(c.local[ref], remote)
	}
	return c.local[ref]
}

// appliersOf returns those that apply an object, by inventory and by its owner labels. known is false if another may.
func (c *cluster) appliersOf(ref snapshot.Ref) (appliers []*applier, known bool) {
	id, object := ref.InventoryID(), c.Find(ref)
	appliers = slices.Clone(c.listers[id])
	if object == nil {
		return appliers, len(appliers) > 0
	}
	for _, kind := range snapshot.ApplierKinds {
		owner, isNamed := kind.NamedBy(object.Labels)
		if !isNamed {
			continue
		}
		// An applier of the same name that does not list the object is not the one that a hub has.
		owners := slices.DeleteFunc(slices.Clone(c.named(owner)), func(a *applier) bool {
			inventory := a.Detail.Applier.Inventory
			return inventory != nil && !slices.Contains(c.listers[id], a) && !slices.Contains(inventory, id)
		})
		if len(owners) == 0 {
			return appliers, false
		}
		appliers = append(appliers, owners...)
	}
	return appliers, len(appliers) > 0 || !slices.ContainsFunc(object.Entries, isApplied)
}

func isApplied(entry snapshot.Entry) bool {
	return entry.Operation == snapshot.Apply && entry.Subresource == "" && snapshot.IsApplierManager(entry.Manager)
}
