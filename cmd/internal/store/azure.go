package store

import (
	"context"
	"errors"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
)

// azure is Azure Blob Storage, whose buckets are called containers.
type azure struct{}

func (azure) open(ctx context.Context, name string, options Options) (*blob.Bucket, error) {
	service, err := azureContainer(name, options.Getenv, &container.ClientOptions{ClientOptions: azcore.ClientOptions{
		Transport: client(options.guarded(defaultTransport())), Retry: policy.RetryOptions{MaxRetries: -1},
	}})
	if err != nil {
		return nil, err
	}
	return azureblob.OpenBucket(ctx, service, nil)
}

// azureContainer reads the variables of Azure's CLI. Only a connection string names a custom endpoint,
// and it holds its own key, so the credential chain is asked for Azure's own hosts alone.
func azureContainer(name string, env func(string) string, settings *container.ClientOptions) (*container.Client, error) {
	if text := env("AZURE_STORAGE_CONNECTION_STRING"); text != "" {
		service, err := container.NewClientFromConnectionString(strings.TrimSpace(text), name, settings)
		if err != nil {
			return nil, errors.New("AZURE_STORAGE_CONNECTION_STRING must hold AccountName and a base64 AccountKey, " +
				"or BlobEndpoint and SharedAccessSignature")
		}
		return service, nil
	}
	account, key, signature := env("AZURE_STORAGE_ACCOUNT"), env("AZURE_STORAGE_KEY"), env("AZURE_STORAGE_SAS_TOKEN")
	host, err := azureblob.NewServiceURL(&azureblob.ServiceURLOptions{AccountName: account, StorageDomain: env("AZURE_STORAGE_DOMAIN")})
	if err != nil {
		return nil, errors.New("set AZURE_STORAGE_ACCOUNT to the account's name, and any AZURE_STORAGE_DOMAIN to one of Azure's; " +
			"for another endpoint, set AZURE_STORAGE_CONNECTION_STRING")
	}
	address := string(host) + "/" + name
	switch {
	case key != "":
		shared, err := container.NewSharedKeyCredential(account, key)
		if err != nil {
			return nil, errors.New("AZURE_STORAGE_KEY is not base64")
		}
		return container.NewClientWithSharedKeyCredential(address, shared, settings)
	case signature != "":
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(strings.TrimSpace(signature), "?"), settings)
	}
	chain, err := azureCredential(settings.Transport)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, chain, settings)
}

func (azure) answer(err error) answer {
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return answer{}
	}
	// Of two that upload one blob in blocks, the first to finish discards the other's.
	return answer{refusal.StatusCode, refusal.ErrorCode, refusal.ErrorCode == "BlobNotFound", refusal.ErrorCode == "InvalidBlockList"}
}

func (azure) version(r *blob.Reader) string {
	var object azblob.DownloadStreamResponse
	if !r.As(&object) || object.ETag == nil {
		return ""
	}
	return string(*object.ETag)
}

const azureChain = "Azure's credential chain"

func azureCredential(transport policy.Transporter) (azcore.TokenCredential, error) {
	chain, err := azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{
		ClientOptions: azcore.ClientOptions{Transport: transport},
	})
	if err != nil {
		return nil, noCredentials(azureChain, err)
	}
	return namedCredential{chain}, nil
}

// namedCredential says that the credentials failed, in words that hold none of their secrets.
type namedCredential struct{ azcore.TokenCredential }

func (n namedCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := n.TokenCredential.GetToken(ctx, options)
	if err != nil {
		return token, noCredentials(azureChain, err)
	}
	return token, nil
}
