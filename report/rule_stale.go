package report

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

var staleApplier = Rule{
	ID: "stale-applier", Family: Stale, Severity: "warning; info under an opt-out",
	Summary: "An entry has outlived its writer.",
	Explanation: "The applier is gone, dropped the object, was opted out, or was replaced: Helm by Kustomize or the reverse, or a " +
		"restore by either. The finding names the fields that the entry alone owns, which no source can now remove. From a dump, an " +
		"applier counts as gone only with --whole-cluster.",
	Remedy: "Adopt the object in a source or delete it. After a replacement, clear the old entry.",
	check: func(p *pass) {
		for _, left := range p.Abandoned {
			p.reportAbandoned(left)
		}
		for _, entry := range p.entries(p.IsReplaced) {
			if verdict.IsSubstantial(entry) {
				p.reportReplaced(entry, draft{})
			}
		}
		for _, claim := range p.Claims {
			marker, stopped := claim.OptOut(verdict.StopsApply)
			if entry := p.EntryOf(claim.Role); stopped && entry != nil {
				fields := p.ownedAlone(entry)
				p.report(draft{
					severity: Info, entry: entry, fields: fields, applier: claim.Applier,
					summary: "the entry of " + entry.Manager + " is idle under an opt-out",
					message: p.phrase(claim.String(), " no longer applies the object, because of ", marker.String(), ".", p.stillOwns(entry, fields)),
					advice: advice{
						prose: p.phrase("Nothing needs doing while the opt-out is meant. Changes in ", p.sourceOf(claim.Applier),
							" do not reach the object."),
					},
				})
			}
		}
	},
}

func (p *pass) ownedAlone(entry *snapshot.Entry) []snapshot.Path {
	return substantialFields(entry, func(field snapshot.Path) bool {
		return !slices.ContainsFunc(p.Entries, func(other snapshot.Entry) bool {
			return other.Manager != entry.Manager && other.Fields.Touches(field)
		})
	})
}

// stillOwns names the fields, those of metadata last since they are mostly the applier's own stamps.
func (p *pass) stillOwns(entry *snapshot.Entry, fields []snapshot.Path) string {
	if len(fields) == 0 {
		return " The entry of " + words.Clip(entry.Manager) + " shares all its fields, and would keep any that leaves the source."
	}
	metadata := verdict.Labels.Parent()
	inMetadata := func(field snapshot.Path) bool { return field.Within(metadata) }
	ordered := slices.DeleteFunc(slices.Clone(fields), inMetadata)
	ordered = append(ordered, slices.DeleteFunc(slices.Clone(fields), func(field snapshot.Path) bool { return !inMetadata(field) })...)
	return p.phrase(" The entry of ", words.Clip(entry.Manager), " alone owns ", p.fieldList(ordered), ", which no source can now remove.")
}

func (p *pass) reportAbandoned(left verdict.Abandonment) {
	entry := p.EntryOf(left.Role)
	if entry == nil {
		return
	}
	d := draft{evidence: []string{left.String()}}
	if left.Assumption != "" {
		d.assumptions = []string{left.Assumption}
	}
	if len(p.Claims) > 0 {
		p.reportReplaced(entry, d)
		return
	}
	d.severity = Warning
	d.entry = entry
	d.fields = p.ownedAlone(entry)
	d.applier = left.Applier
	d.summary = "its " + left.Role.Kind + " is gone"
	if left.Applier != nil {
		d.summary = "its " + left.Role.Kind + " dropped it"
	}
	d.message = "Nothing applies the object: " + left.String() + "." + p.stillOwns(entry, d.fields)
	adopt := "add it to a source that Flux applies"
	if left.Applier != nil {
		adopt = "put it back in the source (" + p.named(left.Applier) + ") or in another"
	}
	d.advice = advice{"If the object is still needed, " + adopt + "; if not, delete it. Look at it first.", p.showOwners()}
	p.report(d)
}

func (p *pass) reportReplaced(entry *snapshot.Entry, d draft) {
	claim := p.Claims[0]
	d.severity, d.entry, d.fields = Warning, entry, p.ownedAlone(entry)
	d.summary = words.Clip(entry.Manager) + " was replaced and its entry remains"
	d.message = claim.String() + " has replaced " + words.Clip(entry.Manager) + "." + p.stillOwns(entry, d.fields)
	d.advice.prose = "Put the fields that you still need in " + p.sourceOf(claim.Applier) + "."
	switch {
	case claim.TakesOver(entry.Writer):
		d.advice.prose += " Its next apply takes the old entry over and removes the rest."
	case !snapshot.IsApplierManager(entry.Manager) || claim.Unread || claim.Cluster != p.Cluster:
		// flux-operator clears only Flux's own entries, and only in the applier's cluster.
		d.advice.prose += " Remove the rest by hand, and then drop the old entry, which changes no value."
		d.advice.command = p.dropEntry(entry)
	default:
		d.advice.prose += " Then see what clearing the old entry would do, and repeat without --dry-run to remove the rest."
		d.advice.command = commandFor(claim.Cluster, claim.Object, "flux-operator", "migrate", "owner", claim.Kind+"/"+claim.Name, "--dry-run")
	}
	p.report(d)
}

func (p *pass) dropEntry(entry *snapshot.Entry) string {
	at := "/metadata/managedFields/" + strconv.Itoa(slices.Index(p.Entries, *entry))
	manager, _ := jsontext.AppendQuote(nil, entry.Manager) // The only error is invalid UTF-8, which it replaces.
	return p.kubectl("patch", "--type=json", "-p",
		`[{"op":"test","path":"`+at+`/manager","value":`+string(manager)+`},{"op":"remove","path":"`+at+`"}]`)
}

var staleAPIVersion = Rule{
	ID: "stale-api-version", Family: Stale, Severity: "error",
	Summary: "An entry names an API version that is no longer served.",
	Explanation: "The API server converts the object to each entry's version when it merges an apply, so such an entry can block every " +
		"later one. The served versions come from discovery, or from a CustomResourceDefinition in the dump.",
	Remedy: "Migrate the entries with `flux migrate`, `flux-operator migrate resources`, or kustomize-controller's MigrateAPIVersion feature gate.",
	check: func(p *pass) {
		if !p.IsAudited() || len(p.Cluster.Kinds) == 0 {
			return
		}
		kind, known := p.Cluster.Kind(p.GroupKind)
		// A group that failed discovery may serve versions that were not seen.
		if !known || len(kind.Versions) == 0 ||
			slices.ContainsFunc(p.Cluster.Unread, func(u snapshot.Unread) bool { return u.Kind == "" && u.Covers(p.Ref()) }) {
			return
		}
		for _, entry := range p.entries(func(entry *snapshot.Entry) bool {
			written := snapshot.TypeOf(entry.APIVersion, p.Kind)
			return entry.APIVersion != "" && (written.Group != p.Group && entry.Subresource == "" ||
				written.Group == p.Group && !slices.Contains(kind.Versions, written.Version))
		}) {
			served := snapshot.Type{GroupKind: p.GroupKind, Version: kind.Versions[0]}.APIVersion()
			next := advice{
				"Turn on kustomize-controller's MigrateAPIVersion feature gate for one reconciliation, or migrate the entries of this kind to " +
					served + ".",
				commandFor(p.Cluster, p.Object, "flux-operator", "migrate", "resources", "--api-version="+served, "--kind="+p.Kind),
			}
			if p.IsFlux() {
				next.prose = "Run `flux migrate`, or migrate the entries of this kind to " + served + "."
			}
			p.report(draft{
				severity: Error, entry: entry, fields: substantialFields(entry, nil), advice: next,
				evidence: []string{"the cluster serves " + p.Kind + " as " + words.List(kind.Versions)},
				summary:  "an entry names " + words.Clip(entry.APIVersion) + ", which is not served",
				message: "The entry of " + words.Clip(entry.Manager) + " names " + words.Clip(entry.APIVersion) +
					", which is no longer served. That can block every later apply.",
			})
		}
	},
}

var noManagedFields = Rule{
	ID: "no-managed-fields", Family: Stale, Severity: "warning",
	Summary:     "Ownership is not tracked on the object.",
	Explanation: "Its managedFields were cleared, or it predates them. The API server records no update to it until the next server-side apply.",
	Remedy:      "Apply the object server-side once, and find the client that cleared its managedFields.",
	check: func(p *pass) {
		if len(p.Entries) > 0 || p.Is(snapshot.Damaged) || !p.IsAudited() {
			return
		}
		next := "Apply it once with `kubectl apply --server-side` from its manifest, or add it to a source that Flux applies."
		if len(p.Claims) > 0 {
			next = "Make any change to it, such as a new annotation, in " + p.sourceOf(p.Claims[0].Applier) + ", so that it is applied again."
		}
		p.report(draft{
			severity: Warning, summary: "it has no managedFields",
			message: "The object has no managedFields, so no write to it can be traced.",
			advice:  advice{prose: next + " Tracking starts again with that apply."},
		})
	},
}
