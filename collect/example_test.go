package collect_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"k8s.io/client-go/rest"

	"github.com/fluxaudit/fluxaudit/collect"
)

// Read a cluster with a program's own rest.Config. A cluster that cannot be read is in the snapshot, with the reason.
func ExampleKubeconfigOf() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	clusters := collect.KubeconfigOf(map[string]*rest.Config{"prod": {Host: server.URL}})
	snap, err := collect.Clusters(context.Background(), clusters, clusters.Contexts(), collect.ClusterOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Println(snap.Contexts[0].Name+":", snap.Contexts[0].Failure)
	// Output: prod: the server refused the credentials (401 Unauthorized)
}
