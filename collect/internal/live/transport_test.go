package live

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

func TestTheTransportRefusesWhateverCouldChangeSomething(t *testing.T) {
	var arrived atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) }))
	defer server.Close()
	c, err := newClient(&rest.Config{Host: server.URL}, Options{QPS: 100, Timeout: time.Minute})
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
	const pod = "/api/v1/namespaces/shop/pods/web"
	for _, request := range [][2]string{{"POST", pod}, {"PUT", pod}, {"PATCH", pod}, {"DELETE", pod}, {"GET", pod + "/exec"}, {"GET", pod + "/proxy/restart"}} {
		if err := send(request[0], request[1]); !errors.Is(err, errNotReadOnly) {
			t.Errorf("%v gave %v", request, err)
		}
	}
	if err := send(http.MethodGet, pod); err != nil || arrived.Load() != 1 {
		t.Errorf("a read gave %v, and %d requests arrived", err, arrived.Load())
	}
}
