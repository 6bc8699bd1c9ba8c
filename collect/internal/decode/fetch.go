package decode

import (
	"cmp"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// readFetch keeps how a source's fetching stands. A condition's message can quote a credential, so only its reason is kept.
func (d *Decoder) readFetch(source *snapshot.Object, p *parts) error {
	var fetch snapshot.Fetch
	var repositoryType, kind, name, version []byte
	specErr := d.eachMemberOf("spec", p.spec, func(key []byte) (err error) {
		switch string(key) {
		case "type":
			repositoryType, err = d.scalar()
			return err
		case "sourceRef":
			return d.pick(member{"kind", &kind}, member{"name", &name})
		}
		return d.skip()
	})
	statusErr := d.eachMemberOf("status", p.status, func(key []byte) error {
		switch string(key) {
		case "observedGeneration":
			observed, err := d.integer()
			fetch.Unobserved = observed < p.generation // It is -1 until a controller has run.
			return err
		case "conditions":
			all, err := d.readConditions()
			fetch.NotReady, fetch.Since = all.fetchFailure()
			return err
		case "artifact":
			return d.pick(member{"revision", &version})
		}
		return d.skip()
	})
	if source.Kind == "HelmChart" {
		fetch.From, fetch.Version = new(reference{Kind: d.share(kind), Name: d.share(name)}.source(source.Namespace)), d.share(version)
	}
	if string(repositoryType) != "oci" { // Such a HelmRepository is only an address, and no controller reconciles it.
		detailOf(source).Fetch = &fetch
	}
	return cmp.Or(specErr, statusErr)
}

// fetchFailure says why a source is not ready, and since when. Ready is set anew during a retry, and FetchFailed is not.
func (all *conditions) fetchFailure() (reason string, since snapshot.Time) {
	if all.ready.status == nil || all.ready.is("True") {
		return "", 0
	}
	cause := all.ready
	since, _ = parseTime(cause.since) // Without a time, the failure is not known to be old.
	if all.fetchFailed.is("True") {
		cause = all.fetchFailed
	}
	if began, _ := parseTime(cause.since); began != 0 && (since == 0 || began < since) {
		since = began
	}
	return cmp.Or(string(cause.reason), "NotReady"), since
}
