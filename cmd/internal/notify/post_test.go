package notify

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"
	"time"
)

func TestAReceiverThatAsksForAPauseGetsTheMessageAfterIt(t *testing.T) {
	for retryAfter, want := range map[string]int32{
		"0": 3, "0.2": 3, time.Now().UTC().Format(http.TimeFormat): 3, "3600": 1, "1e99": 1, "soon": 1, "": 1,
	} {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if requests.Add(1) < 3 {
				w.Header().Set("Retry-After", retryAfter)
				w.WriteHeader(http.StatusTooManyRequests)
			}
		}))
		address, _ := url.Parse(server.URL)
		err := channel{address: address}.send(t.Context(), []byte("{}"), time.Now(), time.Now().Add(longestWait))
		server.Close()
		if requests.Load() != want || (err == nil) != (want == 3) {
			t.Errorf("Retry-After %q: %d requests, and %v", retryAfter, requests.Load(), err)
		}
	}
}
