// Package inputs names the inputs and options that messages ask for. The library knows no flag; the command line adds its own.
package inputs

import "strings"

// Input is something that a message asks for. Its value is its name in plain words.
type Input string

// Named returns the words for the input, with what a program calls it. reword is the program's Options.Reword, and may be nil.
func (i Input) Named(reword *strings.Replacer) string {
	if reword == nil {
		return string(i)
	}
	return reword.Replace(string(i))
}

// AddRule comes before the right that a denied request needs.
const AddRule = "add the RBAC rule "

// SecretsRule is the right that reading Helm's releases needs.
const SecretsRule = AddRule + `{apiGroups: [""], resources: ["secrets"], verbs: [list]}`

// Each is a phrase that stands whole in a sentence, so that a program can add how it takes that input.
const (
	Source           = "a checkout of the source"
	Baseline         = "a baseline from before the change"
	AuditLog         = "the cluster's audit log"
	WholeCluster     = "a dump that is stated to be whole"
	Secrets          = "the option to read Secrets"
	HelmReleases     = "Helm's stored release"
	Kubeconfig       = "the path of a kubeconfig"
	Namespaces       = "the namespaces to read"
	Timeout          = "the deadline for a cluster"
	PageSize         = "the page size"
	MaxAge           = "the oldest age allowed"
	Retire           = "retire it"
	InfoSeverity     = "the severity info"
	Category         = "the filter for the category"
	CSVReport        = "the CSV report"
	JSONReport       = "the JSON report"
	NamedSource      = "the folder of that source"
	RemoteBase       = "a local copy of it"
	Variable         = "the value of each variable"
	SourceController = "the address of source-controller"
	Spoke            = "the context that it applies to"
	LiveValues       = "the cluster or a dump of it"
)
