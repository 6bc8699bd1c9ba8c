package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"time"
)

// Bucket is a bucket on a real server, which listens on loopback.
type Bucket struct {
	// URL is what --archive takes, and Endpoint is the server's address.
	URL, Endpoint string
	// VariablesAt returns the variables that lead a client to an endpoint, which may be a proxy, with static keys.
	VariablesAt func(endpoint string) map[string]string
	process     *exec.Cmd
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

// start runs the server, and returns once the bucket is made.
func (b *Bucket) start(dir string, makeBucket func() error) (err error) {
	b.process.Dir = dir
	if err := b.process.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		if err = makeBucket(); err == nil {
			return nil
		}
	}
	b.Stop()
	return fmt.Errorf("%s did not start: %w", b.process.Path, err)
}

// Stop ends the server.
func (b *Bucket) Stop() {
	_ = b.process.Process.Kill()
	_ = b.process.Wait() // It reports the kill.
}

// FreePorts returns loopback ports on which nothing listens.
func FreePorts(count int) (ports []string, err error) {
	for range count {
		listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
		if listenErr != nil {
			return nil, listenErr
		}
		defer func() { err = errors.Join(err, listener.Close()) }()
		_, port, _ := net.SplitHostPort(listener.Addr().String())
		ports = append(ports, port)
	}
	return ports, nil
}
