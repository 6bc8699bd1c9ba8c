package testbed

import (
	"context"
	"encoding/base64"
	"errors"
	"os"
	"os/exec"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// AzureKey is the key of Azurite's one account.
var AzureKey = base64.StdEncoding.EncodeToString([]byte("test-key-never-logged"))

// startAzure starts Azurite.
func startAzure(ctx context.Context, dir string) (*Bucket, error) {
	program, programErr := findProgram("azurite-blob")
	ports, portsErr := FreePorts(1)
	if err := errors.Join(programErr, portsErr); err != nil {
		return nil, err
	}
	const variable = "AZURE_STORAGE_CONNECTION_STRING"
	b := &Bucket{
		URL: "azblob://audit", Endpoint: "http://127.0.0.1:" + ports[0],
		VariablesAt: func(endpoint string) map[string]string {
			return map[string]string{variable: "AccountName=test;AccountKey=" + AzureKey + ";BlobEndpoint=" + endpoint + "/test"}
		},
		server: server{exec.Command(program, "--blobHost=127.0.0.1", "--blobPort="+ports[0], "--inMemoryPersistence", "--silent",
			"--skipApiVersionCheck", "--disableTelemetry")},
	}
	b.process.Env = append(os.Environ(), "AZURITE_ACCOUNTS=test:"+AzureKey)
	client, err := container.NewClientFromConnectionString(b.Variables()[variable], "audit",
		&container.ClientOptions{ClientOptions: azcore.ClientOptions{Retry: policy.RetryOptions{MaxRetries: -1}}})
	if err != nil {
		return nil, err
	}
	return b, b.start(dir, func() error {
		_, err := client.Create(ctx, nil)
		return err
	})
}
