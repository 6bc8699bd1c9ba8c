// Package output holds what the commands and the job share in writing a report, whole or in parts.
package output

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"maps"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// Writer stops the report's rows when ctx ends: a summary writes nothing until it is whole, and so would not notice.
func Writer(ctx context.Context, r *report.Report) func(io.Writer, render.Format, render.Options) error {
	stoppable := *r
	stoppable.Findings, stoppable.Examined = until(ctx, r.Findings), until(ctx, r.Examined)
	write := render.Writer(&stoppable)
	return func(w io.Writer, format render.Format, options render.Options) error {
		return cmp.Or(write(w, format, options), ctx.Err())
	}
}

func until[T any](ctx context.Context, values iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for value := range values {
			if ctx.Err() != nil || !yield(value) {
				return
			}
		}
	}
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9_-]+`)

// WithPart puts a team's or context's name before a file's extension. A name that had to be changed
// gets a hash too, so that no two share a file.
func WithPart(path, part string) string {
	const longest = 80
	safe := strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(part), "-"), "-_")
	if part == "" {
		safe = "_no-team"
	} else if safe != part || len(safe) > longest {
		sum := sha256.Sum256([]byte(part))
		safe = fmt.Sprintf("%s_%x", safe[max(0, len(safe)-longest):], sum[:4])
	}
	extension := filepath.Ext(path)
	return strings.TrimSuffix(path, extension) + "-" + safe + extension
}

// SplitBy is what a report is split by. The zero value is not at all.
type SplitBy string

// The ways to split.
const (
	ByTeam    SplitBy = "team"
	ByContext SplitBy = "context"
)

// Parts returns what yields the parts of a report, by name. It prepares the options, and holds on to the snapshot only for teams.
func (by SplitBy) Parts(snap *snapshot.Snapshot, options *report.Options) func(whole *report.Report) iter.Seq2[string, *report.Report] {
	switch by {
	case ByTeam:
		return func(whole *report.Report) iter.Seq2[string, *report.Report] {
			return report.ByTeam(snap, *options, whole)
		}
	case ByContext:
		options.ByContext = true
		return report.ByContext
	}
	return func(*report.Report) iter.Seq2[string, *report.Report] { return maps.All(map[string]*report.Report{}) }
}
