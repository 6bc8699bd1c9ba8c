package live

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/rest"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func TestTheTransportRefusesWhateverCouldChangeSomething(t *testing.T) {
	var arrived atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
	defer server.Close()
	c, err := newClient(t.Context(), &rest.Config{Host: server.URL}, Options{QPS: 100, Timeout: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	send := func(method, path string) error {
		request, _ := http.NewRequestWithContext(t.Context(), method, server.URL+path, nil)
		response, err := c.http.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	const pod, flux = "/api/v1/namespaces/shop/pods/web", "/api/v1/namespaces/flux-system/services/"
	for _, request := range [][2]string{
		{"POST", pod}, {"PUT", pod}, {"PATCH", pod}, {"DELETE", pod}, {"GET", pod + "/exec"}, {"GET", pod + "/proxy/restart"},
		{"GET", pod + "/portforward"}, {"POST", flux + "source-controller:80/proxy/a.tgz"}, {"GET", flux + "source-controller:80/proxy/restart"},
		{"GET", flux + "web:80/proxy/a.tgz"}, {"GET", pod + "/proxy" + flux + "source-controller:80/proxy/a.tgz"},
		{"GET", flux + "source-controller:80/proxy/../../web:80/proxy/a.tgz"},
	} {
		if err := send(request[0], request[1]); !errors.Is(err, errNotReadOnly) {
			t.Errorf("%v gave %v", request, err)
		}
	}
	if err := send(http.MethodGet, pod); err != nil || arrived.Load() != 1 {
		t.Errorf("a read gave %v, and %d requests arrived", err, arrived.Load())
	}
}

// politeStall sends half an answer, and ends it without an error once the client hangs up.
type politeStall struct{ hungUp <-chan struct{} }

func (politeStall) RoundTrip(request *http.Request) (*http.Response, error) {
	body := io.MultiReader(strings.NewReader(`{"items":[`), politeStall{request.Context().Done()})
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(body)}, nil
}

func (p politeStall) Read([]byte) (int, error) {
	<-p.hungUp
	return 0, io.EOF
}

func TestAnAnswerThatEndsBecauseWeHungUpIsNotTakenForWhole(t *testing.T) {
	for _, c := range []struct {
		stall, timeout time.Duration
		want           error
	}{{time.Millisecond, time.Hour, errStalled}, {time.Hour, 50 * time.Millisecond, context.DeadlineExceeded}} {
		ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
		transport := &retryTransport{next: politeStall{}, limiter: rate.NewLimiter(rate.Inf, 1), stall: c.stall}
		response, err := transport.RoundTrip(httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
		cancel()
		if err == nil {
			err = response.Body.Close()
		}
		if !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

func BenchmarkResponseBuffers(b *testing.B) {
	page := make([]byte, 1<<20)
	testbed.Compare(b, len(page), map[string]func() error{
		"reused": func() error {
			body := newHeldBody()
			_, err := body.buffer.ReadFrom(bytes.NewReader(page))
			return errors.Join(err, body.Close())
		},
		"io.ReadAll": func() error {
			_, err := io.ReadAll(bytes.NewReader(page))
			return err
		},
	})
}
