// Command fluxaudit audits who owns the fields of everything that Flux applies.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // The image has no zone files.

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"

	"github.com/fluxaudit/fluxaudit/cmd/internal/cli"
)

func main() {
	klog.SetLogger(logr.Discard()) // What client-go would log is in the report's gaps.
	// kustomize prints its warnings itself, and some quote a manifest. A crash is still shown.
	stderr := os.Stderr
	os.Stderr, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0) // Writing to no file fails quietly too.
	log.SetOutput(io.Discard)
	cli.BoundMemory()
	// A closed pipe must come back as an error, so that temporary files are removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(cli.Run(ctx, cli.Env{Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: stderr, Getenv: os.Getenv, Now: time.Now}))
}
