package secrecy_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fluxaudit/fluxaudit/collect"
	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

const (
	password = "ZQcanary9"
	// settings is what is applied. It has the password in a field that someone has edited, and in a label.
	settings = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}, data: {dsn: 'db://app:" + password + "@db'}}\n"

	fromSecret    = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
	fromConfigMap = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"
	sops          = "decryption: {provider: sops}"
	remote        = "kubeConfig: {secretRef: {name: spoke}}"
)

var versions = map[string]string{
	"Kustomization": "kustomize.toolkit.fluxcd.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2", "ConfigMap": "v1",
	"ResourceSet": "fluxcd.controlplane.io/v1", "ResourceSetInputProvider": "fluxcd.controlplane.io/v1",
}

// object is one in the namespace shop. Its name and those of its owner and what it lists read KIND/NAME.
type object struct {
	name, owner, metadata, spec string
	lists                       []string
}

func refOf(name string) snapshot.Ref {
	kind, name, _ := strings.Cut(name, "/")
	return snapshot.Ref{GroupKind: snapshot.TypeOf(versions[kind], kind).GroupKind, Namespace: "shop", Name: name}
}

func ownerLabels(owner string) string {
	kind := snapshot.ApplierKindOf(refOf(owner).GroupKind)
	if kind == nil {
		return ""
	}
	return fmt.Sprintf("%s: %s, %s: shop", kind.NameLabel, refOf(owner).Name, kind.NamespaceLabel)
}

func (o object) String() string {
	ref, entries := refOf(o.name), ""
	for _, listed := range o.lists {
		entries += "{id: " + refOf(listed).InventoryID() + "},"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: shop, labels: {%s}, "+
		"managedFields: [{manager: flux, operation: Update}], %s}\nspec: {sourceRef: {kind: GitRepository, name: fleet}, %s}\n"+
		"status: {inventory: {entries: [%s]}, history: [{name: app, version: 1, status: deployed}]}\n",
		versions[ref.Kind], ref.Kind, ref.Name, ownerLabels(o.owner), o.metadata, o.spec, entries)
}

func applier(name, owner, spec string, lists ...string) object {
	return object{name: name, owner: owner, spec: spec, lists: lists}
}

func release(owner, spec string) object {
	return applier("HelmRelease/app", owner, spec, "ConfigMap/settings")
}

func edited(owner, label string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\ndata: {dsn: 'db://app:" + password + "@other'}\nmetadata: {name: settings, namespace: shop, " +
		"labels: {account: " + label + ", " + ownerLabels(owner) + "}, " +
		"managedFields: [{manager: kubectl-edit, operation: Update, fieldsType: FieldsV1, fieldsV1: {'f:data': {'f:dsn': {}}}}]}\n"
}

func stored(manifest, hook string) string {
	encode := func(text []byte) []byte { return base64.StdEncoding.AppendEncode(nil, text) }
	text := Must(json.Marshal(map[string]any{
		"namespace": "shop", "manifest": manifest, "hooks": []map[string]string{{"kind": "Secret", "manifest": hook}},
	}))
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {name: sh.helm.release.v1.app.v1, namespace: shop}\ndata: {release: " +
		string(encode(encode(text))) + "}\n"
}

func dumpOf(objects []object) (dump string) {
	for _, o := range objects {
		dump += o.String()
	}
	return dump
}

func read(t *testing.T, spoke, hub string) *snapshot.Snapshot {
	files := []collect.File{FileOf("a.yaml", spoke)}
	if hub != "" {
		files = append(files, FileOf("hub.yaml", hub))
	}
	return Must(collect.Files(t.Context(), files, collect.FileOptions{Values: collect.ValueOptions{ShowValues: true, ForSources: true}}))
}

// expect checks that the edit is seen in any case, and that the snapshot's file has its value only if it cannot be secret.
func expect(t *testing.T, snap *snapshot.Snapshot, isSecret bool) {
	t.Helper()
	text := Stored(snap)
	if !strings.Contains(text, `"is":"different"`) || strings.Contains(text, password) == isSecret || strings.Contains(text, "db://") == isSecret {
		t.Errorf("secret is %v, and the snapshot is\n%s", isSecret, text)
	}
}

func TestSecrecyFollowsEveryChain(t *testing.T) {
	const (
		apps, root, app, set = "Kustomization/apps", "Kustomization/root", "HelmRelease/app", "ResourceSet/set"
		vars, provider       = "ConfigMap/vars", "ResourceSetInputProvider/inputs"
		inline               = "postBuild: {substitute: {a: b}}"
		valuesFrom           = "valuesFrom: [{kind: ConfigMap, name: vars}]"
	)
	copied := object{name: vars, owner: set, metadata: "annotations: {fluxcd.controlplane.io/copyFrom: shop/original}"}
	original := object{name: "ConfigMap/original", owner: root}
	// In each chain, SPEC is where a secret enters. With nothing there, the value is shown.
	for name, c := range map[string]struct{ local, hub []object }{
		"a parent":                    {local: []object{release(apps, ""), applier(apps, "", "SPEC", app)}},
		"a parent that left no label": {local: []object{release("", ""), applier(apps, "", "SPEC", app)}},
		"a parent's variables":        {local: []object{release(apps, ""), applier(apps, root, inline, app), applier(root, "", "SPEC", apps)}},
		"a parent's patches": {local: []object{
			release(apps, ""), applier(apps, root, "patches: [{patch: '{metadata: {labels: {a: "+password+"}}}'}]", app),
			applier(root, root, "SPEC", apps, root),
		}},
		"a parent's commonMetadata": {local: []object{
			release(apps, ""), applier(apps, root, "commonMetadata: {labels: {a: "+password+"}}", app), applier(root, "", "SPEC", apps),
		}},
		"a ConfigMap of values": {local: []object{release("", valuesFrom), {name: vars, owner: root}, applier(root, "", "SPEC", vars)}},
		"one that was not read": {local: []object{release("", valuesFrom), applier(root, "", "SPEC", vars)}},
		"a ConfigMap of variables": {local: []object{
			release(apps, ""), applier(apps, "", fromConfigMap, app), {name: vars, owner: root}, applier(root, "", "SPEC", vars),
		}},
		"a ConfigMap from a chart": {local: []object{
			release("", valuesFrom), applier("HelmRelease/base", root, "", vars), applier(root, "", "SPEC", "HelmRelease/base"),
		}},
		"a ResourceSet": {local: []object{release(set, ""), applier(set, root, "", app), applier(root, "", "SPEC", set)}},
		"a provider by name": {local: []object{
			release(set, ""), applier(set, "", "inputsFrom: [{name: inputs}]", app), {name: provider, owner: root},
			applier(root, "", "SPEC", provider),
		}},
		"a provider by selector": {local: []object{
			release(set, ""), applier(set, "", "inputsFrom: [{selector: {}}]", app), {name: provider, owner: root},
			applier(root, "", "SPEC", provider),
		}},
		"copyFrom": {local: []object{
			release("", valuesFrom), copied, applier(set, "", "", vars), original, applier(root, "", "SPEC", original.name),
		}},
		"a second applier":      {local: []object{release("", ""), applier(root, "", "SPEC", "ConfigMap/settings")}},
		"a hub's Kustomization": {local: []object{release(apps, "")}, hub: []object{applier(apps, "", remote+", SPEC", app)}},
		"a hub's release":       {hub: []object{release(apps, remote), applier(apps, "", "SPEC", app)}},
	} {
		for _, spec := range []string{fromSecret, sops, "prune: true"} {
			t.Run(name+"/"+spec[:5], func(t *testing.T) {
				fill := strings.NewReplacer("SPEC", spec).Replace
				expect(t, read(t, fill(dumpOf(c.local))+edited(app, password)+stored(settings, ""), fill(dumpOf(c.hub))), spec != "prune: true")
			})
		}
	}
}

func TestWhatWasNotReadMayBeSecret(t *testing.T) {
	const apps, app, vars = "Kustomization/apps", "HelmRelease/app", "ConfigMap/vars"
	takesVars := release("", "valuesFrom: [{kind: ConfigMap, name: vars}]")
	for name, c := range map[string]struct {
		objects  []object
		isSecret bool
	}{
		"valuesFrom a Secret":         {[]object{release("", "valuesFrom: [{kind: Secret, name: vars}]")}, true},
		"a parent":                    {[]object{release(apps, "")}, true},
		"a hub's parent of that name": {[]object{release(apps, ""), applier(apps, "", "", "ConfigMap/other")}, true},
		"a ConfigMap":                 {[]object{takesVars}, true},
		"a controller's ConfigMap":    {[]object{takesVars, {name: vars, metadata: "ownerReferences: [{kind: ExternalSecret}]"}}, true},
		"a kubeconfig's ConfigMap": {[]object{
			takesVars, {name: vars, metadata: "annotations: {fluxcd.controlplane.io/convertKubeConfigFrom: shop/spoke}"},
		}, true},
		"a provider":           {[]object{release("ResourceSet/set", ""), applier("ResourceSet/set", "", "inputsFrom: [{name: a}]", app)}, true},
		"a person's ConfigMap": {[]object{takesVars, {name: vars}}, false},
		"a parent that passes nothing on": {[]object{
			release(apps, ""), applier(apps, "Kustomization/root", "", app), applier("Kustomization/root", "", sops, apps),
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, read(t, dumpOf(c.objects)+edited(app, password)+stored(settings, ""), ""), c.isSecret)
		})
	}
}

func TestAStringThatTheReleasePutsInASecretIsSecret(t *testing.T) {
	secret := func(data string) string {
		return "---\n{apiVersion: v1, kind: Secret, metadata: {name: db}, " + data + "}\n"
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(password))
	for name, c := range map[string]struct {
		manifest, hook, label string
		isSecret              bool
	}{
		"in data":            {secret("data: {p: " + encoded + "}"), "", password, true},
		"in stringData":      {secret("stringData: {p: " + password + "}"), "", password, true},
		"in a hook":          {"", secret("stringData: {p: " + password + "}"), password, true},
		"in another address": {secret("stringData: {p: 'jdbc:db?password=" + password + "&a=b'}"), "", "x", true},
		"another string":     {secret("stringData: {p: unrelated, port: a}"), "", "x", false},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, read(t, release("", "").String()+edited("HelmRelease/app", c.label)+stored(settings+c.manifest, c.hook), ""), c.isSecret)
		})
	}
}

func TestASourceShowsOnlyWhatNoSecretFilledIn(t *testing.T) {
	const apps, root = "Kustomization/apps", "Kustomization/root"
	kustomization := func(owner, spec string) object { return applier(apps, owner, spec, "ConfigMap/settings") }
	variable := strings.Replace(settings, password, "${pass}", 1)
	inline := kustomization(root, "postBuild: {substitute: {pass: "+password+"}}")
	for name, c := range map[string]struct {
		objects  []object
		file     string
		isSecret bool
	}{
		"a variable from a plain parent": {[]object{inline, applier(root, "", "path: absent", apps)}, variable, false},
		"a variable from a Secret":       {[]object{inline, applier(root, "", "path: absent, "+fromSecret, apps)}, variable, true},
		"a variable from SOPS":           {[]object{inline, applier(root, "", "path: absent, "+sops, apps)}, variable, true},
		"a plain file beside SOPS":       {[]object{kustomization("", sops)}, settings, false},
		"a generator's encrypted file": {[]object{kustomization("", sops)},
			strings.Replace(settings, password, "ENC[AES256_GCM,data:AA==]", 1), true},
	} {
		dir, snap := t.TempDir(), read(t, dumpOf(c.objects)+edited(apps, "x"), "")
		Must(0, os.WriteFile(filepath.Join(dir, "settings.yaml"), []byte(c.file), 0o600))
		Must(0, collect.AddSources(t.Context(), snap, collect.SourceOptions{Checkouts: []collect.Checkout{{Dir: dir}}, ShowValues: true}))
		if text := Stored(snap); !strings.Contains(text, `"manifests"`) || strings.Contains(text, password) == c.isSecret {
			t.Errorf("%s: secret is %v, and the snapshot is\n%s", name, c.isSecret, text)
		}
	}
}

func TestASelectorStillMatchesAConcealedLabel(t *testing.T) {
	pod := "---\n{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: shop, ownerReferences: [{}], labels: {account: " + password + "}}}\n"
	namespace := "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {example.com/team: payments, account: " + password + ", " +
		ownerLabels("Kustomization/apps") + "}}}\n"
	text := Stored(read(t, edited("Kustomization/apps", password)+pod+namespace, ""))
	objects := Must(snapshot.Read(strings.NewReader(text), new(snapshot.Pool))).Contexts[0].Objects
	if strings.Contains(text, password) || len(objects) != 3 || objects[0].Labels.Get("example.com/team") != "payments" {
		t.Fatal(text)
	}
	for selector, want := range map[string]bool{
		"account=" + password: true, "account in (a," + password + ")": true, "account": true, "account=a": false, "account!=" + password: false,
	} {
		if objects[0].Labels.Match(Must(labels.Parse(selector))) != want {
			t.Errorf("%s does not give %v", selector, want)
		}
	}
}
