package cli

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report"
)

// helmTrial is one object of a chart, and what a person does to it.
type helmTrial struct {
	*trial
	action   string
	declared bool
}

func newHelmTrial(c *trial) *helmTrial {
	for _, f := range c.fields {
		if c.IntN(2) == 0 {
			c.declare(f)
		}
	}
	h := &helmTrial{trial: c, action: pick(c, []string{"set", "set", "set", "set", "remove", "put back", "delete", "nothing"})}
	c.field, c.editor, c.method = pick(c, c.fields), pick(c, []string{"kubectl-edit", "k9s", "portal"}),
		pick(c, []string{"update", "update", "apply"})
	h.declared = valueIn(c.source, c.field) != nil
	if !h.declared && (h.action == "remove" || h.action == "put back") || c.field == selector && h.action == "remove" {
		h.action = "set"
	}
	c.tell("the action is: %s", h.action)
	return h
}

func (h *helmTrial) act() {
	switch h.action {
	case "set":
		h.edit(h.field, h.editor, h.method, editedValue)
	case "put back":
		h.edit(h.field, h.editor, h.method, editedValue)
		h.edit(h.field, h.editor, h.method, declaredValue)
	case "remove":
		object := h.live()
		holder := at(object.Object, h.field.path)
		delete(holder, h.field.path.Name())
		if h.field.path.Name() == "replicas" {
			holder["replicas"] = int64(0)
		} else if parent := h.field.path.Parent(); len(holder) == 0 {
			delete(at(object.Object, parent), parent.Name())
		}
		check(h.cluster.Client.Update(h.t.Context(), object, client.FieldOwner(h.editor)))
	case "delete":
		check(h.cluster.Client.Delete(h.t.Context(), h.bare()))
	}
}

// outcome says what an upgrade has done with the action.
func (h *helmTrial) outcome() report.Verdict {
	undone := h.cluster.Client.Get(h.t.Context(), client.ObjectKeyFromObject(h.bare()), h.bare()) == nil
	switch h.action {
	case "nothing", "put back":
		return noFinding
	case "set":
		undone = h.liveValue(h.field) != h.field.value(editedValue)
	case "remove":
		undone = h.liveValue(h.field) == h.field.value(declaredValue)
	}
	if undone {
		return report.Deferred
	}
	return report.Sticks
}

const noFinding report.Verdict = "not reported"

func (h *helmTrial) verdictIn(found []report.Finding) report.Verdict {
	for _, f := range found {
		if f.Object.Name == h.name && (f.Rule == "out-of-band-change" || f.Rule == "object-missing") {
			return f.Verdict
		}
	}
	return noFinding
}

// said returns the verdict of each view that has one.
func (h *helmTrial) said(before *snapshot.Snapshot, with, without []report.Finding) map[string]report.Verdict {
	said := map[string]report.Verdict{"report with the release": h.verdictIn(with)}
	if h.action == "set" {
		question := report.Question{Kind: h.source.GetKind(), Name: h.name, Field: h.field.path, As: h.editor}
		said["forecast"] = report.Explain(before, question, report.Options{}).Answers[0].Verdict
	}
	if h.action == "set" || h.action == "delete" || h.action == "nothing" {
		said["report"] = h.verdictIn(without)
	}
	return said
}

func TestVerdictsEqualWhatHelmsNextUpgradeDoes(t *testing.T) {
	const clientSide, serverSide = "--server-side=false", "--server-side=true --force-conflicts"
	count := must(strconv.Atoi(cmp.Or(os.Getenv("CASES"), "60")))
	seed := must(strconv.ParseUint(cmp.Or(os.Getenv("SEED"), "1"), 10, 64))
	tally := map[string]int{}
	for n, way := range []struct{ name, install, upgrade, spec string }{
		{"client", clientSide, clientSide, ""},
		{"server", serverSide, serverSide, ""},
		{"moving", clientSide, serverSide, "upgrade: {serverSideApply: enabled}"},
		{"replacing", clientSide, clientSide + " --force-replace", "upgrade: {force: true}"},
	} {
		c := newChart(t, "helm-"+way.name, "app")
		c.spec = way.spec
		var batch []*helmTrial
		for i := range count {
			h := newHelmTrial(newTrial(t, c.target, c.namespace, fmt.Sprint("case-", i), rand.New(rand.NewPCG(seed, uint64(n*count+i)))))
			batch, c.objects = append(batch, h), append(c.objects, h.source)
		}
		c.release(strings.Fields(way.install)...)
		withRelease := append(c.input(), "--helm-releases")
		_, before := snapshotAt(t, withRelease...)
		for _, h := range batch {
			h.act()
		}
		with := jsonOf(t, 0, append([]string{"report"}, withRelease...)...).Findings
		without := jsonOf(t, 0, append([]string{"report", "--helm-releases=false"}, c.input()...)...).Findings
		c.release(strings.Fields(way.upgrade)...)
		for _, h := range batch {
			observed := h.outcome()
			for view, verdict := range h.said(before, with, without) {
				tally[view+": "+string(verdict)]++
				if verdict != observed && (view != "report" || verdict != report.Unknown) {
					t.Errorf("%s, %s %s: the %s is %s, and should be %s:\n%s", way.name, h.source.GetKind(), h.name, view, verdict, observed,
						strings.Join(slices.Concat(h.story, []string{h.field.path.String()}), "\n"))
				}
			}
			check(client.IgnoreNotFound(c.target.Client.Delete(t.Context(), h.bare())))
		}
	}
	t.Log(tally)
	if tally["report with the release: deferred"] == 0 || tally["report with the release: sticks"] == 0 {
		t.Error("the cases are one-sided")
	}
}
