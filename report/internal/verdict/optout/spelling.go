package optout

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/recent"
)

// knownValues holds Flux's keys, each with its valid values that opt out of nothing.
var knownValues = map[string][]string{
	ReconcileKey: {"enabled"}, SSAKey: {"override"}, PruneKey: {"enabled"}, DriftKey: {"enabled"},
	OperatorReconcileKey: {"enabled"}, OperatorPruneKey: {"enabled"},
	"kustomize.toolkit.fluxcd.io/force": {}, "kustomize.toolkit.fluxcd.io/substitute": {},
	"kustomize.toolkit.fluxcd.io/decrypt": {}, "fluxcd.controlplane.io/force": {},
}

// fluxV1Values maps the values of Flux v1's ignore annotation to what does the same now.
var fluxV1Values = map[string]*OptOut{"true": ReconcileDisabled, "sync_only": PruneDisabled, "false": nil}

// classify tells whether a label or annotation is a marker, which opt-out it stands for, and how it misses.
func classify(pair snapshot.Pair) (meant *OptOut, flaw Flaw, isMarker bool) {
	if pair.Key == "fluxcd.io/ignore" || pair.Key == "flux.weave.works/ignore" {
		meant, known := fluxV1Values[strings.ToLower(pair.Value)]
		if !known {
			meant = ReconcileDisabled
		}
		return meant, FluxV1, true
	}
	// The commonest cases need no measuring: an opt-out as the docs spell it, and an owner label.
	for _, optOut := range optOuts {
		if optOut.Key == pair.Key && strings.EqualFold(optOut.Value, pair.Value) {
			return optOut, Sound, true
		}
	}
	if strings.HasSuffix(pair.Key, "/name") || strings.HasSuffix(pair.Key, "/namespace") {
		return nil, Sound, false
	}
	key := nearestKeys.Of(pair.Key, nearestKey)
	if key == "" || slices.Contains(knownValues[key], strings.ToLower(pair.Value)) {
		return nil, Sound, false
	}
	for _, optOut := range optOuts {
		if optOut.Key == key && (meant == nil || distance(pair.Value, optOut.Value) < distance(pair.Value, meant.Value)) {
			meant = optOut
		}
	}
	switch {
	case key != pair.Key:
		return meant, WrongKey, true
	case strings.Contains(pair.Value, snapshot.UnknownValue):
		return meant, Unresolved, true
	}
	return meant, WrongValue, true
}

func distance(a, b string) int {
	const longest = 100
	return levenshtein.ComputeDistance(strings.ToLower(a[:min(len(a), longest)]), strings.ToLower(b))
}

// nearestKeys remembers nearestKey's answers, since clusters repeat a few keys very often.
var nearestKeys recent.Results[string, string]

// synonyms are names that people reach for under one of Flux's domains, with the name that works.
var synonyms = map[string]string{
	"ignore": "reconcile", "skip": "reconcile", "suspend": "reconcile", "sync": "reconcile", "reconciliation": "reconcile",
	"pruning": "prune", "drift": "driftdetection",
}

// nearestKey returns the opt-out key that a key is or nearly is, or "".
func nearestKey(key string) (nearest string) {
	domain, name := splitKey(key)
	if synonym, found := synonyms[name]; found {
		name = synonym
	}
	best := 0
	for _, optOut := range optOuts {
		wantDomain, wantName, _ := strings.Cut(optOut.Key, "/")
		if max(len(name)-len(wantName), len(wantName)-len(name)) > 2 || !isFluxDomain(domain) && len(domain) < len(wantDomain)-3 {
			continue
		}
		nameMiss, domainMiss := distance(name, wantName), distance(domain, wantDomain)
		near := nameMiss <= min(2, len(wantName)/3+1) && (domainMiss <= 3 || isFluxDomain(domain))
		if miss := nameMiss + domainMiss; near && (nearest == "" || miss < best) {
			nearest, best = optOut.Key, miss
		}
	}
	return nearest
}

func splitKey(key string) (domain, name string) {
	key = strings.ToLower(key)
	cut := strings.LastIndexByte(key, '/')
	if cut < 0 {
		cut = strings.LastIndexByte(key, '.') // A dot for the slash.
	}
	return key[:max(cut, 0)], key[cut+1:]
}

func isFluxDomain(domain string) bool {
	return strings.Contains(domain, "fluxcd") || strings.Contains(domain, "toolkit.flux")
}
