package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Cluster is a real kube-apiserver and etcd, with no controllers.
type Cluster struct {
	*envtest.Environment
	Client client.Client
}

func findProgram(name string) (string, error) {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		if found, err := exec.LookPath(filepath.Join(assets, name)); err == nil {
			return found, nil
		}
	}
	found, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is neither in KUBEBUILDER_ASSETS nor on PATH; `make test` installs it", name)
	}
	return found, nil
}

// StartCluster starts a cluster that serves the given custom kinds.
func StartCluster(kinds ...*apiextensions.CustomResourceDefinition) (*Cluster, error) {
	log.SetLogger(logr.Discard())
	server, serverErr := findProgram("kube-apiserver")
	etcd, etcdErr := findProgram("etcd")
	if err := errors.Join(serverErr, etcdErr); err != nil {
		return nil, err
	}
	environment := &envtest.Environment{
		ControlPlane: envtest.ControlPlane{APIServer: &envtest.APIServer{Path: server}, Etcd: &envtest.Etcd{Path: etcd}},
		CRDs:         kinds, UseExistingCluster: new(false), ControlPlaneStartTimeout: 3 * time.Minute, ControlPlaneStopTimeout: time.Minute,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: time.Minute},
	}
	config, err := environment.Start()
	if err != nil {
		return nil, err
	}
	config.WarningHandler = rest.NoWarnings{}
	writer, err := client.New(config, client.Options{})
	return &Cluster{environment, writer}, err
}

// Plural returns the resource name of a kind.
func Plural(kind snapshot.GroupKind) string {
	guessed, _ := new(snapshot.Context).Kind(kind)
	return guessed.Plural
}

// Define returns the definition of a namespaced kind that takes any spec and status.
func Define(apiVersion, kind string) *apiextensions.CustomResourceDefinition {
	served := snapshot.TypeOf(apiVersion, kind)
	return &apiextensions.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: Plural(served.GroupKind) + "." + served.Group},
		Spec: apiextensions.CustomResourceDefinitionSpec{
			Group: served.Group, Scope: apiextensions.NamespaceScoped,
			Names: apiextensions.CustomResourceDefinitionNames{Kind: kind, Plural: Plural(served.GroupKind)},
			Versions: []apiextensions.CustomResourceDefinitionVersion{{
				Name: served.Version, Served: true, Storage: true,
				Subresources: &apiextensions.CustomResourceSubresources{Status: &apiextensions.CustomResourceSubresourceStatus{}},
				Schema: &apiextensions.CustomResourceValidation{OpenAPIV3Schema: &apiextensions.JSONSchemaProps{
					Type: "object", Properties: map[string]apiextensions.JSONSchemaProps{
						"spec":   {Type: "object", XPreserveUnknownFields: new(true)},
						"status": {Type: "object", XPreserveUnknownFields: new(true)},
					},
				}},
			}},
		},
	}
}

// FluxKinds returns definitions of the Flux kinds that the recordings hold.
func FluxKinds() (kinds []*apiextensions.CustomResourceDefinition) {
	for _, line := range []string{
		"kustomize.toolkit.fluxcd.io/v1 Kustomization", "helm.toolkit.fluxcd.io/v2 HelmRelease",
		"source.toolkit.fluxcd.io/v1 GitRepository HelmRepository HelmChart", "notification.toolkit.fluxcd.io/v1beta3 Alert Provider",
		"image.toolkit.fluxcd.io/v1 ImagePolicy ImageUpdateAutomation", "fluxcd.controlplane.io/v1 ResourceSet FluxReport",
	} {
		words := strings.Fields(line)
		for _, kind := range words[1:] {
			kinds = append(kinds, Define(words[0], kind))
		}
	}
	return kinds
}

// Load writes objects straight into etcd, since a create through the API would make the creator their owner.
func (c *Cluster) Load(ctx context.Context, objects []unstructured.Unstructured) error {
	type put struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	}
	type operation struct {
		Put put `json:"requestPut"`
	}
	for batch := range slices.Chunk(objects, 64) {
		var transaction struct {
			Success []operation `json:"success"`
		}
		for _, object := range batch {
			object.SetResourceVersion("")
			value, err := object.MarshalJSON()
			if err != nil {
				return err
			}
			transaction.Success = append(transaction.Success, operation{put{[]byte(storageKey(&object)), value}})
		}
		body, _ := json.Marshal(transaction) // Bytes always encode.
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.ControlPlane.Etcd.URL.JoinPath("v3/kv/txn").String(),
			bytes.NewReader(body))
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		if err := response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
			return errors.Join(err, errors.New("etcd answered "+response.Status))
		}
	}
	return nil
}

func storageKey(object *unstructured.Unstructured) string {
	kind := snapshot.TypeOf(object.GetAPIVersion(), object.GetKind())
	prefix := Plural(kind.GroupKind)
	switch {
	case kind.Kind == "Service":
		prefix = "services/specs"
	case kind.Kind == "Endpoints":
		prefix = "services/endpoints"
	case kind.Group == apiextensions.GroupName || strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io"):
		prefix = kind.Group + "/" + prefix
	}
	return path.Join("/registry", prefix, object.GetNamespace(), object.GetName())
}

// WriteKubeconfig writes a context for each configuration. The first by name is the current one.
func WriteKubeconfig(path string, contexts map[string]*rest.Config) error {
	file := clientcmdapi.NewConfig()
	for name, config := range contexts {
		file.Clusters[name] = &clientcmdapi.Cluster{Server: config.Host, CertificateAuthorityData: config.CAData}
		file.AuthInfos[name] = &clientcmdapi.AuthInfo{
			ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken, Exec: config.ExecProvider,
		}
		file.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
		if file.CurrentContext == "" || name < file.CurrentContext {
			file.CurrentContext = name
		}
	}
	return clientcmd.WriteToFile(*file, path)
}
