package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/render"
)

// destination is one -o: a format, and a file unless it is for standard output.
type destination struct {
	format render.Format
	path   string
}

// outputs is the -o flags of a command.
type outputs struct {
	*app
	destinations  []destination
	markdownLimit int
}

func (a *app) outputFlags(command *cobra.Command, formats ...render.Format) *outputs {
	o := &outputs{app: a}
	command.Flags().VarP(&parsedFlag{typeName: "FORMAT|FILE", parse: func(text string) error {
		to := destination{format: render.Format(strings.ToLower(text))}
		if to.format == "md" {
			to.format = render.Markdown
		}
		if format, named := render.FormatOfFile(text); named {
			to = destination{format, text}
		}
		if !slices.Contains(formats, to.format) {
			return errors.New("it must be one of " + commaList(formats) + ", or a file with the extension of one")
		}
		if !slices.Contains(o.destinations, to) {
			o.destinations = append(o.destinations, to)
		}
		return nil
	}}, "output", "o", "a format for standard output ("+commaList(formats)+"), or a file whose extension names one (repeatable; default table)")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(asStrings(formats), cobra.ShellCompDirectiveDefault)))
	if slices.Contains(formats, render.Markdown) {
		markdownLimitFlag(command, &o.markdownLimit)
	}
	return o
}

func markdownLimitFlag(command *cobra.Command, into *int) {
	command.Flags().IntVar(into, "markdown-limit", render.DefaultMarkdownLimit,
		"the most bytes of Markdown; the default fits a Jira field, and 0 is no limit")
}

// renderOptions returns the options for a file.
func renderOptions(markdownLimit int, showInfo bool) render.Options {
	if markdownLimit == 0 {
		markdownLimit = -1
	}
	return render.Options{MarkdownLimit: markdownLimit, ShowInfo: showInfo}
}

// check refuses destinations that cannot work, before forty clusters are read for nothing.
func (o *outputs) check(inputs []string) error {
	if len(o.destinations) == 0 {
		o.destinations = []destination{{format: render.Table}}
	}
	// Files go first, so that a reader who closes the pipe costs none of them.
	slices.SortStableFunc(o.destinations, func(a, b destination) int { return min(len(b.path), 1) - min(len(a.path), 1) })
	for i, to := range o.destinations {
		switch {
		case to.path != "":
			if err := checkFile(to.path, inputs); err != nil {
				return err
			}
		case i < len(o.destinations)-1:
			return usageError("only one -o can go to standard output; name files for the others")
		case to.format == render.XLSX && isTerminal(o.Stdout):
			return usageError("a workbook cannot be shown on a terminal; use -o FILE.xlsx")
		}
	}
	return nil
}

func (o *outputs) includes(formats ...render.Format) bool {
	return slices.ContainsFunc(o.destinations, func(to destination) bool { return slices.Contains(formats, to.format) })
}

func checkFile(path string, inputs []string) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	existing, _ := os.Stat(path) // A file that is not there yet is no input.
	for _, argument := range inputs {
		_, location := splitName(argument)
		if read, err := os.Stat(location); err == nil && existing != nil && os.SameFile(read, existing) {
			return usageError("-o %s would overwrite a file that is being read", path)
		}
	}
	return nil
}

// write writes to each destination, even if another has failed.
func (o *outputs) write(
	ctx context.Context, destinations []destination, showInfo bool, fill func(io.Writer, render.Format, render.Options) error,
) (err error) {
	for _, to := range destinations {
		options := renderOptions(o.markdownLimit, showInfo)
		if to.path != "" {
			err = errors.Join(err, atomicfile.Write(ctx, to.path, func(w io.Writer) error { return fill(w, to.format, options) }))
			continue
		}
		screen := o.screen()
		options.Width, options.Color = screen.Width, screen.Color
		err = errors.Join(err, fill(atomicfile.Until(ctx, o.Stdout), to.format, options))
	}
	return err
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9_-]+`)

// withPart puts a team's or context's name before a file's extension. A name that had to be changed
// gets a hash too, so that no two share a file.
func withPart(path, part string) string {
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
