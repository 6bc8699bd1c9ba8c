package proposal_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	. "github.com/fluxaudit/fluxaudit/internal/previewtest"
	"github.com/fluxaudit/fluxaudit/internal/schema"
)

// revisions are changes to one manifest, and what the API server answers to each.
type revisions struct {
	APIVersion, Kind string
	// Each revision fills in the @ of Body, where what stands before a | is metadata. # is a number of its own, and ## one below 255.
	Name, Body      string
	IsClusterScoped bool
	// Status, and what another manager applies, are set before the change.
	Status, CoOwned string
	// Each is a text before and after. Invalid is the answer on which force deletes, and Unreadable any other refusal.
	Accepted, Invalid, Unreadable [][2]string
}

func allRevisions(t *testing.T) (all []revisions) {
	text, err := os.ReadFile("testdata/revisions.yaml")
	Check(t, err)
	Check(t, yaml.UnmarshalStrict(text, &all))
	return all
}

// manifest gives each number its own name and addresses.
func (r revisions) manifest(number int, namespace, body string) string {
	name := cmp.Or(r.Name, "object-#")
	if !r.IsClusterScoped {
		name += ", namespace: " + namespace
	}
	metadata, body, hasMetadata := strings.Cut(body, "|")
	if !hasMetadata {
		metadata, body = "", metadata
	}
	text := Object(r.APIVersion, r.Kind, name+", "+metadata, body)
	return strings.NewReplacer("##", fmt.Sprint(number%250+2), "#", fmt.Sprint(number)).Replace(text)
}

func (r revisions) with(part string) string { return strings.ReplaceAll(r.Body, "@", part) }

// change is one revision, with the answer that it should get.
type change struct {
	revisions
	before, after, answer string
}

func changesIn(all []revisions) (changes []change) {
	for _, r := range all {
		for i, list := range [][][2]string{r.Accepted, r.Invalid, r.Unreadable} {
			for _, pair := range list {
				changes = append(changes, change{r, pair[0], pair[1], []string{"accepted", "invalid", "unreadable"}[i]})
			}
		}
	}
	return changes
}

func answerOf(err error) string {
	switch {
	case err == nil:
		return "accepted"
	case apierrors.IsInvalid(err):
		return "invalid"
	}
	return "unreadable"
}

// With force, a preview tells the three answers apart: no harm, a deletion, or only a refusal.
func TestTheAPIServerAnswersAsAPreviewSaysItWill(t *testing.T) {
	const space = "refusals"
	f, changes := fluxIn(t, space, "flux-system"), changesIn(allRevisions(t))
	applier := f.applyAs("setup", Layer(space, "apps", "force: true"))
	var before, after []string
	for i, c := range changes {
		before, after = append(before, c.manifest(i, space, c.with(c.before))), append(after, c.manifest(i, space, c.with(c.after)))
	}
	objects := f.parse(strings.Join(before, "\n---\n"))
	f.reconcile(applier, slices.Clone(objects))
	for i, c := range changes {
		if c.Status != "" {
			f.setStatus(objects[i], c.Status)
		}
		if c.CoOwned != "" {
			f.applyAs("tuner", c.manifest(i, space, c.CoOwned))
		}
	}
	foreseen, fields := map[string]string{}, map[string]bool{}
	for finding := range f.preview(space, Checkout(t, Apps(after...))).Findings {
		if name := finding.Object.Name; finding.Rule == "object-pruned" && len(finding.Fields) > 0 {
			foreseen[name], fields[finding.Object.Kind+" "+finding.Fields[0]] = "invalid", true
		} else if finding.Rule == "apply-fails" && foreseen[name] == "" {
			foreseen[name] = "unreadable"
		}
	}
	for i, c := range changes {
		err := f.apply(applier, f.parse(after[i])...)
		if said := cmp.Or(foreseen[objects[i].GetName()], "accepted"); said != c.answer || answerOf(err) != c.answer {
			t.Errorf("%s from %q to %q should be %s; the preview says %s, and the server: %.300v", c.Kind, c.before, c.after, c.answer, said, err)
		}
	}
	expectEachImmutableField(t, changes, fields)
}

func expectEachImmutableField(t *testing.T, changes []change, tried map[string]bool) {
	for _, kind := range schema.KindsWithImmutableFields() {
		i := slices.IndexFunc(changes, func(c change) bool { return c.Kind == kind })
		if i < 0 {
			t.Fatalf("no revision is of a %s", kind)
		}
		for _, rule := range schema.ImmutableFields(snapshot.TypeOf(changes[i].APIVersion, kind).GroupKind) {
			// A volume's sources come from its Go type, and a Secret's values are not read from a cluster.
			if !tried[kind+" "+rule.Field.String()] && (kind != "PersistentVolume" || !rule.HasDefaults) && kind != "Secret" {
				t.Errorf("no revision is refused for %s of a %s", rule.Field, kind)
			}
		}
	}
}
