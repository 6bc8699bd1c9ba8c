package testbed

import (
	"context"
	"errors"
	"net/http"
	"os/exec"
	"strings"
)

// startGCS starts fake-gcs-server, which takes no credentials.
func startGCS(ctx context.Context, dir string) (*Bucket, error) {
	program, programErr := findProgram("fake-gcs-server")
	ports, portsErr := FreePorts(1)
	if err := errors.Join(programErr, portsErr); err != nil {
		return nil, err
	}
	b := &Bucket{
		URL: "gs://audit", Endpoint: "http://127.0.0.1:" + ports[0],
		VariablesAt: func(endpoint string) map[string]string { return map[string]string{"STORAGE_EMULATOR_HOST": endpoint} },
		server:      server{exec.Command(program, "-scheme=http", "-host=127.0.0.1", "-port="+ports[0], "-backend=memory", "-log-level=error")},
	}
	return b, b.start(dir, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.Endpoint+"/storage/v1/b", strings.NewReader(`{"name":"audit"}`))
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusOK {
			err = errors.New(response.Status)
		}
		return errors.Join(err, response.Body.Close())
	})
}
