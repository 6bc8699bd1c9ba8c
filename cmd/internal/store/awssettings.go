package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// ownPrefix begins the variables that are for the bucket alone. A credential plugin in the same pod does not see them as AWS's.
const ownPrefix = "FLUXAUDIT_S3_"

// first returns the first of the variables that is set, with the prefix or else without.
func (o Options) first(names ...string) string {
	for _, prefix := range []string{ownPrefix, ""} {
		for _, name := range names {
			if value := o.Getenv(prefix + name); value != "" {
				return value
			}
		}
	}
	return ""
}

// awsKeys returns the keys in the variables, if there are any. AWS's chain knows no prefix, and passes over half of a pair.
func (o Options) awsKeys() (aws.CredentialsProvider, error) {
	for _, prefix := range []string{ownPrefix, ""} {
		id, secret := o.Getenv(prefix+"AWS_ACCESS_KEY_ID"), o.Getenv(prefix+"AWS_SECRET_ACCESS_KEY")
		if id != "" && secret != "" {
			return credentials.NewStaticCredentialsProvider(id, secret, o.Getenv(prefix+"AWS_SESSION_TOKEN")), nil
		} else if id+secret != "" {
			return nil, errors.New("of " + prefix + "AWS_ACCESS_KEY_ID and " + prefix + "AWS_SECRET_ACCESS_KEY, only one is set")
		}
	}
	return nil, nil
}

// awsSettings reads the variables and the profile as AWS's own tools do. It sends no request.
func (o Options) awsSettings(ctx context.Context) (aws.Config, s3Endpoint, error) {
	keys, err := o.awsKeys()
	if err != nil {
		return aws.Config{}, s3Endpoint{}, err
	}
	common := func(load *config.LoadOptions) error {
		load.Credentials, load.Logger = keys, logging.Nop{}
		load.DefaultRegion = cmp.Or(o.first("AWS_REGION", "AWS_DEFAULT_REGION"), "us-east-1") // STS needs one.
		load.DefaultsModeOptions.Mode = aws.DefaultsModeLegacy                                // The mode "auto" asks the metadata address.
		return nil
	}
	settings, err := config.LoadDefaultConfig(ctx, common)
	if _, noProfile := errors.AsType[config.SharedConfigProfileNotExistError](err); noProfile && keys != nil {
		settings, err = aws.Config{Credentials: keys}, nil
	}
	if err != nil {
		return aws.Config{}, s3Endpoint{}, o.badProfile(err)
	}
	ofProfile := aws.ToString(s3.NewFromConfig(settings).Options().BaseEndpoint)
	endpoint, err := parseS3Endpoint(cmp.Or(o.S3Endpoint, o.first("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"), ofProfile))
	if err != nil || keys != nil {
		return settings, endpoint, err
	}
	source := "AWS's credential chain"
	if endpoint.custom {
		source = "the AWS profile " + o.profile()
		if settings, err = config.LoadDefaultConfig(ctx, common, o.profileOnly); err != nil {
			return aws.Config{}, s3Endpoint{}, o.badProfile(err)
		}
	}
	settings.Credentials = namedProvider{settings.Credentials, source}
	return settings, endpoint, nil
}

func (o Options) profile() string {
	return cmp.Or(o.Getenv("AWS_PROFILE"), o.Getenv("AWS_DEFAULT_PROFILE"), "default")
}

func (o Options) badProfile(err error) error {
	switch _, missing := errors.AsType[config.SharedConfigProfileNotExistError](err); {
	case missing && o.profile() == "default":
		return errors.New("there are no credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE")
	case missing:
		return fmt.Errorf("the AWS profile %s is not there", o.profile())
	}
	return fmt.Errorf("the settings of the AWS profile %s cannot be used: %s", o.profile(), redact.Prose(err.Error()))
}

// profileOnly takes the pod's and the machine's roles out of the chain. Only AWS itself accepts them.
func (o Options) profileOnly(load *config.LoadOptions) error {
	load.SharedConfigProfile = o.profile()
	load.EC2RoleCredentialOptions = func(role *ec2rolecreds.Options) { role.Client = noMetadata{} }
	load.EndpointCredentialOptions = func(role *endpointcreds.Options) { role.HTTPClient, role.Retryer = noMetadata{}, aws.NopRetryer{} }
	return nil
}

type noMetadata struct{}

var errNoMetadata = errors.New("it has no keys, and only AWS itself accepts the role of a pod or a machine")

func (noMetadata) Do(*http.Request) (*http.Response, error) { return nil, errNoMetadata }

func (noMetadata) GetMetadata(context.Context, *imds.GetMetadataInput, ...func(*imds.Options)) (*imds.GetMetadataOutput, error) {
	return nil, errNoMetadata
}

// namedProvider says which source failed, in words that hold none of its secrets.
type namedProvider struct {
	aws.CredentialsProvider
	name string
}

func (n namedProvider) Retrieve(ctx context.Context) (aws.Credentials, error) {
	keys, err := n.CredentialsProvider.Retrieve(ctx)
	_, ofProcess := errors.AsType[*processcreds.ProviderError](err)
	switch refusal := (amazon{}).answer(err); {
	case err == nil:
		return keys, nil
	case ofProcess:
		err = errors.New("its credential process failed, or printed no keys") // The error quotes what it printed.
	case errors.Is(err, errNoMetadata):
		err = errNoMetadata
	case refusal.status != 0:
		err = errors.New(refusal.String())
	}
	return keys, noCredentials(n.name, err)
}
