package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func (b bench) live() {
	cluster := must(testbed.StartCluster(testbed.FluxKinds()...))
	defer func() { check(cluster.Stop()) }()
	objects := must(testbed.ReadList(writeDump("live.json", b.after.copies(10_000, 0))))
	check(cluster.Load(context.Background(), objects))
	check(testbed.WriteKubeconfig("kubeconfig", map[string]*rest.Config{"bench": cluster.Config}))
	kinds, example := map[snapshot.Type]bool{}, []string(nil)
	for _, object := range objects {
		kinds[snapshot.TypeOf(object.GetAPIVersion(), object.GetKind())] = true
		if object.GetKind() == "Deployment" && object.GetLabels()[snapshot.Kustomization.NameLabel] != "" {
			example = []string{"explain", "deploy/" + object.GetName(), "-n", object.GetNamespace(), "--kubeconfig", "kubeconfig"}
		}
	}
	var resources []string
	for kind := range kinds {
		resources = append(resources, strings.TrimSuffix(testbed.Plural(kind.GroupKind)+"."+kind.Group, "."))
	}
	config := rest.CopyConfig(cluster.Config)
	config.DisableCompression = true
	client := must(rest.HTTPClientFor(config))
	download := func() { check(downloadAll(client, config.Host, kinds)) }
	median(3, download) // The server's caches fill first.
	bare, ours := inTurn(11, func() cost { return cost{time: median(1, download)} }, b.toCSV(withoutDesiredState("--kubeconfig", "kubeconfig")...))
	peer := measure(1, "sh", "-c", `kubectl --kubeconfig kubeconfig --cache-dir cache get "$0" -A -o json --show-managed-fields | jq -r "$1"`,
		strings.Join(resources, ","), jqRule)
	one := measure(7, b.binary, example...)
	// A child's peak counts this process's own, which holds the objects by now.
	peer.peak, ours.peak, one.peak = 0, 0, 0
	row("Bare parallel download of 10,000 live objects", bare, "")
	row("kubectl and jq, one rule", peer, times(peer, bare, "the download"))
	row("The same objects to CSV, all rules", ours, times(ours, bare, "the download"))
	row("`explain` for one of them", one, times(one, ours, "the audit"))
}

func downloadAll(client *http.Client, server string, kinds map[snapshot.Type]bool) error {
	var group errgroup.Group
	for kind := range kinds {
		group.Go(func() error {
			root := "/apis/"
			if kind.Group == "" {
				root = "/api/"
			}
			response, err := client.Get(strings.TrimSuffix(server, "/") + root + kind.APIVersion() + "/" + testbed.Plural(kind.GroupKind))
			if err != nil {
				return err
			}
			_, err = io.Copy(io.Discard, response.Body)
			if response.StatusCode != http.StatusOK {
				err = errors.New(response.Status)
			}
			return errors.Join(err, response.Body.Close())
		})
	}
	return group.Wait()
}

// unrelated serves many objects that are not Flux's, in 50 namespaces that each have something of Flux's.
func (b bench) unrelated() {
	cluster := must(testbed.StartCluster(testbed.FluxKinds()...))
	defer func() { check(cluster.Stop()) }()
	load := func(count int, format string) {
		for from := 0; from < count; from += 5000 {
			var objects []unstructured.Unstructured
			for i := from; i < min(count, from+5000); i++ {
				var object unstructured.Unstructured
				check(object.UnmarshalJSON(fmt.Appendf(nil, format, i%50, i)))
				objects = append(objects, object)
			}
			check(cluster.Load(context.Background(), objects))
		}
	}
	load(50, `{"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization","metadata":{"namespace":"team-%d","name":"apps-%d",`+
		`"managedFields":[{"manager":"flux","operation":"Apply","apiVersion":"kustomize.toolkit.fluxcd.io/v1","fieldsType":"FieldsV1"}]}}`)

	var requests atomic.Int64
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(cluster.Config.Host)))
	proxy.Transport = must(rest.TransportFor(cluster.Config))
	counter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		proxy.ServeHTTP(w, r)
	}))
	defer counter.Close()
	check(testbed.WriteKubeconfig("counted", map[string]*rest.Config{"bench": {Host: counter.URL}}))
	b.report("--kubeconfig", "counted", "-o", "csv")
	everywhere := requests.Swap(0)
	narrowed := b.report("--kubeconfig", "counted", "-o", "csv", "-n", strings.TrimSuffix(joined(50, "team-%d,"), ","))
	narrowed.peak = 0
	row("`-n` with 50 namespaces", narrowed, fmt.Sprintf("%d requests, and %d with no `-n`", requests.Load(), everywhere))

	load(large, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"team-%d","name":"map-%d","labels":{"id":"%[2]d"},`+
		`"managedFields":[{"manager":"an-operator","operation":"Update","apiVersion":"v1","fieldsType":"FieldsV1",`+
		`"fieldsV1":{"f:data":{".":{},"f:key-%[2]d":{}},"f:metadata":{"f:labels":{".":{},"f:id":{}}}}}]},"data":{"key-%[2]d":"value"}}`)
	check(testbed.WriteKubeconfig("kubeconfig", map[string]*rest.Config{"bench": cluster.Config}))
	row("100,000 live ConfigMaps that are not Flux's", b.report("--kubeconfig", "kubeconfig", "-o", "csv"), "")
}
