package cli

import (
	"cmp"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/fluxaudit/fluxaudit/internal/redact"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

// choosingFlags pick objects or outputs. The explain command that a report prints makes its own choice of those, and repeats every other flag.
var choosingFlags = []string{"output", "namespace", "all-namespaces", "exclude-namespace", "selector", "context", "all-contexts"}

// explainLine returns the command that explains a report's example, from the inputs that the flags gave.
// whole is the coverage of all that was read. With an input that cannot be read twice there is no such command.
func (s *selection) explainLine(flags *pflag.FlagSet, r *report.Report, whole []report.Coverage) string {
	if r.Example == nil || slices.ContainsFunc(slices.Concat(s.from, s.baselines, s.evidence.auditLogs, []string{s.configPath}), isStream) {
		return ""
	}
	example := r.Example
	args := append(strings.Fields(s.displayName()), "explain", strings.ToLower(example.Object.Kind)+"/"+example.Object.Name)
	if example.Object.Namespace != "" {
		args = append(args, "-n", example.Object.Namespace)
	}
	contexts := s.contextsFor(example.Context, whole)
	for _, name := range contexts {
		args = append(args, "--context", name)
	}
	taken := s.explainCommand().Flags()
	flags.Visit(func(flag *pflag.Flag) {
		if taken.Lookup(flag.Name) != nil && !slices.Contains(choosingFlags, flag.Name) {
			args = append(args, s.repeated(flag, contexts)...)
		}
	})
	return words.Command(args...)
}

func isStream(argument string) bool {
	_, location := splitName(argument)
	info, err := os.Stat(location)
	return location == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

// contextsFor names the contexts to choose, so that a cluster's verdicts are as in the report. That cluster is first.
func (s *selection) contextsFor(label string, whole []report.Coverage) []string {
	own := whole[slices.IndexFunc(whole, func(c report.Coverage) bool { return c.Context == label })]
	names := []string{cmp.Or(own.Name, own.Context)}
	if s.readsFiles() { // The files' other contexts are still consulted.
		if len(whole) == 1 && len(s.contexts) == 0 {
			return nil
		}
		return names
	}
	for _, c := range whole {
		// Which baseline is whose depends on all the contexts that were read.
		if c.Context != label && (slices.Contains(own.Hubs, c.Context) || slices.Contains(c.Hubs, label) || len(s.baselines) > 0) {
			names = append(names, cmp.Or(c.Name, c.Context))
		}
	}
	return names
}

// repeated returns a flag as arguments, without what may be secret.
func (s *selection) repeated(flag *pflag.Flag, contexts []string) (args []string) {
	name, values := "--"+flag.Name, []string{flag.Value.String()}
	if flag.Shorthand != "" {
		name = "-" + flag.Shorthand
	}
	if flag.Value.Type() == "bool" {
		return []string{strings.TrimSuffix(name+"="+values[0], "=true")}
	}
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		values = list.GetSlice()
	}
	for _, value := range values {
		if context, _ := splitName(value); flag.Name == "audit-log" && !s.readsFiles() && context != "" && !slices.Contains(contexts, context) {
			continue // A log is refused if its context is not read.
		}
		args = append(args, name, withoutSecret(flag.Name, value))
	}
	return args
}

// harmlessInRemote matches the user and the query that many Git addresses have.
var harmlessInRemote = regexp.MustCompile(`(^|://)git@|\?(ref|version)=[^&@#]*$`)

func withoutSecret(flag, value string) string {
	switch flag {
	case "var":
		name, _, _ := strings.Cut(value, "=")
		return name // Its value then comes from the environment.
	case "remote":
		at := strings.LastIndexByte(value, '=')
		if bare := harmlessInRemote.ReplaceAllString(value[:at], "$1"); redact.URL(bare) == bare {
			return value
		}
		return redact.URL(value[:at]) + value[at:]
	case "source-controller", "s3-endpoint": // These need no scheme.
		context, address := splitName(value)
		return strings.TrimPrefix(context+"="+redact.URL(address), "=")
	}
	return redact.URLs(value)
}
