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
	artifacts                       bool
	options                         collect.SourceOptions
	values                          collect.ValueOptions
	logs                            collect.AuditLogOptions
}

func (e *evidenceFlags) register(flags *pflag.FlagSet) {
	flags.StringArrayVar(&e.sources, "source", nil,
		"build Kustomizations from the checkout `[[CONTEXT/]NAMESPACE/NAME=]DIR` of that source, or of every one (repeatable)")
	flags.StringArrayVar(&e.variables, "var", nil,
		"the `NAME[=VALUE]` of a variable that no ConfigMap in the source holds; with no value it is $NAME (repeatable)")
	flags.StringArrayVar(&e.remotes, "remote", nil, "use a local file or folder for the remote bases under a URL, as `URL=PATH` (repeatable)")
	flags.BoolVar(&e.artifacts, "source-artifacts", false, "build Kustomizations from their sources' own artifacts")
	flags.StringArrayVar(&e.controllers, "source-controller", nil, "the `[CONTEXT=]URL` of source-controller, for --source-artifacts (repeatable)")
	flags.BoolVar(&e.values.HelmReleases, "helm-releases", false, "read each HelmRelease's stored release; it needs the right to list Secrets")
	flags.BoolVar(&e.values.ShowValues, "show-values", false, "show the declared and live value of each changed field that cannot be secret")
	flags.StringArrayVar(&e.auditLogs, "audit-log", nil, "find the users behind writes in the audit events at `[CONTEXT=]PATH` (repeatable)")
}

func (e *evidenceFlags) hasSources() bool { return len(e.sources) > 0 || e.artifacts }

func (e *evidenceFlags) parse(a *app) error {
	e.values.ForSources, e.options.ShowValues = e.hasSources(), e.values.ShowValues
	if e.artifacts != (len(e.controllers) > 0) {
		return usageError("--source-artifacts and --source-controller go together, as in --source-controller " +
			"http://source-controller.flux-system.svc")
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
	if in.evidence.hasSources() {
		if err := collect.AddSources(ctx, snap, in.evidence.options); err != nil {
			return err
		}
	}
	return in.addAuditLogs(ctx, snap)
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
