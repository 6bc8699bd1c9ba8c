package cli

import (
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/inputs"
)

// flagNames are the flags behind the inputs that the library's messages ask for.
var flagNames = map[string]string{
	inputs.Source:           "--source",
	inputs.Baseline:         "--baseline",
	inputs.AuditLog:         "--audit-log",
	inputs.WholeCluster:     "--whole-cluster",
	inputs.Secrets:          "--include-secrets",
	inputs.HelmReleases:     "--helm-releases",
	inputs.Kubeconfig:       "--kubeconfig; or read a dump with -f, or try --demo",
	inputs.Namespaces:       "-n",
	inputs.Timeout:          "--timeout",
	inputs.PageSize:         "--page-size",
	inputs.MaxAge:           "--max-age",
	inputs.Retire:           "--retire, or retired in the configuration",
	inputs.InfoSeverity:     "--severity info",
	inputs.CSVReport:        "-o csv",
	inputs.JSONReport:       "-o json",
	inputs.NamedSource:      "--source NAMESPACE/NAME=DIR",
	inputs.RemoteBase:       "--remote URL=PATH",
	inputs.Variable:         "--var NAME=VALUE",
	inputs.SourceController: "--source-controller",
	inputs.Spoke:            "--context",
	inputs.LiveValues:       "--context, or -f DUMP",
}

// withFlags adds the flag after each input that a text asks for.
var withFlags = func() *strings.Replacer {
	pairs := []string{inputs.Category, "--category"}
	for phrase, flag := range flagNames {
		// The longer text goes first, so that a sentence which has its flag gets no second one.
		pairs = append(pairs, phrase+" ("+flag+")", phrase+" ("+flag+")", phrase, phrase+" ("+flag+")")
	}
	return strings.NewReplacer(pairs...)
}()
