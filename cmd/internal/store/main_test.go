package store

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"testing"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

var servers = map[string]*testbed.Bucket{}

func TestMain(m *testing.M) { os.Exit(withServers(m)) }

func withServers(m *testing.M) int {
	dir := must(os.MkdirTemp("", "store-"))
	defer func() { _ = os.RemoveAll(dir) }()
	for _, cloud := range testbed.Clouds {
		server, err := testbed.StartBucket(context.Background(), cloud, dir)
		if err != nil {
			fmt.Println(err)
			return 1
		}
		defer server.Stop()
		servers[cloud] = server
	}
	return m.Run()
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func optionsOf(variables map[string]string) Options {
	return Options{Getenv: func(name string) string { return variables[name] }}
}

// inEachCloud gives a test a prefix of its own on each real server.
func inEachCloud(t *testing.T, test func(t *testing.T, server *testbed.Bucket, location string)) {
	for cloud, server := range servers {
		t.Run(cloud, func(t *testing.T) {
			t.Parallel()
			test(t, server, server.URL+"/"+rand.Text())
		})
	}
}
