// Command fluxaudit audits who owns the fields of everything that Flux applies.
package main

import (
	"context"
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
	cli.BoundMemory()
	// A closed pipe must come back as an error, so that temporary files are removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(cli.Run(ctx, cli.Env{Args: os.Args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Now: time.Now}))
}
