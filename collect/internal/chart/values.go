package chart

import (
	"context"
	"errors"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/chartutil"
	"github.com/go-logr/logr"
	"github.com/opencontainers/go-digest"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Values are what a HelmRelease gives its chart. A string in them may hold snapshot.UnknownValue.
type Values struct {
	Map map[string]any
	// Partial is set if a whole file of values was not at hand, so that any key may have another value.
	Partial bool
}

// Presence tells whether a ConfigMap or a Secret is there.
type Presence int

// What can be known of one.
const (
	NotAtHand Presence = iota
	Absent
	Present
)

// Finder returns the data, in the clear, of a ConfigMap or a Secret in the HelmRelease's namespace. A value may be snapshot.UnknownValue.
type Finder func(kind, name string) (map[string]string, Presence)

// ValuesOf merges each of valuesFrom, and then spec.values. Its error is a *Failure.
func ValuesOf(release *helmv2.HelmRelease, find Finder) (values Values, err error) {
	store, from := &valuesStore{data: map[[2]string]map[string]string{}}, release.Spec.ValuesFrom[:0:0]
	for _, ref := range release.Spec.ValuesFrom {
		data, presence := find(ref.Kind, ref.Name)
		text, hasKey := data[ref.GetValuesKey()]
		if presence == NotAtHand {
			text, hasKey = snapshot.UnknownValue, true
		}
		if text == snapshot.UnknownValue && ref.TargetPath == "" {
			values.Partial = true
			continue
		}
		from = append(from, ref)
		if presence != Absent {
			store.add(ref.Kind, ref.Name, ref.GetValuesKey(), text, hasKey)
		}
	}
	values.Map, err = chartutil.ChartValuesFromReferences(context.Background(), logr.Discard(), store, release.Namespace,
		release.GetValues(), from...)
	if err != nil {
		return Values{}, valuesFailure(err)
	}
	return values, nil
}

func valuesFailure(err error) *Failure {
	failure := &Failure{Cause: BadValues}
	if ref, isRef := errors.AsType[*chartutil.ErrValuesReference](err); isRef {
		failure.Detail = ref.Kind + " " + ref.Name.Name
		switch {
		case errors.Is(err, chartutil.ErrResourceNotFound):
			failure.Detail += " is not there"
		case errors.Is(err, chartutil.ErrKeyNotFound):
			failure.Detail += " has no key " + ref.Key
		default:
			failure.Detail += " has no valid values under " + ref.Key
		}
	}
	return failure
}

// valuesStore is the one call of a cluster's client that Flux's library makes.
type valuesStore struct {
	client.Client
	data map[[2]string]map[string]string
}

func (s *valuesStore) add(kind, name, key, text string, hasKey bool) {
	id := [2]string{kind, name}
	if s.data[id] == nil {
		s.data[id] = map[string]string{}
	}
	if hasKey {
		s.data[id][key] = text
	}
}

func (s *valuesStore) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	var data map[string]string
	switch into := into.(type) {
	case *corev1.ConfigMap:
		data = s.data[[2]string{"ConfigMap", key.Name}]
		into.Data = data
	case *corev1.Secret:
		data, into.Data = s.data[[2]string{"Secret", key.Name}], map[string][]byte{}
		for name, text := range data {
			into.Data[name] = []byte(text)
		}
	}
	if data == nil {
		return apierrors.NewNotFound(corev1.Resource(""), key.Name)
	}
	return nil
}

// Match reports whether these are the values of which status.history has that configDigest.
func (v Values) Match(configDigest string) bool {
	return chartutil.VerifyValues(digest.Digest(configDigest), v.Map)
}

// AreKnown reports whether every value is at hand.
func (v Values) AreKnown() bool { return !v.Partial && !HoldsUnknown(v.Map) }

// HoldsUnknown reports whether snapshot.UnknownValue stands anywhere in a value.
func HoldsUnknown(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			if HoldsUnknown(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, HoldsUnknown)
	case string:
		return strings.Contains(value, snapshot.UnknownValue)
	}
	return false
}

// mapStrings returns a deep copy, with each string changed.
func mapStrings(value any, change func(string) string) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, child := range value {
			copied[key] = mapStrings(child, change)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, child := range value {
			copied[i] = mapStrings(child, change)
		}
		return copied
	case string:
		return change(value)
	}
	return value
}
