package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	endpoints "github.com/aws/smithy-go/endpoints"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// amazon is S3, and the services that speak its protocol.
type amazon struct{}

func (amazon) open(ctx context.Context, name string, options Options) (*blob.Bucket, error) {
	settings, endpoint, err := options.awsSettings(ctx)
	if err != nil {
		return nil, err
	}
	base := defaultTransport()
	if own, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok {
		base = own.GetTransport() // It trusts AWS_CA_BUNDLE.
	}
	region := &bucketRegion{next: options.guarded(base)}
	region.current.Store(new(cmp.Or(endpoint.region, options.first("AWS_REGION", "AWS_DEFAULT_REGION"), settings.Region, "us-east-1")))
	service := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.BaseEndpoint, o.UsePathStyle = endpoint.base, endpoint.pathStyle
		if endpoint.base != nil {
			o.EndpointOptions = s3.EndpointResolverOptions{} // The pod's wish for FIPS or dual-stack hosts would refuse it.
		}
		o.Region, o.EndpointResolverV2, o.HTTPClient = *region.current.Load(), region, client(region)
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		// Object Lock needs a checksum. Every service takes Content-MD5, and many refuse the newer ones.
		o.APIOptions = append(o.APIOptions, smithyhttp.AddContentChecksumMiddleware)
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return s3blob.OpenBucket(ctx, service, name, &s3blob.Options{RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired})
}

func (amazon) answer(err error) answer {
	response, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !answered || response.HTTPStatusCode() < http.StatusMultipleChoices {
		return answer{}
	}
	a := answer{status: response.HTTPStatusCode()}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		a.code = refusal.ErrorCode()
	}
	// The answer to a HEAD has no body, and so no code of its own.
	a.noObject = a.code == "NoSuchKey" || a.status == http.StatusNotFound && response.Response.Request.Method == http.MethodHead
	a.passing = a.code == "RequestTimeout"
	return a
}

func (amazon) version(r *blob.Reader) string {
	var object s3.GetObjectOutput
	r.As(&object)
	return aws.ToString(object.ETag)
}

// s3Endpoint is where the requests go. With no base, that is AWS's host for the bucket's region.
type s3Endpoint struct {
	base      *string
	region    string
	pathStyle bool
	// custom says that it is not AWS, and so takes no role of a pod or a machine.
	custom bool
}

var usualAWSHost = regexp.MustCompile(`^s3(?:[.-]([a-z]{2}(?:-[a-z]+)+-\d+))?\.amazonaws\.com(?:\.cn)?$`)

func parseS3Endpoint(address string) (s3Endpoint, error) {
	if address == "" {
		return s3Endpoint{}, nil
	}
	parsed, ok := serverOf(address, "https")
	if !ok {
		return s3Endpoint{}, errors.New("the S3 endpoint must be an http or https URL with no user in it")
	}
	if match := usualAWSHost.FindStringSubmatch(parsed.Host); match != nil {
		return s3Endpoint{region: match[1]}, nil
	}
	host := parsed.Hostname()
	custom := !strings.HasSuffix(host, ".amazonaws.com") && !strings.HasSuffix(host, ".amazonaws.com.cn")
	// Alibaba Cloud, alone among the others, wants the bucket in the host's name.
	return s3Endpoint{base: new(parsed.String()), custom: custom, pathStyle: custom && !strings.HasSuffix(host, ".aliyuncs.com")}, nil
}

// bucketRegion learns from a refusal that the bucket is in another region than the pod, and sends later requests there.
type bucketRegion struct {
	next    http.RoundTripper
	current atomic.Pointer[string]
}

func (r *bucketRegion) ResolveEndpoint(ctx context.Context, parameters s3.EndpointParameters) (endpoints.Endpoint, error) {
	parameters.Region = r.current.Load()
	return s3.NewDefaultEndpointResolverV2().ResolveEndpoint(ctx, parameters)
}

var (
	// errOtherRegion is tried again, as every error of a transport is.
	errOtherRegion = redact.Safe(errors.New("the bucket is in another region"))
	regionInBody   = regexp.MustCompile(`<Region>([\w-]+)</Region>|$`)
)

func (r *bucketRegion) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil || response.StatusCode < http.StatusMultipleChoices || response.StatusCode > http.StatusBadRequest {
		return response, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	region := cmp.Or(response.Header.Get("X-Amz-Bucket-Region"), string(regionInBody.FindSubmatch(body)[1]))
	if region != "" && !strings.Contains(request.Header.Get("Authorization"), "/"+region+"/") {
		r.current.Store(&region)
		return nil, errOtherRegion
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}
