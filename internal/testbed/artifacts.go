package testbed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const fluxNamespace = `{apiVersion: v1, kind: Namespace, metadata: {name: flux-system}}`

// artifactPort is the one on which source-controller's pod listens.
const artifactPort = 9090

// ServeArtifacts gives the cluster a source-controller that the real API server can forward a port to:
// its Service, its pod, and a node whose kubelet speaks the protocol with the kubelet's own library.
func (c *Cluster) ServeArtifacts(ctx context.Context, artifacts http.Handler) (stop func(), err error) {
	pod := httptest.NewServer(artifacts)
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		portforward.ServePortForward(w, r, forwarder{pod.Listener.Addr()}, path.Base(r.URL.Path), "", &portforward.V4Options{},
			time.Minute, time.Minute, portforward.SupportedProtocols)
	}))
	_, kubeletPort, _ := net.SplitHostPort(kubelet.Listener.Addr().String())
	for _, text := range []string{
		fluxNamespace,
		`{apiVersion: v1, kind: Node, metadata: {name: loopback},
status: {addresses: [{type: InternalIP, address: 127.0.0.1}], daemonEndpoints: {kubeletEndpoint: {Port: ` + kubeletPort + `}}}}`,
		`{apiVersion: v1, kind: Service, metadata: {namespace: flux-system, name: source-controller},
spec: {selector: {app: source-controller}, ports: [{name: http, port: 80, targetPort: http}]}}`,
		`{apiVersion: v1, kind: Pod, metadata: {namespace: flux-system, name: source-controller-1, labels: {app: source-controller}},
spec: {nodeName: loopback, containers: [{name: manager, image: source-controller, ports: [{name: http, containerPort: 9090}]}]},
status: {phase: Running}}`,
	} {
		err = errors.Join(err, c.put(ctx, text))
	}
	return func() {
		kubelet.CloseClientConnections()
		pod.CloseClientConnections()
		kubelet.Close()
		pod.Close()
	}, err
}

// put applies an object, and its status if it has one, as one of Kubernetes' own controllers.
func (c *Cluster) put(ctx context.Context, text string) error {
	const manager = client.FieldOwner("kube-controller-manager")
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		return err
	}
	err := c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), manager, client.ForceOwnership)
	if err == nil && object.Object["status"] != nil {
		delete(object.Object, "spec")
		err = c.Client.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(object), manager, client.ForceOwnership)
	}
	return err
}

type forwarder struct{ pod net.Addr }

func (f forwarder) PortForward(_ context.Context, _, _ string, port int32, stream io.ReadWriteCloser) error {
	if port != artifactPort {
		return fmt.Errorf("nothing listens on port %d", port)
	}
	connection, err := net.Dial("tcp", f.pod.String())
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(connection, stream) // Either side may hang up.
		_ = connection.Close()
	}()
	_, _ = io.Copy(stream, connection)
	return nil
}
