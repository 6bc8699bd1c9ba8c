package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// stampedVersion is set with -ldflags where the build has no repository to ask.
var stampedVersion string

func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  fluxaudit version", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.Stdout, "fluxaudit %s (snapshot format %d, %s, %s/%s)\n", version(), snapshot.FormatVersion, runtime.Version(),
				runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
