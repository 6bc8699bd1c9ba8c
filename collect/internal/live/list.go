package live

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/jsonstream"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const (
	acceptWhole        = "application/json"
	acceptMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," + acceptWhole
	mostRestarts       = 2
)

// query is one list to read.
type query struct {
	kind            snapshot.Kind
	namespace, name string
	labelSelector   string
	// whole asks for more than metadata, which is the rule for some kinds.
	whole bool
	// wanted, if set, are the objects to keep.
	wanted map[snapshot.Ref]bool
	// pageSize, if set, is for objects that are large.
	pageSize int
	// sample asks for a few objects only.
	sample bool
	// only, if set, are the namespaces to keep of a list of all of them.
	only []string
}

func (q query) path() string {
	prefix, scope := "apis/"+q.kind.Group, ""
	if q.kind.Group == "" {
		prefix = "api"
	}
	if q.namespace != "" && q.kind.Namespaced {
		scope = "namespaces/" + q.namespace
	}
	return path.Join(prefix, q.kind.Versions[0], scope, q.kind.Plural)
}

// listing is what a query returned, or the part that was read before it failed.
type listing struct {
	items     []decode.Item
	malformed []snapshot.Unread
	omitted   map[listOf]*omission

	// version is the resourceVersion at which the list began.
	version uint64
}

type pageMetadata struct {
	Metadata struct {
		Continue        string `json:"continue"`
		ResourceVersion string `json:"resourceVersion"`
		Remaining       int    `json:"remainingItemCount"`
	} `json:"metadata"`
	Kind string `json:"kind"`
}

// errManyPages ends a list of all namespaces that would take more requests than one for each namespace.
var errManyPages = errors.New("many pages")

func (r *reading) list(ctx context.Context, q query) (listing, error) {
	result := listing{omitted: map[listOf]*omission{}}
	decoder := decode.NewDecoder(r.pool)
	if q.whole || decode.NeedsSpec(q.kind.GroupKind) {
		decoder.KeepsContent = func(object *snapshot.Object) bool {
			// Flux's own objects are read once, before it is known whose applier is suspended.
			return r.ForSources && object.IsFlux() && object.Labels.Has(snapshot.Kustomization.NameLabel) || r.KeepsContent(object)
		}
	}
	for token, restarts := "", 0; ; {
		page, err := r.page(ctx, q, token, decoder, &result)
		refused, _ := errors.AsType[*refusal](err)
		switch {
		case refused != nil && refused.code == http.StatusGone && token != "" && restarts < mostRestarts:
			// The token expired. The server may offer to go on from the same key at a later moment.
			restarts++
			token = refused.status.Continue
			if token == "" {
				result = listing{omitted: map[listOf]*omission{}}
			}
			continue
		case err != nil || page.Metadata.Continue == "" || q.sample:
			return result, err
		case q.only != nil && page.Metadata.Remaining > len(q.only)*r.PageSize:
			return listing{}, errManyPages
		case page.Metadata.Continue == token:
			return result, failure("the server sent the same page twice")
		}
		token = page.Metadata.Continue
	}
}

func (r *reading) page(ctx context.Context, q query, token string, decoder *decode.Decoder, into *listing) (page pageMetadata, err error) {
	parameters := url.Values{"limit": {strconv.Itoa(min(r.PageSize, cmp.Or(q.pageSize, r.PageSize)))}}
	if q.sample {
		parameters.Set("limit", "25")
	}
	set := func(name, prefix, value string) {
		if value != "" {
			parameters.Set(name, prefix+value)
		}
	}
	set("continue", "", token)
	set("labelSelector", "", q.labelSelector)
	set("fieldSelector", "metadata.name=", q.name)
	accept := acceptMetadataList
	if q.whole || decode.NeedsSpec(q.kind.GroupKind) {
		accept = acceptWhole
	}
	body, err := r.client.get(ctx, q.path(), parameters, accept)
	if err != nil {
		return page, err
	}
	defer func() { err = errors.Join(err, body.Close()) }()
	before := len(into.items)
	page, err = splitPage(body, q, decoders{decoder, decode.NewDecoder(new(snapshot.Pool))}, into)
	if into.version == 0 {
		into.version, _ = strconv.ParseUint(page.Metadata.ResourceVersion, 10, 64) // An opaque version orders nothing.
	}
	r.Progress(len(into.items) - before)
	outside := func(namespace string) bool { return q.only != nil && !slices.Contains(q.only, namespace) }
	kept := slices.DeleteFunc(into.items[before:], func(item decode.Item) bool {
		return outside(cmp.Or(item.Object.Namespace, item.Object.Name)) || q.wanted != nil && !q.wanted[item.Object.Ref()] ||
			!q.whole && !r.keeps(item, into.omitted)
	})
	into.items = into.items[:before+len(kept)]
	into.malformed = slices.DeleteFunc(into.malformed, func(u snapshot.Unread) bool { return u.Namespace != "" && outside(u.Namespace) })
	return page, err
}

func splitPage(body io.Reader, q query, decoder decoders, into *listing) (page pageMetadata, err error) {
	listed := snapshot.Type{GroupKind: q.kind.GroupKind, Version: q.kind.Versions[0]}
	enveloped := false
	splitter := jsonstream.Splitter{
		Envelopes: []string{"items"}, MaxSize: decode.MaxObjectSize,
		Envelope: func(object []byte, _ bool) error {
			enveloped = true
			return json.Unmarshal(object, &page)
		},
		Value: func(text []byte, _ int) error {
			item, err := decoder.decode(text, listed)
			switch {
			case errors.Is(err, decode.ErrEmptyList):
				enveloped = true
				return json.Unmarshal(text, &page)
			case err != nil:
				into.malformed = append(into.malformed, decode.Malformed(item.Object, q.kind.Resource(), err.Error()))
			default:
				item.Whole = q.whole || decode.NeedsSpec(q.kind.GroupKind)
				into.items = append(into.items, item)
			}
			return nil
		},
	}
	err = splitter.Split(body, 1)
	if err != nil || !enveloped {
		err = failure("the server's answer is not a whole list, or holds an object past the limit on size")
	}
	return page, err
}
