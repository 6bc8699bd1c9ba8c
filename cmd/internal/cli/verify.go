package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/internal/words"
)

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "verify --archive DIR|URL", Short: "Check that no file or run of an archive was changed or removed", Args: cobra.NoArgs,
		Example: `  fluxaudit verify --archive /reports
  fluxaudit verify --archive s3://audit/fleet --digest "$(cat last-digest)"`,
	}
	in := &input{app: a}
	var location, digest string
	var keyFiles []string
	command.Flags().StringVar(&location, "archive", "", archiveUsage)
	command.Flags().StringVar(&digest, "digest", "", "the `SHA256` that an earlier verify printed, whose run must still be there")
	command.Flags().StringArrayVar(&keyFiles, "key", nil, "the PEM `FILE` of a public key, of which one must have signed each run (repeatable)")
	in.s3Flag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if location == "" {
			return usageError("verify needs --archive")
		}
		runs, err := in.storeAt(location)
		if err != nil {
			return err
		}
		keys, err := readKeys(keyFiles...)
		if err != nil {
			return err
		}
		v, err := archive.Archive{Store: runs}.Verify(command.Context(), a.Now(), keys)
		if err != nil {
			return err
		}
		if digest != "" && !slices.Contains(slices.Collect(maps.Values(v.Digests)), strings.ToLower(strings.TrimPrefix(digest, "sha256:"))) {
			v.Problems = append(v.Problems, "no run has the digest "+digest+": it was changed or removed, or retention has since removed it")
		}
		return a.printVerification(v)
	}
	return command
}

// readKeys returns nil for no files.
func readKeys(files ...string) (*archive.Keys, error) {
	if len(files) == 0 {
		return nil, nil
	}
	keys := new(archive.Keys)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if err := keys.Add(text); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return keys, nil
}

func (a *app) printVerification(v *archive.Verification) error {
	lines := []string{"Checked " + words.Count(v.Files, "file") + " of " + words.Count(v.Runs, "run") + "."}
	for _, id := range v.NoDigests {
		lines = append(lines, "The run "+id+" has no digests: it is of version 1, so a change to its reports cannot be seen.")
	}
	for _, id := range v.Removed {
		lines = append(lines, "Retention removed the run "+id+", and any before it.")
	}
	for _, file := range v.Unrecorded {
		lines = append(lines, "No run wrote "+file+", so it was not checked.")
	}
	if v.Updating {
		lines = append(lines,
			"A run is copying itself to latest, or was killed while it did. Each file there is a true copy, and the next run mends it.")
	}
	if len(v.Problems) == 0 && !v.SignedSince.IsZero() {
		lines = append(lines, "Each run is signed. The signatures vouch for what was recorded since "+words.Time(v.SignedSince)+".")
	}
	if len(v.Problems) == 0 {
		age := cmp.Or(words.Duration(max(0, a.Now().Sub(archive.TimeOf(v.Newest))).Round(time.Minute)), "less than a minute")
		lines = append(lines, "The newest run is "+v.Newest+", and is "+age+" old. Keep its digest outside the archive:", v.Digests[v.Newest])
	}
	for _, line := range lines {
		if _, err := fmt.Fprintln(a.Stdout, safetext.Visible(line)); err != nil {
			return err
		}
	}
	if len(v.Problems) > 0 {
		return errors.New(strings.Join(v.Problems, "\n"))
	}
	return nil
}
