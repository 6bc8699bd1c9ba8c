package testbed

import "context"

// Bucket is a bucket on a real server, which listens on loopback.
type Bucket struct {
	// URL is what --archive takes, and Endpoint is the server's address.
	URL, Endpoint string
	// VariablesAt returns the variables that lead a client to an endpoint, which may be a proxy, with static keys.
	VariablesAt func(endpoint string) map[string]string
	server
}

// Clouds are the schemes that StartBucket takes.
var Clouds = []string{"s3", "gs", "azblob"}

// StartBucket starts the server for one of the Clouds, which may keep its data in dir.
func StartBucket(ctx context.Context, cloud, dir string) (*Bucket, error) {
	switch cloud {
	case "gs":
		return startGCS(ctx, dir)
	case "azblob":
		return startAzure(ctx, dir)
	}
	server, err := StartS3(ctx, dir)
	if err != nil {
		return nil, err
	}
	return server.Bucket, nil
}

// Variables lead a client straight to the server.
func (b *Bucket) Variables() map[string]string { return b.VariablesAt(b.Endpoint) }
