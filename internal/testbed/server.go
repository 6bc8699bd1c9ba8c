package testbed

import (
	"errors"
	"fmt"
	"net"
	"os/exec"
	"time"
)

// server is a program that listens on loopback.
type server struct{ process *exec.Cmd }

// start runs the server, and returns once it is ready.
func (s server) start(dir string, ready func() error) (err error) {
	s.process.Dir = dir
	if err := s.process.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(250 * time.Millisecond) {
		if err = ready(); err == nil {
			return nil
		}
	}
	s.Stop()
	return fmt.Errorf("%s did not start: %w", s.process.Path, err)
}

// Stop ends the server.
func (s server) Stop() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait() // It reports the kill.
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
