package store

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

// fault answers a request in place of the real server, which it may ask.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

const always = 1 << 20

// behind reaches a real server through a proxy, at which the first requests meet a fault.
func behind(t *testing.T, server *testbed.Bucket, location string, times int32, meet fault) Store {
	var requests atomic.Int32
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(server.Endpoint)))
	forward.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= times {
			meet(w, r, forward)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	options := optionsOf(server.VariablesAt(proxy.URL))
	options.Patience = 15 * time.Second
	return must(At(location, options))
}

func status(code int) fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body) // The client may have left.
		w.WriteHeader(code)
	}
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

func silence(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has left.
	<-r.Context().Done()
}

// afterHalf sends half of the real answer before the fault.
func afterHalf(then fault) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Next(answer.Body.Len() / 2)) // The client may have left.
		_ = http.NewResponseController(w).Flush()
		then(w, r, server)
	}
}

func TestATransferOutlastsPassingFaultsAndEndsOnLastingOnes(t *testing.T) {
	t.Parallel()
	content := noise(1 << 16)
	inEachCloud(t, func(t *testing.T, server *testbed.Bucket, location string) {
		direct := must(At(location, optionsOf(server.Variables())))
		check(WriteFile(t.Context(), direct, "stored", content))
		var transfers sync.WaitGroup // They mostly wait, and parallel tests would take turns.
		for name, c := range map[string]struct {
			times int32
			fault
			want string
		}{
			"five 503s": {5, status(503), ""}, "a 429": {1, status(429), ""}, "a hang-up": {2, hangUp, ""}, "a silence": {1, silence, ""},
			"a cut": {2, afterHalf(hangUp), ""}, "a stall": {1, afterHalf(silence), ""},
			"503 for ever": {always, status(503), "answered 503"}, "a refusal": {1, status(403), "answered 403"},
			"silence for ever": {always, silence, "stopped responding"},
		} {
			reader, writer := behind(t, server, location, c.times, c.fault), behind(t, server, location, c.times, c.fault)
			judge := func(what string, got []byte, err error) {
				if whole := err == nil && bytes.Equal(got, content); whole != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
					t.Errorf("%s with %s: %d bytes, and %v", what, name, len(got), err)
				}
			}
			transfers.Go(func() {
				got, err := ReadFile(t.Context(), reader, "stored")
				judge("a download", got, err)
			})
			transfers.Go(func() {
				err := WriteFile(t.Context(), writer, name, content)
				got, _ := ReadFile(t.Context(), direct, name) // It is absent after a failure.
				judge("an upload", got, err)
			})
		}
		transfers.Wait()
	})
}

func TestADownloadDoesNotJoinTwoVersionsOfAFile(t *testing.T) {
	t.Parallel()
	inEachCloud(t, func(t *testing.T, server *testbed.Bucket, location string) {
		direct := must(At(location, optionsOf(server.Variables())))
		check(WriteFile(t.Context(), direct, "stored", noise(1<<16)))
		files := behind(t, server, location, 1, afterHalf(func(http.ResponseWriter, *http.Request, http.Handler) {
			check(WriteFile(t.Context(), direct, "stored", make([]byte, 1<<16)))
			panic(http.ErrAbortHandler)
		}))
		if _, err := ReadFile(t.Context(), files, "stored"); !strings.Contains(fmt.Sprint(err), "changed while it was read") {
			t.Error(err)
		}
	})
}

func TestAFileThatCannotBeDeletedIsMadeHarmless(t *testing.T) {
	t.Parallel()
	inEachCloud(t, func(t *testing.T, server *testbed.Bucket, location string) {
		files := behind(t, server, location, always, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodDelete {
				w.WriteHeader(http.StatusForbidden)
				return
			}
			next.ServeHTTP(w, r)
		})
		check(WriteFile(t.Context(), files, "message", []byte("[1]")))
		check(Discard(t.Context(), files, "message", "[]"))
		if got := string(must(ReadFile(t.Context(), files, "message"))); got != "[]" {
			t.Error(got)
		}
	})
}
