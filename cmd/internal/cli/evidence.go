package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// evidenceFlags name what is read beside the objects: sources and audit logs.
type evidenceFlags struct {
	sources, controllers, auditLogs []string
	variables, remotes              []string
	artifacts, releases             bool
	flags                           *pflag.FlagSet
	options                         collect.SourceOptions
	values                          collect.ValueOptions
	logs                            collect.AuditLogOptions
}

func (e *evidenceFlags) register(flags *pflag.FlagSet) {
	e.flags = flags
	flags.StringArrayVar(&e.sources, "source", nil,
		"build Kustomizations from the checkout `[[CONTEXT/]NAMESPACE/NAME=]DIR` of that source, or of every one (repeatable)")
	flags.StringArrayVar(&e.variables, "var", nil,
		"the `NAME[=VALUE]` of a variable that no ConfigMap in the source holds; with no value it is $NAME (repeatable)")
	flags.StringArrayVar(&e.remotes, "remote", nil, "use a local file or folder for the remote bases under a URL, as `URL=PATH` (repeatable)")
	flags.BoolVar(&e.artifacts, "source-artifacts", true,
		"fetch sources and charts from each cluster's source-controller; if given, one that cannot be had is a gap")
	flags.StringArrayVar(&e.controllers, "source-controller", nil,
		"fetch artifacts from this `[CONTEXT=]URL`, and not through the cluster (repeatable)")
	flags.BoolVar(&e.releases, "helm-releases", true,
		"read Helm's stored releases where Secrets may be listed; if given, one that cannot be read is a gap")
	flags.BoolVar(&e.values.ShowValues, "show-values", false, "show the declared and live value of each changed field that cannot be secret")
	flags.StringArrayVar(&e.auditLogs, "audit-log", nil,
		"find the users behind writes in the audit events at `[CONTEXT=]PATH`, which may be an s3://, gs:// or azblob:// URL (repeatable)")
}

// hasSources reports whether a flag says where sources are.
func (e *evidenceFlags) hasSources() bool {
	return len(e.sources)+len(e.controllers) > 0 || e.options.RequireArtifacts
}

// applyTo says what to try for in each cluster.
func (e *evidenceFlags) applyTo(options *collect.ClusterOptions) {
	options.Values, options.Artifacts, options.TryHelmReleases = e.values, e.artifacts, e.releases
}

func (e *evidenceFlags) parse(a *app) error {
	e.values.HelmReleases = e.releases && e.flags.Changed("helm-releases")
	e.options.RequireArtifacts = e.artifacts && (e.flags.Changed("source-artifacts") || len(e.controllers) > 0)
	e.values.SkipResourceSets = !e.artifacts && !e.releases && !e.hasSources()
	e.values.ForSources, e.options.ShowValues = e.hasSources(), e.values.ShowValues
	switch {
	case !e.artifacts && len(e.controllers) > 0:
		return usageError("--source-controller does not go with --source-artifacts=false")
	case e.options.RequireArtifacts && len(e.controllers) == 0 && (e.flags.Changed("from") || e.flags.Changed("demo")):
		return usageError("-f reads no cluster, so --source-artifacts needs --source-controller URL")
	}
	for _, argument := range e.controllers {
		context, address := splitName(argument)
		parsed, err := httpURL(address)
		if err != nil {
			return usageError("--source-controller: %v", err)
		}
		e.options.Controllers = append(e.options.Controllers, collect.SourceController{Context: context, Address: parsed})
	}
	if err := e.parseVariables(a); err != nil {
		return err
	}
	for _, argument := range e.remotes {
		at := strings.LastIndexByte(argument, '=') // A URL may have one of its own.
		if at <= 0 {
			return usageError("--remote takes URL=PATH")
		}
		if _, err := os.Stat(argument[at+1:]); err != nil {
			return fmt.Errorf("--remote: %w", err)
		}
		e.options.Remotes = append(e.options.Remotes, collect.Remote{URL: argument[:at], Path: argument[at+1:]})
	}
	for _, argument := range e.sources {
		checkout, err := parseCheckout("--source", argument)
		if err != nil {
			return err
		}
		e.options.Checkouts = append(e.options.Checkouts, checkout)
	}
	return nil
}

func (e *evidenceFlags) parseVariables(a *app) error {
	e.options.Variables = map[string]string{}
	for _, argument := range e.variables {
		name, value, valued := strings.Cut(argument, "=")
		switch {
		case valued:
			e.options.Variables[name] = value
		case !variableName.MatchString(name):
			return usageError("--var takes NAME=VALUE, or the NAME of an environment variable")
		case a.Getenv(name) != "":
			e.options.Variables[name] = a.Getenv(name)
		default:
			a.say(slog.LevelWarn, "--var: $"+name+" is not set, so that variable gets no value")
		}
	}
	return nil
}

// variableName is what Flux takes for one.
var variableName = regexp.MustCompile(`^[_[:alpha:]]\w*$`)

func httpURL(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("it must be an http or https URL")
	}
	return parsed, nil
}

func parseCheckout(flag, argument string) (collect.Checkout, error) {
	name, dir := splitName(argument)
	checkout := collect.Checkout{Dir: dir}
	// A context's name may hold slashes, so the parts are counted from the end.
	if parts := strings.Split(name, "/"); len(parts) >= 2 {
		checkout.Context = strings.Join(parts[:len(parts)-2], "/")
		checkout.Namespace = parts[len(parts)-2]
		checkout.Name = parts[len(parts)-1]
	}
	if name != "" && (checkout.Namespace == "" || checkout.Name == "") {
		return checkout, usageError("%s %s: name the source as NAMESPACE/NAME or CONTEXT/NAMESPACE/NAME", flag, argument)
	}
	if info, err := os.Stat(dir); err != nil {
		return checkout, fmt.Errorf("%s: %w", flag, err)
	} else if !info.IsDir() {
		return checkout, fmt.Errorf("%s: %s is not a folder", flag, dir)
	}
	return checkout, nil
}

// addEvidence builds the sources, and matches the audit logs.
func (in *input) addEvidence(ctx context.Context, snap *snapshot.Snapshot) error {
	if in.evidence.hasSources() || in.evidence.artifacts && !in.readsFiles() {
		if err := in.addSources(ctx, snap); err != nil {
			return err
		}
	}
	return in.addAuditLogs(ctx, snap)
}

func (in *input) addSources(ctx context.Context, snap *snapshot.Snapshot) error {
	options := in.evidence.options
	if isTerminal(in.Stderr) {
		options.Progress = func(built, total int) { fmt.Fprintf(in.stderr, "%sbuilt %d of %d appliers", eraseLine, built, total) }
		defer fmt.Fprint(in.stderr, eraseLine)
	}
	return collect.AddSources(ctx, snap, options)
}

func (in *input) addAuditLogs(ctx context.Context, snap *snapshot.Snapshot) error {
	var logs []collect.File
	for _, argument := range in.evidence.auditLogs {
		files, err := in.expand(ctx, []string{argument}, func(string) bool { return true }, true)
		if err != nil { // A folder that is empty or cannot be listed is a log that cannot be read.
			name, location := splitName(argument)
			files = []collect.File{{Path: location, Context: name, Open: func() (io.ReadCloser, error) { return nil, err }}}
		}
		logs = append(logs, files...)
	}
	options := in.evidence.logs
	options.PassOver = in.files.PassOver
	return options.Add(ctx, snap, logs)
}
