package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
)

// checkOutputFile refuses a file that cannot or must not be written.
func (in *input) checkOutputFile(path string) error {
	if err := store.CheckLocation(path); err != nil || store.IsBucket(path) {
		return cmp.Or(err, usageError("-o writes local files; to keep reports in a bucket, use `run --archive`"))
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	return in.refuseOverwrite(path)
}

// refuseOverwrite protects what the command reads, and every kubeconfig, from being replaced by its output.
func (in *input) refuseOverwrite(path string) error {
	existing, err := os.Stat(path)
	if err != nil || !existing.Mode().IsRegular() {
		return nil //nolint:nilerr // What is not there cannot be lost.
	}
	isIt := func(other string) bool {
		info, err := os.Stat(other)
		return err == nil && os.SameFile(info, existing)
	}
	refused := slices.ContainsFunc(slices.Concat(
		[]string{in.kubeconfig, in.configPath, in.definitionFile, clientcmd.RecommendedHomeFile}, filepath.SplitList(in.Getenv("KUBECONFIG")),
	), isIt)
	for _, argument := range slices.Concat(in.from, in.baselines, in.evidence.auditLogs) {
		_, location := splitName(argument)
		matches, _ := filepath.Glob(location) // A bad pattern names no file.
		refused = refused || isIt(location) || slices.ContainsFunc(matches, isIt) ||
			isInside(path, location) && (isSnapshotOrDump(path) || !isOwnOutput(path))
	}
	if refused {
		return usageError("%s would overwrite a file that is being read, or a kubeconfig", path)
	}
	var inCheckout error
	for _, checkout := range in.evidence.options.Checkouts {
		inCheckout = cmp.Or(inCheckout, refuseOverwriteIn(checkout.Dir, path))
	}
	return inCheckout
}

// refuseOverwriteIn lets an output replace only an earlier output in a checkout.
func refuseOverwriteIn(checkout, path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && isInside(path, checkout) && !isOwnOutput(path) {
		return usageError("%s would overwrite a file that is being read, or a kubeconfig", path)
	}
	return nil
}

func isInside(path, folder string) bool {
	outer, err := os.Stat(folder)
	resolved, _ := filepath.EvalSymlinks(path) // It exists.
	for at, _ := filepath.Abs(resolved); err == nil && at != filepath.Dir(at); at = filepath.Dir(at) {
		if info, err := os.Stat(filepath.Dir(at)); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

// ownOutput matches how fluxaudit's files begin, so that a report can replace the last one in a checkout.
var ownOutput = regexp.MustCompile(`^(\x{feff}id,severity,|\{\s*"schemaVersion"|` +
	`(?s:<!doctype html>.*base-uri &#39;none&#39;; form-action)|(#|h1\.) (Flux field|Preview|HELP fluxaudit_)|` +
	`\d+ of \d+ (clusters? read|appliers? built)|PK\x03\x04|$)`)

func isOwnOutput(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()                                                 // Nothing was written.
	start, _ := bufio.NewReader(file).Peek(256)                                         // A short file gives less.
	return ownOutput.Match(start) || bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")) // A snapshot is a zstd stream.
}
