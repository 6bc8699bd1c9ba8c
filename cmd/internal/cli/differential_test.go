package cli

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

// trials makes the cases, in batches that each get a namespace. CASES and SEED give others.
func trials(t *testing.T, name string, usual int, run func(t *testing.T, batch []*trial, input []string)) {
	const batchSize = 150
	count := must(strconv.Atoi(cmp.Or(os.Getenv("CASES"), strconv.Itoa(usual))))
	seed := must(strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64))
	cluster := playground(t)
	applyAs(t, cluster, "setup", namespace("flux-system"),
		manifest(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: flux-system, name: kustomize-controller},
spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}},
  spec: {containers: [{name: manager, image: "kustomize-controller:v1.9.4", args: [--override-manager=%s]}]}}}}`, overridden))
	for first := 0; first < count; first += batchSize {
		space := fmt.Sprintf("%s-%d", name, first)
		applyAs(t, cluster, "setup", namespace(space))
		var batch []*trial
		for i := first; i < min(first+batchSize, count); i++ {
			batch = append(batch, newTrial(t, cluster, space, fmt.Sprint("case-", i), rand.New(rand.NewPCG(seed, uint64(i)))))
		}
		each(batch, (*trial).setUp)
		run(t, batch, []string{kubeconfigOf(t, contexts{"prod": cluster.Config}), "-n", space})
		each(batch, func(c *trial) { check(client.IgnoreNotFound(cluster.Client.Delete(t.Context(), c.source))) })
	}
}

func each(batch []*trial, do func(*trial)) {
	var group errgroup.Group
	group.SetLimit(6)
	for _, c := range batch {
		group.Go(func() error {
			do(c)
			return nil
		})
	}
	check(group.Wait())
}

func checkoutOf(t *testing.T, batch []*trial) string {
	dir := t.TempDir()
	for _, c := range batch {
		check(os.Mkdir(filepath.Join(dir, c.name), 0o755))
		text := must(c.source.MarshalJSON())
		if c.dropped {
			text = nil
		}
		check(os.WriteFile(filepath.Join(dir, c.name, "object.yaml"), text, 0o644))
	}
	return dir
}

func snapshotAt(t *testing.T, args ...string) (string, *snapshot.Snapshot) {
	path := filepath.Join(t.TempDir(), "a.snapshot")
	expect(t, 0, append([]string{"snapshot", "-o", path}, args...)...)
	return path, must(snapshot.Read(strings.NewReader(readFile(path)), new(snapshot.Pool)))
}

func TestVerdictsEqualWhatFluxsApplyLibraryThenDoes(t *testing.T) {
	tally := map[string]int{}
	trials(t, "verdicts", 450, func(t *testing.T, batch []*trial, input []string) {
		withSource := append([]string{"--source", checkoutOf(t, batch)}, input...)
		baseline, before := snapshotAt(t, input...)
		_, beforeWithSource := snapshotAt(t, withSource...)
		each(batch, (*trial).makeEdit)
		reports := map[string][]report.Finding{
			"report":                 jsonOf(t, 0, append([]string{"report"}, input...)...).Findings,
			"report with a baseline": jsonOf(t, 0, append([]string{"report", "--baseline", baseline}, input...)...).Findings,
			"report with the source": jsonOf(t, 0, append([]string{"report"}, withSource...)...).Findings,
		}
		each(batch, (*trial).reconcileTwice)
		for _, c := range batch {
			said := map[string]report.Verdict{"forecast": c.forecast(before), "forecast with the source": c.forecast(beforeWithSource)}
			for view, found := range reports {
				said[view] = c.reportedIn(found)
			}
			c.compare(t, said, tally)
		}
	})
	t.Log(tally)
	if tally["forecast: reverted"] == 0 || tally["forecast: sticks"] == 0 {
		t.Error("the cases are one-sided")
	}
}

func (c *trial) forecast(before *snapshot.Snapshot) report.Verdict {
	question := report.Question{Kind: c.source.GetKind(), Name: c.name, Field: c.field.path, As: c.editor}
	if c.method == "scale" {
		question.Subresource = "scale"
	}
	return report.Explain(before, question, report.Options{}).Answers[0].Verdict
}

func (c *trial) reportedIn(found []report.Finding) report.Verdict {
	for _, f := range slices.Backward(found) {
		if f.Rule == "out-of-band-change" && f.Object.Name == c.name && slices.Contains(f.Managers, c.editor) &&
			slices.Contains(f.Fields, c.field.owned.String()) {
			return f.Verdict
		}
	}
	return "not reported"
}

// compare sets what each view said beside what became of the edit.
func (c *trial) compare(t *testing.T, said map[string]report.Verdict, tally map[string]int) {
	observed := c.observe()
	for view, verdict := range said {
		// An edit leaves no trace of the other applier that it displaced, and scaling unowned replicas leaves none at all.
		if strings.HasPrefix(view, "report") && (c.traceless || observed == report.Deferred && verdict != report.Reverted) {
			continue
		}
		// Without the source, a field that someone already holds or an item's position can be open, and nothing else.
		sourced := strings.HasSuffix(view, "source")
		open := view == "report" || !sourced && c.contested || !sourced && c.ignoresByPosition
		tally[view+": "+string(verdict)]++
		if verdict != observed && (verdict != report.Unknown || !open) && (sourced || !c.optedOutInSourceOnly) {
			t.Errorf("%s: the %s is %s, and the change %s:\n%s", c.name, view, verdict, observed, strings.Join(c.story, "\n"))
		}
	}
}

func (c *trial) effectsIn(found []report.Finding) (effects []string) {
	for _, f := range found {
		for _, field := range c.fields {
			if slices.Contains(f.Fields, field.owned.String()) && (strings.HasPrefix(f.Rule, "field-") || f.Rule == "change-wiped") {
				effects = append(effects, f.Rule+" "+field.owned.String())
			}
		}
		if f.Rule == "object-pruned" || f.Rule == "object-protected" {
			effects = append(effects, f.Rule)
		}
	}
	return effects
}

func TestAPreviewEqualsWhatFluxsApplyLibraryThenDoes(t *testing.T) {
	tally := map[string]int{}
	trials(t, "previews", 150, func(t *testing.T, batch []*trial, input []string) {
		each(batch, (*trial).revise)
		stored, _ := snapshotAt(t, input...)
		checkout := checkoutOf(t, batch)
		for _, c := range batch {
			foretold := c.effectsIn(jsonOf(t, 0, "preview", c.name, "-n", c.source.GetNamespace(), "-f", stored, "--source", checkout,
				"--fail-on=none").Findings)
			happened := c.applyRevision()
			slices.Sort(foretold)
			slices.Sort(happened)
			if !slices.Equal(slices.Compact(foretold), slices.Compact(happened)) {
				t.Errorf("%s: foretold %q, and then %q:\n%s", c.name, foretold, happened, strings.Join(c.story, "\n"))
			}
			for _, effect := range happened {
				tally[strings.Fields(effect + " .")[0]]++
			}
		}
	})
	t.Log(tally)
	if len(tally) < 6 && os.Getenv("CASES") == "" {
		t.Error("some effects never happened")
	}
}
