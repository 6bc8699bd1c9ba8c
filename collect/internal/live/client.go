package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

const longestStall = 70 * time.Second // The API server gives up on a request after 60.

type client struct {
	config    *rest.Config
	server    *url.URL
	http      *http.Client
	transport *retryTransport
	// unbuffered neither retries nor holds a response in memory.
	unbuffered *http.Client
	// ownWrapper is the one that the configuration came with, if any.
	ownWrapper transport.WrapperFunc
}

func newClient(ctx context.Context, config *rest.Config, options Options) (*client, error) {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, failure("the server's address is not a valid URL")
	}
	config.UserAgent = options.UserAgent
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	ownWrapper := config.WrapTransport
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return readOnly{next} })
	if address := net.ParseIP(server.Hostname()); address != nil && address.IsLoopback() {
		config.DisableCompression = true // It would only cost both sides time.
	}
	authenticated, config, err := authenticate(ctx, config, options.Console)
	if err != nil {
		return nil, err
	}
	retrying := &retryTransport{
		next: authenticated, stall: min(longestStall, options.Timeout/2),
		limiter: rate.NewLimiter(rate.Limit(options.QPS), max(1, int(options.QPS))),
	}
	return &client{
		config: config, server: server, http: &http.Client{Transport: retrying, CheckRedirect: noRedirects}, transport: retrying,
		unbuffered: &http.Client{Transport: authenticated, CheckRedirect: noRedirects}, ownWrapper: ownWrapper,
	}, nil
}

func noRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// refusal is an answer other than 200.
type refusal struct {
	code   int
	status metav1.Status
}

func (r *refusal) Error() string {
	text := fmt.Sprintf("%d %s", r.code, http.StatusText(r.code))
	if cause := redact.Message(r.status.Message); cause != redact.Unrecognised && !strings.Contains(cause, strconv.Itoa(r.code)) {
		text += ": " + cause
	}
	return text
}

func refusedWith(err error, code int) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && refused.code == code
}

func (c *client) get(ctx context.Context, path string, query url.Values, accept string) (io.ReadCloser, error) {
	address := c.server.JoinPath(path)
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	refused := &refusal{code: response.StatusCode}
	_ = json.UnmarshalRead(response.Body, &refused.status) // A proxy's page is not repeated: it may echo the request.
	return nil, errors.Join(refused, response.Body.Close())
}

// reasonFor words an error for a report.
func reasonFor(err error) string {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.Error()
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "not read in time; if the cluster is only slow, raise " + inputs.Timeout
	}
	return redact.Error(err)
}

// failure returns an error of our own, whose text reasonFor keeps.
func failure(text string) error { return redact.Safe(errors.New(text)) }
