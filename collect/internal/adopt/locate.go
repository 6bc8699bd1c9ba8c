package adopt

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/fluxaudit/fluxaudit/collect/internal/values"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamledit"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Markers are numbers of four digits, so that none holds another.
const firstMarker, mostMarkers = 7001, 2999

// mostTriedAlone bounds the builds for one question, when the markers together break a build.
const mostTriedAlone = 6

// locate returns the setting behind each question, or nil. It gives every candidate a value of its own, builds, and sees whose arrives.
func (v *view) locate(questions []question) []*candidate {
	candidates := make([][]candidate, len(questions))
	for i, q := range questions {
		if q.declared != "" {
			candidates[i] = v.candidates(q)
		}
	}
	together, found := v.probe(slices.Concat(candidates...)), make([]*candidate, len(questions))
	var probed []question
	for i, q := range questions {
		if len(candidates[i]) > 0 {
			probed = append(probed, q)
		}
	}
	together.runAll(probed)
	for i, q := range questions {
		var isBuilt bool
		found[i], isBuilt = together.arrived(q, candidates[i])
		if !isBuilt {
			found[i] = v.locateAlone(q, candidates[i])
		}
	}
	return found
}

func (v *view) locateAlone(q question, candidates []candidate) *candidate {
	isLikely := func(c candidate) bool {
		return c.scalar == nil || c.scalar.Document.Name == q.object.Name || c.scalar.Document.Name == q.applier.Name
	}
	likely := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !isLikely(c) })
	ordered := append(likely, slices.DeleteFunc(candidates, isLikely)...)
	for i := range min(len(ordered), mostTriedAlone) {
		if found, _ := v.probe(ordered[i:i+1]).arrived(q, ordered[i:i+1]); found != nil {
			return found
		}
	}
	return nil
}

// probe is a view in which some settings have markers for their values.
type probe struct {
	*view
	markers map[setting]string
}

func (v *view) probe(candidates []candidate) probe {
	p := probe{v.view(v.edits), map[setting]string{}}
	p.skipsPlainParents, p.defaults = v.skipsPlainParents, map[snapshot.Ref]map[string]any{}
	replacements, marked := map[file][]yamledit.Replacement{}, map[*yamledit.Scalar]bool{}
	for _, c := range candidates {
		if p.markers[c.setting] != "" || marked[c.scalar] || len(p.markers) == mostMarkers {
			continue
		}
		number := firstMarker + len(p.markers)
		// A text keeps its start, so that an image keeps the name by which an overlay finds it.
		var value any = c.text + "-q" + strconv.Itoa(number)
		if isNumber.MatchString(c.text) {
			value = int64(number)
		}
		p.markers[c.setting] = strconv.Itoa(number)
		if c.scalar == nil {
			nested, _ := yamledit.Nest(snapshot.PathOf(c.valuesKey()...).Steps(), value).(map[string]any)
			p.defaults[c.by.Ref()] = loader.MergeMaps(p.defaults[c.by.Ref()], nested)
			continue
		}
		marked[c.scalar], replacements[c.file] = true, append(replacements[c.file], c.replacement(values.Text(value)))
	}
	p.edits = maps.Collect(maps.All(v.edits))
	for f, all := range replacements {
		p.edits[f] = v.parse(v.text(f)).Replace(all...)
	}
	return p
}

func (s setting) replacement(text string) yamledit.Replacement {
	return yamledit.Replacement{Scalar: s.scalar, Text: s.scalar.Value[:s.from] + text + s.scalar.Value[s.to:]}
}

// arrived returns the candidate whose marker the field has, or nil. Of several it takes one that can give the live value, and then the last.
func (p probe) arrived(q question, candidates []candidate) (found *candidate, isBuilt bool) {
	if len(candidates) == 0 {
		return nil, true
	}
	object := p.objectOf(q.applier, q.object)
	text, best := values.Text(values.At(object, q.field)), -1
	for i, c := range candidates {
		marker := p.markers[c.setting]
		at := strings.LastIndex(text, marker)
		if marker == "" || at < 0 || strings.Contains(q.declared, marker) {
			continue
		}
		if c.adopted != "" {
			at += len(text)
		}
		if at > best {
			found, best = &candidates[i], at
		}
	}
	return found, object != nil
}
