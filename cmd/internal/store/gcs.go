package store

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"golang.org/x/oauth2"
	googleauth "golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// google is Google Cloud Storage.
type google struct{}

func (google) open(ctx context.Context, name string, options Options) (*blob.Bucket, error) {
	transport := options.guarded(defaultTransport())
	// The transport signs in. The client would search for credentials of its own, at the metadata address too.
	settings := []option.ClientOption{option.WithoutAuthentication(), storage.WithJSONReads()}
	if address := options.Getenv("STORAGE_EMULATOR_HOST"); address != "" {
		server, ok := serverOf(address, "http")
		if !ok {
			return nil, errors.New("STORAGE_EMULATOR_HOST must be a host, or an http or https URL with no user in it")
		}
		settings = append(settings, option.WithEndpoint(server.String()+"/storage/v1/"))
	} else {
		signed, err := signedByGoogle(ctx, transport)
		if err != nil {
			return nil, err
		}
		transport = signed
	}
	service, err := storage.NewClient(ctx, append(settings, option.WithHTTPClient(client(asStored{transport})))...)
	if err != nil {
		return nil, errors.New("the client of Google Cloud Storage cannot be set up: " + redact.Prose(err.Error()))
	}
	service.SetRetry(storage.WithPolicy(storage.RetryNever))
	return gcsblob.OpenBucket(ctx, nil, name, &gcsblob.Options{Client: service})
}

func (google) answer(err error) answer {
	refusal, refused := errors.AsType[*googleapi.Error](err)
	switch {
	case errors.Is(err, storage.ErrBucketNotExist):
		return answer{status: http.StatusNotFound, code: "NoSuchBucket"}
	case errors.Is(err, storage.ErrObjectNotExist):
		return answer{status: http.StatusNotFound, noObject: true}
	case refused && len(refusal.Errors) > 0:
		return answer{status: refusal.Code, code: refusal.Errors[0].Reason}
	case refused:
		return answer{status: refusal.Code}
	}
	return answer{}
}

func (google) version(r *blob.Reader) string {
	var object *storage.Reader
	r.As(&object)
	return strconv.FormatInt(object.Attrs.Generation, 10)
}

// asStored keeps Google from unpacking a compressed object, of which it then serves no range. The client's own option fails with JSON reads.
type asStored struct{ next http.RoundTripper }

func (a asStored) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Get("alt") == "media" {
		request = request.Clone(request.Context())
		request.Header.Set("Accept-Encoding", "gzip")
	}
	return a.next.RoundTrip(request)
}

const googleChain = "Google's credential chain"

// signedByGoogle adds the token of the Application Default Credentials to each request.
func signedByGoogle(ctx context.Context, transport http.RoundTripper) (http.RoundTripper, error) {
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport})
	found, err := googleauth.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return nil, noCredentials(googleChain, err)
	}
	return &oauth2.Transport{Source: namedTokens{found.TokenSource}, Base: transport}, nil
}

// namedTokens says that the credentials failed, in words that hold none of their secrets.
type namedTokens struct{ oauth2.TokenSource }

func (n namedTokens) Token() (*oauth2.Token, error) {
	token, err := n.TokenSource.Token()
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // It quotes the answer.
		err = errors.New(answer{status: refusal.Response.StatusCode}.String() + " " + strings.ReplaceAll(refusal.ErrorCode, "_", " "))
	}
	if err != nil {
		return nil, noCredentials(googleChain, err)
	}
	return token, nil
}
