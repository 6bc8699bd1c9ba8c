package store

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const content = "0123456789"

// bucketBehind serves one object, and lets misbehave answer the first requests.
func bucketBehind(t *testing.T, faults int32, misbehave http.HandlerFunc) Store {
	t.Helper()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		w.Header().Set("Last-Modified", "Fri, 25 Dec 2026 10:00:00 GMT")
		if requests.Add(1) <= faults {
			misbehave(w, r)
		} else {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
		}
	}))
	t.Cleanup(server.Close)
	env := map[string]string{"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", "AWS_REGION": "us-east-1"}
	files, err := At("s3://bucket", S3Options{Endpoint: server.URL, Getenv: func(name string) string { return env[name] }, Patience: 3 * time.Second})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestADownloadOutlastsPassingFaultsAndEndsOnLastingOnes(t *testing.T) {
	const content, always = "0123456789", 1000
	unavailable := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }
	cut := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "10")
		if r.Header.Get("Range") == "" {
			fmt.Fprint(w, content[:4])
		}
		_ = http.NewResponseController(w).Flush()
	}
	stall := func(w http.ResponseWriter, r *http.Request) {
		cut(w, r)
		<-r.Context().Done()
	}
	for name, c := range map[string]struct {
		files Store
		want  string
	}{
		"five 503s": {bucketBehind(t, 5, unavailable), content}, "a cut": {bucketBehind(t, 1, cut), content},
		"a stall": {bucketBehind(t, 1, stall), content}, "503 for ever": {bucketBehind(t, always, unavailable), "503"},
		"a stall for ever": {bucketBehind(t, always, stall), "stopped responding"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var text []byte
			file, err := c.files.Open(t.Context(), "history.json.gz")
			if err == nil {
				text, err = io.ReadAll(file)
				err = errors.Join(err, file.Close())
			}
			if got := fmt.Sprint(string(text), err); !strings.Contains(got, c.want) || (err == nil) != (string(text) == content) {
				t.Error(got)
			}
		})
	}
}
