package cli

import (
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fluxaudit/fluxaudit/cmd/internal/demo"
	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/internal/inputs"
	"github.com/fluxaudit/fluxaudit/internal/kubeconfig"
)

// input is the flags that say what to read.
type input struct {
	*app
	kubeconfig, clusterName string
	contexts                []string
	allContexts             bool
	allNamespaces           bool
	shard                   shardChoice
	cluster                 collect.ClusterOptions

	from       []string
	demo       bool
	files      collect.FileOptions
	maxAge     time.Duration
	s3Endpoint string

	evidence evidenceFlags
	// The other files that a command may read.
	baselines                  []string
	configPath, definitionFile string
}

func (a *app) inputFlags(command *cobra.Command) *input {
	in, flags := &input{app: a}, command.Flags()
	flags.StringVar(&in.kubeconfig, "kubeconfig", "", "the kubeconfig file (default: as kubectl finds it)")
	flags.StringArrayVar(&in.contexts, "context", nil, "a context to read, or a glob of them (repeatable; default: the current one)")
	flags.BoolVar(&in.allContexts, "all-contexts", false, "read every context of the kubeconfig")
	flags.StringVar(&in.clusterName, "cluster-name", "in-cluster", "in a pod with no kubeconfig, the name of its own cluster")
	flags.StringSliceVarP(&in.cluster.Namespaces, "namespace", "n", nil, "only this namespace (repeatable; default: all)")
	flags.BoolVarP(&in.allNamespaces, "all-namespaces", "A", false, "all namespaces, which is the default")
	flags.StringArrayVarP(&in.from, "from", "f", nil,
		"read `[NAME=]PATH` instead of a cluster: a snapshot, a kubectl dump, a folder, a bucket's URL, or - (repeatable)")
	flags.BoolVar(&in.demo, "demo", false, "read the embedded recording of three clusters")
	flags.BoolVar(&in.files.WholeCluster, "whole-cluster", false, "the dumps hold every Flux object, so an applier that is missing is gone")
	ageFlag(command, &in.maxAge, "max-age", "with -f, count a cluster whose snapshot is older than this as not read")
	in.evidence.register(flags)
	flags.BoolVar(&in.cluster.IncludeSecrets, "include-secrets", false, "read the metadata of Secrets too")
	flags.IntVar(&in.cluster.Parallel, "parallel", inputs.DefaultParallel, "how many contexts to read at once")
	flags.DurationVar(&in.cluster.Timeout, "timeout", inputs.DefaultTimeout, "the deadline for each context")
	flags.Float64Var(&in.cluster.QPS, "qps", inputs.DefaultQPS, "the most requests a second to each cluster")
	flags.IntVar(&in.cluster.PageSize, "page-size", inputs.DefaultPageSize, "how many objects to ask for at once")
	in.s3Flag(command)
	cobra.CheckErr(command.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		clusters, err := kubeconfig.Load(in.kubeconfig, in.clusterName)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return clusters.Contexts(), cobra.ShellCompDirectiveNoFileComp
	}))
	return in
}

func (in *input) s3Flag(command *cobra.Command) {
	command.Flags().StringVar(&in.s3Endpoint, "s3-endpoint", "",
		"the `URL` of the S3 service (default: $AWS_ENDPOINT_URL_S3, $AWS_ENDPOINT_URL, or AWS)")
}

func (in *input) shardFlag(command *cobra.Command) {
	command.Flags().Var(&parsedFlag{typeName: "INDEX/COUNT", parse: in.shard.parse}, "shard", "read only one share of the contexts, such as 0/4")
}

func (in *input) readsFiles() bool { return in.demo || len(in.from) > 0 }

// check refuses what cannot work, before anything is read.
func (in *input) check() error {
	for _, namespace := range in.cluster.Namespaces {
		if len(validation.IsDNS1123Label(namespace)) > 0 {
			return usageError("%q is not a namespace's name", namespace)
		}
	}
	for _, argument := range slices.Concat(in.from, in.baselines, in.evidence.auditLogs, in.evidence.sources,
		[]string{in.configPath, in.kubeconfig}) {
		_, location := splitName(argument)
		if err := store.CheckLocation(location); err != nil {
			return err
		}
	}
	switch {
	case in.demo && len(in.from) > 0:
		return usageError("--demo and -f cannot be combined")
	case in.readsFiles() && (in.kubeconfig != "" || in.allContexts || in.shard.count > 0):
		return usageError("-f and --demo read no cluster, so --kubeconfig, --all-contexts and --shard do not go with them")
	case in.allContexts && len(in.contexts) > 0:
		return usageError("--all-contexts and --context cannot be combined")
	case in.allNamespaces && len(in.cluster.Namespaces) > 0:
		return usageError("-A and -n cannot be combined")
	case in.cluster.Parallel < 1 || in.cluster.Timeout <= 0 || !(in.cluster.QPS > 0) || in.cluster.PageSize < 1:
		return usageError("--parallel, --timeout, --qps and --page-size must be above zero")
	}
	return in.evidence.parse(in.app)
}

func (in *input) notice() string {
	if in.demo {
		return demo.Notice
	}
	return ""
}
