package adopt

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/internal/buildspec"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamledit"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// question asks what sets a field of an object that an applier declares.
type question struct {
	applier *snapshot.Object
	object  snapshot.Ref
	field   snapshot.Path
	// declared and live are its values as text. live is empty if that is not known.
	declared, live string
}

// setting is a value that may set a field: a part of a scalar in a file, or a default of a release's chart.
type setting struct {
	// by is the Kustomization that reads the file, or the release.
	by     *snapshot.Object
	file   file
	scalar *yamledit.Scalar
	// from and to bound the part.
	from, to int
	// key is the default's, joined by line breaks.
	key string
}

// candidate is a setting whose text is the declared value, or a part of it.
type candidate struct {
	setting
	text string
	// adopted is the text that would give the live value. It is empty if no change to this part alone would.
	adopted string
}

// upstream returns the Kustomizations whose files an applier's objects are made from, its own first.
func (r *repository) upstream(applier *snapshot.Object) (all []*snapshot.Object) {
	for pending, seen := []*snapshot.Object{applier}, map[*snapshot.Object]bool{nil: true}; len(pending) > 0; pending = pending[1:] {
		next := pending[0]
		if seen[next] {
			continue
		}
		seen[next] = true
		spec := next.Detail.Applier
		if spec.Source != nil {
			all = append(all, next)
		}
		if spec.Source == nil || spec.BuildSpec != nil {
			pending = append(pending, r.parentOf(next))
		}
		variables, _ := buildspec.Inputs(spec.BuildSpec, next.Namespace)
		for _, input := range slices.Concat(variables, spec.Inputs) {
			if !input.IsFlux() {
				pending = append(pending, r.listers[input.InventoryID()])
			}
		}
	}
	return all
}

func (v *view) candidates(q question) (all []candidate) {
	seen := map[file]bool{}
	for _, by := range v.upstream(q.applier) {
		tree := v.treeOf(by)
		if tree == nil {
			continue
		}
		for _, name := range v.filesOf(tree, by.Detail.Applier) {
			if f := v.fileOf(tree, name); !seen[f] && q.mayBeIn(v.text(f)) {
				seen[f], all = true, append(all, v.candidatesIn(setting{by: by, file: f}, q)...)
			}
		}
	}
	if q.applier.Detail.Applier.Helm == nil {
		return all
	}
	if loaded, _ := v.Chart(q.applier); loaded != nil {
		all = q.appendDefaults(all, loaded.Defaults(), nil)
	}
	return all
}

// mayBeIn spares the parsing of most files.
func (q question) mayBeIn(text string) bool {
	return strings.Contains(text, q.declared) || q.isImage() && (strings.Contains(text, q.tag()) || strings.Contains(text, "image")) ||
		!q.isImage() && !isNumber.MatchString(q.declared)
}

func (q question) isImage() bool { return q.field.Name() == "image" }

func (q question) tag() string { return q.declared[strings.LastIndexByte(q.declared, ':')+1:] }

var (
	isNumber        = regexp.MustCompile(`^\d+$`)
	variableDefault = regexp.MustCompile(`\$\{(\w+):?[=-]([^}$]+)\}`)
	// identityKeys name an object or a file, so another value there would only break the build.
	identityKeys = strings.Fields("apiVersion kind name namespace op path resources components chart")
)

func (v *view) candidatesIn(in setting, q question) (all []candidate) {
	for _, scalar := range v.parse(v.text(in.file)).scalars {
		kind := scalar.Document.Kind
		if !scalar.CanChange() || kind == "CustomResourceDefinition" ||
			scalar.Key() != q.field.Name() && slices.Contains(identityKeys, scalar.Key()) {
			continue
		}
		for _, part := range partsOf(scalar) {
			in.scalar, in.from, in.to = scalar, part[0], part[1]
			if found, fits := q.fit(in, scalar.Value[in.from:in.to], scalar.Key()); fits {
				all = append(all, found)
				break
			}
		}
	}
	return all
}

// partsOf returns the bounds of what may be a value in a scalar: all of it, a literal's value, a variable's default, an image's tag.
func partsOf(scalar *yamledit.Scalar) [][2]int {
	text := scalar.Value
	parts := [][2]int{{0, len(text)}}
	if scalar.Key() == "literals" {
		parts = append(parts, [2]int{strings.IndexByte(text, '=') + 1, len(text)})
	}
	if strings.Contains(text, "${") {
		for _, match := range variableDefault.FindAllStringSubmatchIndex(text, -1) {
			parts = append(parts, [2]int{match[4], match[5]})
		}
	} else if scalar.Key() == "image" {
		parts = append(parts, [2]int{strings.LastIndexByte(text, ':') + 1, len(text)})
	}
	return parts
}

// fit reports whether a text under a key may be the declared value, or the part of it that someone has changed.
func (q question) fit(s setting, text, key string) (candidate, bool) {
	switch {
	case text == "true" || text == "false": // A switch takes no marker, so only one of the field's own name is tried.
		return candidate{s, text, q.live}, text == q.declared && key == q.field.Name()
	case text == q.declared:
		return candidate{s, text, q.live}, true
	case text == "" && q.isImage() && strings.EqualFold(key, "tag"): // The chart's appVersion stands in for it.
		found, _ := q.fit(s, q.tag(), key)
		found.text = ""
		return found, true
	}
	at := strings.LastIndex(q.declared, text)
	if at < 0 || len(text) < 3 && !q.isImage() || text == "" {
		return candidate{}, false
	}
	before, after := q.declared[:at], q.declared[at+len(text):]
	if !q.isBoundary(before[max(len(before)-1, 0):]) || !q.isBoundary(after[:min(len(after), 1)]) {
		return candidate{}, false
	}
	rest, keepsStart := strings.CutPrefix(q.live, before)
	if middle, keepsEnd := strings.CutSuffix(rest, after); keepsStart && keepsEnd && middle != "" {
		return candidate{s, text, middle}, true
	}
	return candidate{s, text, ""}, q.live == "" || q.isImage() && after == ""
}

func (q question) isBoundary(letter string) bool {
	return strings.Contains(":/@", letter) || !q.isImage() && strings.Contains(".-_=, ", letter)
}

func (q question) appendDefaults(all []candidate, defaults map[string]any, keys []string) []candidate {
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		at := append(slices.Clip(keys), name)
		switch value := defaults[name].(type) {
		case map[string]any:
			all = q.appendDefaults(all, value, at)
		case []any:
		default:
			if found, fits := q.fit(setting{by: q.applier, key: strings.Join(at, "\n")}, values.Text(value), name); fits {
				all = append(all, found)
			}
		}
	}
	return all
}

// valuesKey returns the keys under a HelmRelease's values that the setting stands at, if it does.
func (s setting) valuesKey() []string {
	if s.scalar == nil {
		return strings.Split(s.key, "\n")
	}
	keys, document := s.scalar.Keys, s.scalar.Document
	if at := slices.Index(keys, "values"); at > 0 && keys[at-1] == "spec" && document.Kind != snapshot.Kustomization.Kind {
		return keys[at+1:]
	}
	isValuesFile := s.scalar.Outer == nil && !isKustomizationFile(s.file.name) || s.scalar.Outer != nil && s.scalar.Outer.Document.Kind == "ConfigMap"
	if isValuesFile && document.Kind == "" && s.scalar.Key() != "value" {
		return keys
	}
	return nil
}

// name returns the values key, the variable or the input that the setting is, for the object of that question. It may be empty.
func (s setting) name(q question) string {
	if keys := s.valuesKey(); keys != nil && q.applier.Detail.Applier.Helm != nil {
		return strings.Join(keys, ".")
	}
	switch scalar := s.scalar; {
	case scalar.Key() == "literals":
		return scalar.Value[:max(s.from-1, 0)]
	case s.from > 0 && variableDefault.MatchString(scalar.Value):
		return variableDefault.FindStringSubmatch(scalar.Value[strings.LastIndex(scalar.Value[:s.from], "${"):])[1]
	case scalar.Document.Kind == "ConfigMap" && q.object.Kind != "ConfigMap",
		slices.Contains(scalar.Keys, "substitute") && q.object.GroupKind != snapshot.Kustomization.GroupKind,
		slices.Contains(scalar.Keys, "inputs") && q.applier.GroupKind == snapshot.ResourceSet.GroupKind:
		return scalar.Key()
	}
	return ""
}

func (r *repository) treeOf(kustomization *snapshot.Object) *source.Tree {
	return r.Tree(*kustomization.Detail.Applier.Source)
}
