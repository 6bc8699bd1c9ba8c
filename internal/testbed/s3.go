package testbed

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The S3 server's one account and bucket.
const (
	S3Key    = "test-key"
	S3Secret = "test-secret-never-logged"
	S3Bucket = "audit"
)

// S3 is a real SeaweedFS server.
type S3 struct {
	Endpoint string
	Client   *minio.Client
	process  *exec.Cmd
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

// StartS3 starts a server that keeps its data in dir.
func StartS3(ctx context.Context, dir string) (*S3, error) {
	weed, weedErr := findProgram("weed")
	ports, portsErr := FreePorts(8)
	accounts := filepath.Join(dir, "accounts.json")
	account := fmt.Sprintf(`{"identities":[{"name":"test","credentials":[{"accessKey":%q,"secretKey":%q}],`+
		`"actions":["Admin","Read","Write","List"]}]}`, S3Key, S3Secret)
	if err := errors.Join(weedErr, portsErr, os.WriteFile(accounts, []byte(account), 0o600)); err != nil {
		return nil, err
	}
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64",
		"-volume.max=32", "-volume.minFreeSpace=1MiB", "-s3", "-s3.config=" + accounts, "-s3.port.iceberg=0", "-filer.localSocket=filer.sock",
		"-s3.localSocket=s3.sock",
	}
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+service+".port="+ports[2*i], "-"+service+".port.grpc="+ports[2*i+1])
	}
	s := &S3{Endpoint: "http://127.0.0.1:" + ports[0], process: exec.Command(weed, args...)}
	s.process.Dir = dir
	var err error
	s.Client, err = minio.New("127.0.0.1:"+ports[0],
		&minio.Options{Creds: credentials.NewStaticV4(S3Key, S3Secret, ""), Region: "us-east-1", MaxRetries: 1})
	if err != nil {
		return nil, err
	}
	if err := s.process.Start(); err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		_ = s.Client.MakeBucket(ctx, S3Bucket, minio.MakeBucketOptions{}) // Only a write shows that every part is up.
		if _, err = s.Client.PutObject(ctx, S3Bucket, "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{}); err == nil {
			return s, nil
		}
	}
	s.Stop()
	return nil, fmt.Errorf("the S3 server did not start: %w", err)
}

// Stop ends the server.
func (s *S3) Stop() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait() // It reports the kill.
}
