package collect_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect"
	pt "github.com/fluxaudit/fluxaudit/internal/previewtest"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestARepositoryIsComparedWithWhereItLeftItsDefaultBranch(t *testing.T) {
	instance := pt.Object("fluxcd.controlplane.io/v1", "FluxInstance", "flux, namespace: flux-system", "spec: {sync: {path: edge}}")
	origin := pt.Checkout(t, append(pt.Start(), pt.At("edge/flux.yaml", instance, pt.Layer("apps", "apps", "")))...)
	git := func(dir, args string) string {
		command := exec.CommandContext(t.Context(), "git", strings.Fields("-c user.name=test -c user.email=test@example.com "+args)...)
		command.Dir, command.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		output, err := command.Output()
		pt.Check(t, err)
		return strings.TrimSpace(string(output))
	}
	for _, args := range []string{"init -b main", "add .", "commit -m a", "tag -a v1 -m a", "checkout -b change",
		"mv apps/objects.yaml apps/objects.txt",
		"commit -m b", "checkout main", "commit --allow-empty -m c", "gc"} {
		git(origin, args)
	}
	linked, shallow := filepath.Join(t.TempDir(), "linked"), filepath.Join(t.TempDir(), "shallow")
	borrowing := filepath.Join(t.TempDir(), "borrowing")
	git(origin, "clone --shared -b change "+origin+" "+borrowing)
	git(origin, "worktree add "+linked+" change")
	git(origin, "clone --depth=1 --no-tags --no-single-branch -b change file://"+origin+" "+shallow)
	preview := func(dir, revision string) string {
		options := collect.RepositoryOptions{Revision: revision, SinceFork: revision == ""}
		options.Checkouts = []collect.Checkout{{Dir: dir}}
		previews, err := collect.ProposeRepository(t.Context(), options)
		if err != nil {
			return err.Error()
		}
		r, err := report.PreviewClusters(previews, report.Options{})
		pt.Check(t, err)
		var said []string
		for f := range r.Findings {
			said = append(said, f.Context+" "+f.Rule)
		}
		return fmt.Sprint(said)
	}
	const onBoth = "[edge object-pruned root object-pruned]"
	for _, c := range [][3]string{
		{linked, "", onBoth}, {linked, "HEAD~", onBoth}, {linked, "v1", onBoth}, {linked, git(origin, "rev-parse --short main") + "^1", onBoth},
		{linked, "HEAD", "[]"}, {origin, "", "[]"}, {shallow, "", "git fetch --unshallow"}, {shallow, "origin/main", onBoth},
		{borrowing, "", onBoth}, {borrowing, git(origin, "rev-parse v1^{commit}"), onBoth},
		{shallow, "gone", "git fetch"},
		{t.TempDir(), "", "not in a Git checkout"},
	} {
		pt.Contains(t, preview(c[0], c[1]), c[2])
	}
}
