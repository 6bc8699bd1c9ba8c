package testbed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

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
	*Bucket
	// Client shares no code with the one that fluxaudit uses.
	Client *minio.Client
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
	client, err := minio.New("127.0.0.1:"+ports[0],
		&minio.Options{Creds: credentials.NewStaticV4(S3Key, S3Secret, ""), Region: "us-east-1", MaxRetries: 1})
	if err != nil {
		return nil, err
	}
	b := &Bucket{
		URL: "s3://" + S3Bucket, Endpoint: "http://127.0.0.1:" + ports[0], VariablesAt: s3Variables,
		server: server{exec.Command(weed, args...)},
	}
	err = b.start(dir, func() error {
		_ = client.MakeBucket(ctx, S3Bucket, minio.MakeBucketOptions{}) // Only a write shows that every part is up.
		_, err := client.PutObject(ctx, S3Bucket, "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{})
		return err
	})
	if err != nil {
		return nil, err
	}
	return &S3{b, client}, nil
}

func s3Variables(endpoint string) map[string]string {
	return map[string]string{"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": S3Key, "AWS_SECRET_ACCESS_KEY": S3Secret, "AWS_REGION": "us-east-1"}
}
