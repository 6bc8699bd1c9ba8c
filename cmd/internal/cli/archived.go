package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// secretFlags take a value that may be a credential.
var secretFlags = []string{"--pushgateway", "--notify-flux", "--notify-webhook", "--var"}

// withoutSecrets returns a command line that may be stored.
func withoutSecrets(args []string) []string {
	safe := make([]string, len(args))
	for i, arg := range args {
		switch flag, _, joined := strings.Cut(arg, "="); {
		case i > 0 && slices.Contains(secretFlags, args[i-1]):
			safe[i] = "..."
		case joined && slices.Contains(secretFlags, flag):
			safe[i] = flag + "=..."
		case strings.Contains(arg, "@") && (flag == "--source-controller" || flag == "--s3-endpoint" || i > 0 &&
			(args[i-1] == "--source-controller" || args[i-1] == "--s3-endpoint")):
			safe[i] = redact.URL(arg) // It may have no scheme.
		default:
			safe[i] = redact.URLs(arg)
		}
	}
	return safe
}

// recordedFlags are those of an archived run that shape its report.
var recordedFlags = []string{"namespace", "exclude-namespace", "selector", "rule", "category", "severity", "verdict", "only-new", "show-values"}

// followArchivedRun takes over the flags, configuration and past of an archived run, if that is the one input. The user's own flags win.
func (s *selection) followArchivedRun(command *cobra.Command) error {
	if len(s.from) != 1 {
		return nil
	}
	name, location := splitName(s.from[0])
	root, folder := path.Split(strings.TrimRight(filepath.ToSlash(location), "/"))
	info, _ := os.Stat(location) // Reading the input reports what is wrong with it.
	if name != "" || !archive.IsRunFolder(folder) || !store.IsBucket(location) && (info == nil || !info.IsDir()) {
		return nil
	}
	runs, err := s.storeAt(cmp.Or(root, "."))
	if err != nil {
		return err
	}
	if s.archived, err = state.SettingOf(command.Context(), archive.Archive{Store: runs}, folder, s.Now()); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	s.config = s.archived.Config
	if s.archived.Partial {
		s.say(slog.LevelInfo, "the run before this one is no longer in the archive, so new and resolved findings are not marked as they were")
	}
	own, recorded := command.Flags(), s.runCommand().Flags()
	chosen := map[string]bool{}
	own.Visit(func(flag *pflag.Flag) { chosen[flag.Name] = true })
	recorded.ParseErrorsAllowlist.UnknownFlags = true
	return recorded.ParseAll(s.archived.Arguments, func(flag *pflag.Flag, value string) error {
		if slices.Contains(recordedFlags, flag.Name) && !chosen[flag.Name] && own.Lookup(flag.Name) != nil {
			return own.Set(flag.Name, value)
		}
		return nil
	})
}

// checksumOf returns what sha256sum gives for the snapshot's file: the one that was read, or else the one that would be written.
func (s *selection) checksumOf(ctx context.Context, snap *snapshot.Snapshot) (string, error) {
	if len(s.from) != 1 || s.evidence.hasSources() || len(s.evidence.auditLogs) > 0 {
		return snapshot.FileChecksum(snap)
	}
	files, err := s.expand(ctx, s.from, isSnapshotOrDump, false)
	if err != nil || len(files) != 1 || path.Ext(files[0].Path) != ".snapshot" {
		return snapshot.FileChecksum(snap)
	}
	file, err := files[0].Open()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), errors.Join(err, file.Close())
}
