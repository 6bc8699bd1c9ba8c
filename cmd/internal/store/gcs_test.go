package store

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGooglesChainSignsARequestOrSaysWhyNot(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.FormValue("refresh_token") {
		case "":
			w.Header().Set("Signed-With", r.Header.Get("Authorization"))
		case "valid":
			fmt.Fprint(w, `{"access_token": "fresh", "token_type": "Bearer"}`)
		default:
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "invalid_grant", "error_description": "CANARY"}`)
		}
	}))
	defer server.Close()
	t.Setenv("GCE_METADATA_HOST", server.Listener.Addr().String())
	for token, want := range map[string]string{"valid": "Bearer fresh", "revoked": "Google's credential chain gave no credentials"} {
		t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "credentials.json"))
		check(os.WriteFile(os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"),
			fmt.Appendf(nil, `{"type": "authorized_user", "refresh_token": %q, "token_uri": %q}`, token, server.URL), 0o600))
		response, err := client(must(signedByGoogle(t.Context(), defaultTransport()))).Get(server.URL)
		got := fmt.Sprint(err)
		if err == nil {
			got = response.Header.Get("Signed-With")
			check(response.Body.Close())
		}
		if !strings.Contains(got, want) || strings.Contains(got, "CANARY") {
			t.Errorf("%s: %s", token, got)
		}
	}
}
