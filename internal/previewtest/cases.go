package previewtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/report"
)

// Case is a pull request to a repository in which the Kustomization apps applies the claim shop/data.
type Case struct {
	Name string
	// Before is laid over that repository, and After over both.
	Before, After Files
	Given         collect.SourceOptions
	// Want are the warnings and errors. Gap is what the gaps say; with none, the preview must be complete.
	Want, Says, Gap []string
}

// Parts of manifests, and effects, that many cases have.
const (
	Data      = "data, namespace: shop"
	Kept      = ", annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
	LosesData = "error object-pruned PersistentVolumeClaim shop/data"
	LosesApps = "warning object-pruned Kustomization flux-system/apps"
)

// Check ends a test whose own set-up fails.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Start returns the repository that each Case begins with.
func Start() Files {
	return Files{
		At("root/sync.yaml", Layer("flux-system", "root", "")), At("root/git.yaml", Git("flux-system", "")),
		Root(Layer("apps", "apps", "")), Apps(Claim(Data, "")),
	}
}

// Run previews each case against its base, and the base against itself.
func Run(t *testing.T, cases []Case) {
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			base := Checkout(t, slices.Concat(Start(), c.Before)...)
			got := AgainstBase(t, base, Checkout(t, slices.Concat(Start(), c.Before, c.After)...), c.Given)
			ExpectEffects(t, got, c.Want...)
			Contains(t, Text(got), c.Says...)
			Contains(t, fmt.Sprint(got.Coverage[0].Gaps), c.Gap...)
			if got.Coverage[0].Complete != (c.Gap == nil) {
				t.Errorf("the gaps are %v", got.Coverage[0].Gaps)
			}
			ExpectEffects(t, AgainstBase(t, base, base, c.Given))
		})
	}
}

// AgainstBase previews the folder root of one checkout against another.
func AgainstBase(t testing.TB, base, head string, given collect.SourceOptions) *report.Report {
	t.Helper()
	given.Checkouts = append(slices.Clip(given.Checkouts), collect.Checkout{Dir: head})
	snap, proposal, err := collect.ProposeFrom(t.Context(), "root", collect.ProposalOptions{SourceOptions: given,
		Bases: []collect.Checkout{{Dir: base}}})
	Check(t, err)
	r, err := report.PreviewChange(snap, proposal, report.Options{})
	Check(t, err)
	return r
}

// ExpectEffects checks the warnings and errors, as "severity rule Kind namespace/name", in any order.
func ExpectEffects(t *testing.T, r *report.Report, want ...string) {
	t.Helper()
	var got []string
	for f := range r.Findings {
		if f.Severity != report.Info {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Object))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got:\n  %s\nwant:\n  %s\n%s", strings.Join(got, "\n  "), strings.Join(want, "\n  "), Text(r))
	}
}

// Text returns all that a preview says of its findings and gaps.
func Text(r *report.Report) (text string) {
	for f := range r.Findings {
		text += fmt.Sprintln(f.Rule, f.Object, f.Summary, f.Message, f.Advice)
	}
	return text + fmt.Sprintln(r.Coverage[0].Gaps)
}

// Contains checks that a text has each part.
func Contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}
