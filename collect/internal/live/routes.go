package live

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The routes' names.
const (
	direct      = "directly"
	portForward = "by port-forward"
	proxy       = "by the Service's proxy"
)

// routesTo lists the ways to an endpoint, best first. Flux's network policies often block all but the port-forward.
func (s *Session) routesTo(ctx context.Context, at endpoint) []*route {
	ctx, cancel := context.WithTimeout(ctx, 5*firstPatience)
	defer cancel()
	services := path.Join("api/v1/namespaces", at.namespace, "services")
	viaProxy := &route{name: proxy, client: s.client.unbuffered, viaServer: true, base: s.client.server.JoinPath(services, at.proxyName(), "proxy")}
	var service corev1.Service
	if err := s.client.getJSON(ctx, path.Join(services, at.name), nil, &service); err != nil {
		return []*route{{name: portForward, failure: err}, viaProxy} // The API server itself knows whether there is such a Service.
	}
	i := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return strconv.Itoa(int(port.Port)) == at.port })
	if i < 0 || len(service.Spec.Selector) == 0 || service.Spec.Type == corev1.ServiceTypeExternalName {
		// With no selector, it leads wherever its maker says.
		return []*route{{name: "by any route", failure: failure("that port of the Service does not lead to its own pods")}}
	}
	routes := []*route{s.portForwardTo(ctx, &service, service.Spec.Ports[i]), viaProxy}
	if s.options.InCluster && net.ParseIP(service.Spec.ClusterIP) != nil {
		address := net.JoinHostPort(service.Spec.ClusterIP, at.port)
		routes = slices.Insert(routes, 0, plainRoute(direct,
			func(ctx context.Context) (net.Conn, error) { return dialDirectly(ctx, "tcp", address) }))
	}
	return routes
}

var dialDirectly = new(net.Dialer).DialContext

// proxyName is as RBAC's resourceNames must spell it.
func (e endpoint) proxyName() string { return e.name + ":" + e.port }

// plainRoute speaks HTTP over whatever dial gives: with no credentials, through no proxy, and after no redirect.
func plainRoute(name string, dial func(context.Context) (net.Conn, error)) *route {
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }, IdleConnTimeout: 10 * time.Second,
	}
	client := &http.Client{Transport: transport, CheckRedirect: noRedirects}
	return &route{name: name, client: client, base: &url.URL{Scheme: "http", Host: "artifacts"}}
}

func (s *Session) portForwardTo(ctx context.Context, service *corev1.Service, port corev1.ServicePort) *route {
	var pods corev1.PodList
	query := url.Values{"labelSelector": {labels.Set(service.Spec.Selector).String()}}
	if err := s.client.getJSON(ctx, path.Join("api/v1/namespaces", service.Namespace, "pods"), query, &pods); err != nil {
		return &route{name: portForward, failure: err}
	}
	for _, pod := range pods.Items {
		if target := targetPort(&pod, port); target != 0 && servesArtifacts(&pod) {
			address := s.client.server.JoinPath("api/v1/namespaces", service.Namespace, "pods", pod.Name, "portforward")
			return plainRoute(portForward, func(ctx context.Context) (net.Conn, error) { return s.client.forward(ctx, address, target) })
		}
	}
	return &route{name: portForward, failure: failure("the Service has no ready pod of source-controller or source-watcher")}
}

var namesAServer = regexp.MustCompile(`source-(controller|watcher)`).MatchString

// servesArtifacts leaves out a standby replica, which is not ready.
func servesArtifacts(pod *corev1.Pod) bool {
	isDown := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status != corev1.ConditionTrue }
	return pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(pod.Status.Conditions, isDown) &&
		(namesAServer(pod.Name) || slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return namesAServer(c.Image) }))
}

// targetPort is zero if the pod has no port of the name that the Service gives.
func targetPort(pod *corev1.Pod, port corev1.ServicePort) int32 {
	for _, container := range pod.Spec.Containers {
		for _, open := range container.Ports {
			if open.Name != "" && open.Name == port.TargetPort.StrVal {
				return open.ContainerPort
			}
		}
	}
	return port.TargetPort.IntVal
}

// getJSON reads into one of Kubernetes' own types.
func (c *client) getJSON(ctx context.Context, path string, query url.Values, into any) error {
	body, err := c.get(ctx, path, query, acceptWhole)
	if err != nil {
		return err
	}
	if errors.Join(json.UnmarshalRead(body, into, jsonv1.DefaultOptionsV1()), body.Close()) != nil {
		return failure("the server's answer is not what was asked for")
	}
	return nil
}
