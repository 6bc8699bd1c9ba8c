package cli

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/internal/previewtest"
	"github.com/fluxaudit/fluxaudit/report"
)

// expectEffects checks the warnings and errors, as "severity rule Kind namespace/name", in any order.
func expectEffects(t *testing.T, d document, want ...string) {
	t.Helper()
	var got []string
	for _, f := range d.Findings {
		if f.Severity != report.Info {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Object))
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got:\n  %s\nwant:\n  %s\n%s", strings.Join(got, "\n  "), strings.Join(want, "\n  "), effectsText(d))
	}
}

func effectsText(d document) (text string) {
	for _, f := range d.Findings {
		text += fmt.Sprintln(f.Rule, f.Object, f.Summary, f.Message, f.Advice)
	}
	return text + fmt.Sprintln(d.Coverage[0].Gaps)
}

func TestOneMergeIsPreviewedInEachForm(t *testing.T) {
	t.Parallel()
	base, head := recorded("one-merge/base"), recorded("one-merge/head")
	inManifests := []string{
		"error object-pruned Namespace retired", "error object-pruned PersistentVolumeClaim retired/uploads",
		"error object-pruned PersistentVolumeClaim shop/spool", "error object-moved PersistentVolumeClaim shop/moved",
		"warning object-pruned Kustomization flux-system/retired", "warning object-pruned Kustomization flux-system/orphaned",
		"warning object-pruned Kustomization flux-system/unpruned", "warning object-pruned HelmRelease retired/wiki",
		"warning object-pruned HelmRelease shop/reports", "warning object-pruned Deployment shop/worker",
		"warning object-pruned Deployment retired/wiki", "warning object-pruned Deployment shop/reports",
		"warning value-ignored HelmRelease shop/search",
	}
	inCluster := append([]string{
		"error change-wiped Deployment shop/search", "error change-wiped Deployment shop/cart",
	}, inManifests...)
	for _, c := range []struct {
		name             string
		args, want, says []string
		code             int
	}{
		{"against a cluster", []string{dumpAs("prod", "one-merge/dump.json"), "--whole-cluster"}, inCluster, []string{
			"That deletes Namespace retired", "deletionPolicy: Orphan", "has prune: false", "has helm.sh/resource-policy: keep",
			"HelmRelease shop/search upgrades", "HelmRelease shop/cart begins to correct drift",
		}, 3},
		{"against a base", []string{"--root=clusters/prod", "--base", base}, inManifests, []string{"may wipe manual changes", "three merges"}, 3},
		{"against nothing", []string{"--root=clusters/prod"}, nil, nil, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			changed := jsonOf(t, c.code, append([]string{"preview", "--source", head}, c.args...)...)
			expectEffects(t, changed, c.want...)
			contains(t, effectsText(changed), c.says...)
			expectEffects(t, jsonOf(t, 0, append([]string{"preview", "--source", base}, c.args...)...))
		})
	}
	comment := expect(t, 3, "preview", "--source", head, dumpAs("prod", "one-merge/dump.json"), "-o=markdown").stdout
	contains(t, comment, "deletes 11 objects", "moves 1 object", "wipes 2 manual changes", "<details>")
}

func TestAPreviewFailsOnErrorsAndReplacesItsOwnOutput(t *testing.T) {
	t.Parallel()
	base := previewtest.Checkout(t, append(previewtest.Start(), previewtest.At("README.md"))...)
	head := previewtest.Checkout(t, append(previewtest.Start(), previewtest.Apps(), previewtest.File{Path: "index.html", Text: "<!doctype html>"})...)
	args := []string{"preview", "--root=root", "--source", head, "--base", base}
	expect(t, 0, append(args, "--fail-on=none")...)
	for _, format := range output.Formats {
		if format.Previews && len(format.Extensions) > 0 {
			expect(t, 3, append(args, "-o", filepath.Join(head, "out"+format.Extensions[0]))...)
			expect(t, 3, append(args, "-o", filepath.Join(head, "out"+format.Extensions[0]))...)
		}
	}
	expect(t, 2, append(args, "-o", filepath.Join(head, "index.html"))...)
	expect(t, 2, append(args, "-o", filepath.Join(base, "README.md"))...)
}

func TestKustomizesWarningsAreNotShown(t *testing.T) {
	t.Parallel()
	dir := previewtest.Checkout(t, append(previewtest.Start(), previewtest.At("apps/kustomization.yaml",
		"resources: [objects.yaml]\ncommonLabels: {a: b}\nvars: [{name: A, objref: {apiVersion: v1, kind: PersistentVolumeClaim, name: data}}]"))...)
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), binary(t), "preview", "--root=root", "--source", dir)
	command.Stderr = &stderr
	if err := command.Run(); err != nil || stderr.Len() > 0 {
		t.Errorf("%v: %s", err, &stderr)
	}
}
