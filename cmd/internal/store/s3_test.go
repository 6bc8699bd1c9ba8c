package store

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// upload puts a file in a bucket in eu-west-1, with only these variables and AWS files, and returns the requests that it took.
func upload(t *testing.T, variables, config, keys string) (signatures []string, err error) {
	t.Helper()
	requests := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signature := r.Header.Get("Authorization")
		if _, err := io.Copy(io.Discard, r.Body); err != nil || signature == "" {
			t.Errorf("%s was signed with %q: %v", r.URL, signature, err)
		}
		switch {
		case r.Method == http.MethodPost && strings.Contains(signature, "/sts/"):
			fmt.Fprint(w, "<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>assumed</AccessKeyId><SecretAccessKey>s</SecretAccessKey>"+
				"<SessionToken>t</SessionToken><Expiration>2100-01-01T00:00:00Z</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>")
		case strings.Contains(signature, "/us-west-2/"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			w.WriteHeader(http.StatusMovedPermanently)
		case !strings.Contains(signature, "/eu-west-1/"):
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-1</Region></Error>")
		case r.Header.Get("Content-Md5") != "eB5eJF1ptWaXm4bijSPyxw==":
			w.WriteHeader(http.StatusBadRequest) // As with Object Lock.
		default:
			requests <- signature + " " + r.Header.Get("X-Amz-Security-Token")
		}
	}))
	defer server.Close()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.Contains(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
	// The server stands for these too, and fails the test at the unsigned request that a metadata address gets.
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.URL)
	t.Setenv("AWS_ENDPOINT_URL_STS", server.URL)
	variables, config = strings.ReplaceAll(variables, "SERVER", server.URL), strings.ReplaceAll(config, "SERVER", server.URL)
	options := Options{S3Endpoint: server.URL, Getenv: os.Getenv, Patience: 30 * time.Second}
	if strings.Contains(config, "endpoint_url") {
		options.S3Endpoint = ""
	}
	for name, text := range map[string]string{"AWS_CONFIG_FILE": config, "AWS_SHARED_CREDENTIALS_FILE": keys} {
		t.Setenv(name, filepath.Join(t.TempDir(), name))
		if err := os.WriteFile(os.Getenv(name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	files, err := At("s3://bucket", options)
	if err == nil {
		err = WriteFile(t.Context(), files, "a", []byte("0123456789"))
	}
	for len(requests) > 0 {
		signatures = append(signatures, <-requests)
	}
	return signatures, err
}

func TestAnUploadHasAChecksumTheRightKeysAndTheRegionOfItsBucket(t *testing.T) {
	const keys = "AWS_ACCESS_KEY_ID=pod AWS_SECRET_ACCESS_KEY=secret "
	const profiles = "[default]\naws_access_key_id=usual\naws_secret_access_key=a\n[audit]\naws_access_key_id=named\naws_secret_access_key=b\n"
	for name, c := range map[string]struct{ variables, want string }{
		"no region":                   {keys, "pod"},
		"the pod's region is refused": {keys + "AWS_REGION=us-east-2", "pod"},
		"the bucket has moved":        {keys + "AWS_REGION=us-west-2", "pod"},
		"keys for the bucket alone": {
			keys + "AWS_SESSION_TOKEN=pod-session FLUXAUDIT_S3_AWS_ACCESS_KEY_ID=own FLUXAUDIT_S3_AWS_SECRET_ACCESS_KEY=secret", "own",
		},
		"the default profile":   {"", "usual"},
		"a named profile":       {"AWS_PROFILE=audit", "named"},
		"a profile with a role": {"AWS_PROFILE=role", "assumed"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := upload(t, c.variables, "[profile role]\nrole_arn=arn:aws:iam::111122223333:role/a\nsource_profile=audit", profiles)
			if err != nil || len(got) != 1 || !strings.Contains(got[0], "Credential="+c.want+"/") || strings.Contains(got[0], "pod-session") {
				t.Error(got, err)
			}
		})
	}
}

func TestAProfileGivesItsEndpoint(t *testing.T) {
	got, err := upload(t, "AWS_PROFILE=own", "[profile own]\nendpoint_url=SERVER\naws_access_key_id=own\naws_secret_access_key=a", "")
	if err != nil || len(got) != 1 || !strings.Contains(got[0], "Credential=own/") {
		t.Error(got, err)
	}
}

func TestVariablesForTheBucketWinOverThoseOfThePod(t *testing.T) {
	env := map[string]string{"AWS_REGION": "pod", "FLUXAUDIT_S3_AWS_DEFAULT_REGION": "bucket"}
	if got := (Options{Getenv: func(name string) string { return env[name] }}).first("AWS_REGION", "AWS_DEFAULT_REGION"); got != "bucket" {
		t.Error(got)
	}
}

func TestCredentialsThatFailAreNamedAndNothingIsSent(t *testing.T) {
	const audit = "AWS_PROFILE=audit"
	for name, c := range map[string]struct{ variables, config, keys, want string }{
		"half of a pair":    {"FLUXAUDIT_S3_AWS_ACCESS_KEY_ID=own", "", "", "FLUXAUDIT_S3_AWS_SECRET_ACCESS_KEY, only one is set"},
		"a machine's role":  {audit, "[profile audit]\nregion=eu-west-1", "", "only AWS itself accepts the role"},
		"a pod's role":      {"AWS_CONTAINER_CREDENTIALS_FULL_URI=SERVER", "[default]\nregion=eu-west-1", "", "only AWS itself accepts the role"},
		"nothing":           {"", "", "", "there are no credentials"},
		"a missing profile": {audit, "", "", "the AWS profile audit is not there"},
		"an empty key":      {audit, "", "[audit]\naws_access_key_id=", "the AWS profile audit cannot be used"},
		"half of a profile": {audit, "", "[audit]\naws_access_key_id=named", "the AWS profile audit cannot be used"},
		"a failed process":  {audit, "[profile audit]\ncredential_process=false", "", "the AWS profile audit gave no credentials"},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := upload(t, c.variables, c.config, c.keys); len(got) > 0 || !strings.Contains(fmt.Sprint(err), c.want) {
				t.Error(got, err)
			}
		})
	}
}
