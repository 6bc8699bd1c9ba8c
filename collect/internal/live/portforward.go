package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// onlyForward takes the place of readOnly for a port-forward, and lets nothing else through.
type onlyForward struct {
	next http.RoundTripper
	path string
	// refused receives the answer that is no upgrade. The library's own error loses its code, and quotes its body.
	refused *error
}

func (t onlyForward) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path != t.path {
		return nil, fmt.Errorf("%w: refused %s %s", errNotReadOnly, request.Method, request.URL.Path)
	}
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode != http.StatusSwitchingProtocols {
		*t.refused = &refusal{code: response.StatusCode}
	}
	return response, err
}

// forward connects to a port of the pod at that address. It opens no local port.
func (c *client) forward(ctx context.Context, pod *url.URL, port int32) (net.Conn, error) {
	tunnel, err := c.openTunnel(ctx, pod)
	if err != nil {
		return nil, err
	}
	data, err := openStream(tunnel, port)
	if err != nil {
		return nil, errors.Join(err, tunnel.Close())
	}
	ours, theirs := net.Pipe()
	relay := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from) // Whoever uses the connection sees it end.
		_ = errors.Join(theirs.Close(), data.Reset(), tunnel.Close())
	}
	go relay(data, theirs)
	go relay(theirs, data)
	return ours, nil
}

// openTunnel tries WebSocket, which needs the right to get, and then SPDY, which needs the right to create.
func (c *client) openTunnel(ctx context.Context, pod *url.URL) (httpstream.Connection, error) {
	config, err := c.currentConfig(ctx)
	if err != nil {
		return nil, err
	}
	pod, _ = url.Parse(pod.String()) // Parsed, its path begins with a slash.
	var refused error
	guard := func(next http.RoundTripper) http.RoundTripper { return onlyForward{next, pod.Path, &refused} }
	config.WrapTransport = transport.Wrappers(guard, c.ownWrapper)
	overWebSocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(pod, config)
	if err != nil {
		return nil, err
	}
	upgrading, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	overSPDY := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: upgrading, CheckRedirect: noRedirects}, http.MethodPost, pod)
	dialer := portforward.NewFallbackDialerForStreaming(overWebSocket, overSPDY, func(error) bool { return true })
	tunnel, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
	return tunnel, cmp.Or(refused, err)
}

// openStream opens the stream for errors too, without which the kubelet does not connect.
func openStream(tunnel httpstream.Connection, port int32) (httpstream.Stream, error) {
	headers := http.Header{}
	headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	complaints, err := tunnel.CreateStream(headers)
	if err != nil {
		return nil, err
	}
	go func() {
		_ = complaints.Close()
		// A complaint ends the tunnel, and with it the request.
		if length, _ := io.Copy(io.Discard, complaints); length > 0 {
			_ = tunnel.Close()
		}
	}()
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	return tunnel.CreateStream(headers)
}

// currentConfig returns a copy of the configuration, with a plugin's credential renewed if need be.
func (c *client) currentConfig(ctx context.Context) (*rest.Config, error) {
	plugin, isPlugin := c.unbuffered.Transport.(*pluginTransport)
	if !isPlugin {
		return rest.CopyConfig(c.config), nil
	}
	credential, err := plugin.signIn(ctx, nil)
	if err != nil {
		return nil, err
	}
	return rest.CopyConfig(credential.config), nil
}
