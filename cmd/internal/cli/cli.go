// Package cli is fluxaudit's commands: their flags, their wiring and their exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/internal/redact"
	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/report"
)

// Env is everything that a run takes from its process.
type Env struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	Now            func() time.Time
}

// The exit codes.
const (
	exitFailure     = 1
	exitUsage       = 2
	exitFindings    = 3
	exitIncomplete  = 4
	exitInterrupted = 130
)

// exitError is an error that knows its exit code.
type exitError struct {
	code int
	error
}

func usageError(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// app is one run of the program.
type app struct {
	Env
	// started is set once cobra has accepted the command line.
	started bool
	// stderr may be written from any goroutine.
	stderr io.Writer
	// log is set by the commands whose messages are logs.
	log *slog.Logger
}

// Run runs a command line, and returns its exit code.
func Run(ctx context.Context, env Env) int {
	a := &app{Env: env, stderr: &lockedWriter{Writer: env.Stderr}}
	root := a.rootCommand()
	root.SetArgs(env.Args[1:])
	// kubectl asks a program of this name for a plugin's completions.
	if strings.HasPrefix(filepath.Base(env.Args[0]), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, env.Args[1:]...))
	}
	root.SetOut(env.Stdout)
	root.SetErr(env.Stderr)
	command, err := root.ExecuteContextC(ctx)
	code := exitFailure
	if known, ok := errors.AsType[exitError](err); ok {
		code = known.code
	} else if !a.started || errors.Is(err, store.ErrBadLocation) || errors.Is(err, report.ErrAliasInUse) {
		code = exitUsage
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		a.say(slog.LevelWarn, "interrupted")
		return exitInterrupted
	case errors.Is(err, syscall.EPIPE):
		// The reader has what it wanted.
	case code == exitUsage:
		fmt.Fprintf(a.stderr, "fluxaudit: %s\nSee '%s --help'.\n", safetext.Visible(redact.URLs(err.Error())), command.CommandPath())
	case code == exitFailure:
		a.say(slog.LevelError, err.Error())
	default:
		a.say(slog.LevelWarn, err.Error())
	}
	return code
}

func (a *app) say(level slog.Level, message string) {
	message = withFlags.Replace(redact.URLs(message))
	if a.log != nil {
		a.log.Log(context.Background(), level, message)
		return
	}
	for line := range strings.SplitSeq(message, "\n") {
		fmt.Fprintln(a.stderr, "fluxaudit: "+safetext.Visible(line))
	}
}

type lockedWriter struct {
	sync.Mutex
	io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.Lock()
	defer w.Unlock()
	return w.Writer.Write(p)
}

// displayName is what the user typed, which for a plugin is two words.
func (a *app) displayName() string {
	switch strings.TrimSuffix(filepath.Base(a.Args[0]), ".exe") {
	case "kubectl-fluxaudit":
		return "kubectl fluxaudit"
	case "flux-audit":
		return "flux audit"
	}
	return "fluxaudit"
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "fluxaudit",
		Short: "Audit who owns the fields of everything that Flux applies",
		Long: `fluxaudit tells who owns each field of what Flux applies, whether a manual change will survive,
which opt-outs work, and which writes name no one. It only reads.

Exit codes: 0 done; 1 nothing could be read or written; 2 wrong usage; 3 --fail-on was met;
4 the report was written, but a cluster or kind could not be read.`,
		Example: `  fluxaudit report --demo
  fluxaudit report --all-contexts -o audit.xlsx -o audit.md -o audit.csv
  fluxaudit explain ks/apps -n flux-system`,
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: a.displayName()},
		Version:     version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	root.AddCommand(a.reportCommand(), a.explainCommand(), a.adoptCommand(), a.previewCommand(), a.snapshotCommand(), a.runCommand(),
		a.registerCommand(), a.verifyCommand(), a.rbacCommand(), a.rulesCommand(),
		a.versionCommand())
	for _, command := range append(root.Commands(), root) {
		command.Example = strings.ReplaceAll(command.Example, "fluxaudit ", a.displayName()+" ")
		command.Flags().SortFlags = false
	}
	return root
}
