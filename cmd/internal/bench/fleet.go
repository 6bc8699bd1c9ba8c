package main

import (
	"bufio"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// recording is a cluster to make copies of.
type recording struct {
	objects    []string
	namespaces []string
}

func readRecording(path string) (r recording) {
	for _, object := range must(testbed.ReadList(path)) {
		r.objects = append(r.objects, strings.TrimSpace(string(must(object.MarshalJSON()))))
		if !slices.Contains(r.namespaces, object.GetNamespace()) {
			r.namespaces = append(r.namespaces, object.GetNamespace())
		}
	}
	return r
}

// copies yields objects of copy after copy, each in fresh namespaces. One object in four has a label that is
// all but its own, in its field sets too, so that no cache gets by on a few hundred of them.
func (r recording) copies(count int, seed uint64) iter.Seq[string] {
	return func(yield func(string) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		var rename *strings.Replacer
		for i := range count {
			if i%len(r.objects) == 0 {
				rename = r.renamer(seed, i/len(r.objects))
			}
			object := rename.Replace(r.objects[i%len(r.objects)])
			if label := fmt.Sprintf("example.com/key-%d", random.IntN(20_000)); random.IntN(4) == 0 {
				object = strings.Replace(object, `"f:labels":{`, `"f:labels":{"f:`+label+`":{},`, 1)
				object = strings.Replace(object, `"labels":{`, `"labels":{"`+label+`":"x",`, 1)
			}
			if !yield(object) {
				return
			}
		}
	}
}

// renamer gives a copy its namespaces. The first keeps flux-system, where the controller is looked for.
func (r recording) renamer(seed uint64, nth int) *strings.Replacer {
	var pairs []string
	for _, namespace := range r.namespaces {
		if nth > 0 || namespace != "flux-system" {
			pairs = append(pairs, namespace, fmt.Sprintf("%s-%d-%d", namespace, seed, nth))
		}
	}
	return strings.NewReplacer(pairs...)
}

// oneInventory yields a Kustomization and that many ConfigMaps of its own, each with a manual change.
func oneInventory(count int) iter.Seq[string] {
	return func(yield func(string) bool) {
		ids := make([]string, count)
		for i := range count {
			ids[i] = fmt.Sprintf(`{"id":"big_map-%d__ConfigMap","v":"v1"}`, i)
			if !yield(fmt.Sprintf(`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"big","name":"map-%d","managedFields":[`+
				`{"manager":"kustomize-controller","operation":"Apply","fieldsV1":{"f:data":{"f:a":{}}}},`+
				`{"manager":"kubectl-edit","operation":"Update","fieldsV1":{"f:data":{"f:b":{}}}}]}}`, i)) {
				return
			}
		}
		yield(`{"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization","metadata":{"namespace":"big","name":"big"},` +
			`"spec":{"interval":"10m","sourceRef":{"kind":"GitRepository","name":"fleet"}},` +
			`"status":{"inventory":{"entries":[` + strings.Join(ids, ",") + `]}}}`)
	}
}

// writeDump writes a List, as JSON or YAML by the file's extension, and returns the file's name.
func writeDump(name string, objects iter.Seq[string]) string {
	file := must(os.Create(name))
	out := bufio.NewWriter(file)
	if strings.HasSuffix(name, ".yaml") {
		fmt.Fprint(out, "apiVersion: v1\nitems:\n")
		for object := range objects {
			fmt.Fprint(out, string(must(yaml.JSONToYAML([]byte("["+object+"]")))))
		}
		fmt.Fprint(out, "kind: List\n")
	} else {
		separator := `{"apiVersion":"v1","kind":"List","items":[`
		for object := range objects {
			fmt.Fprint(out, separator, "\n", object)
			separator = ","
		}
		fmt.Fprint(out, "\n]}\n")
	}
	check(out.Flush())
	check(file.Close())
	return name
}
