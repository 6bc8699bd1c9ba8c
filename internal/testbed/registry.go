package testbed

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/crypto/bcrypt"
)

// The registry's one account.
const RegistryUser, RegistryPassword = "test", "test-password-never-logged"

// StartRegistry starts a real OCI registry that keeps its data in dir, and wants a login. It speaks plain HTTP.
func StartRegistry(dir string) (host string, stop func(), err error) {
	program, programErr := findProgram("docker-registry")
	ports, portsErr := FreePorts(1)
	hash, hashErr := bcrypt.GenerateFromPassword([]byte(RegistryPassword), bcrypt.MinCost)
	if err := errors.Join(programErr, portsErr, hashErr); err != nil {
		return "", nil, err
	}
	host = "127.0.0.1:" + ports[0]
	config := fmt.Sprintf(`{version: 0.1, http: {addr: %q}, storage: {filesystem: {rootdirectory: %q}},
auth: {htpasswd: {realm: test, path: logins}}}`, host, dir)
	err = errors.Join(os.WriteFile(filepath.Join(dir, "logins"), fmt.Appendf(nil, "%s:%s\n", RegistryUser, hash), 0o600),
		os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	if err != nil {
		return "", nil, err
	}
	registry := server{exec.Command(program, "serve", "config.yaml")}
	registry.process.Env = append(os.Environ(), "OTEL_TRACES_EXPORTER=none")
	return host, registry.Stop, registry.start(dir, func() error {
		connection, err := net.Dial("tcp", host)
		if err != nil {
			return err
		}
		return connection.Close()
	})
}
