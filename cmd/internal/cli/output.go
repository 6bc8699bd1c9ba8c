package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fluxaudit/fluxaudit/cmd/internal/atomicfile"
	"github.com/fluxaudit/fluxaudit/cmd/internal/output"
	"github.com/fluxaudit/fluxaudit/internal/safetext"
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
	// oneScreen is set if a terminal is to get only what fits it.
	oneScreen bool
}

func (a *app) outputFlags(command *cobra.Command, formats ...render.Format) *outputs {
	o := &outputs{app: a}
	command.Flags().VarP(&parsedFlag{typeName: "FORMAT|FILE", parse: func(text string) error {
		to := destination{format: render.Format(strings.ToLower(text))}
		if format, isExtension := output.FormatOfFile("." + text); isExtension {
			to.format = format
		}
		if format, named := output.FormatOfFile(text); named {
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
	command.Flags().IntVar(into, "markdown-limit", safetext.TicketLimit,
		"the most bytes of Markdown; the default fits a Jira field, and 0 is no limit")
}

// renderOptions returns the options for a file.
func renderOptions(markdownLimit int, showInfo bool) render.Options {
	if markdownLimit == 0 {
		markdownLimit = -1
	}
	return render.Options{Width: classicWidth, MarkdownLimit: markdownLimit, ShowInfo: showInfo, Reword: withFlags}
}

// check refuses destinations that cannot work, before forty clusters are read for nothing.
func (o *outputs) check(in *input) error {
	if len(o.destinations) == 0 {
		o.destinations = []destination{{format: render.Table}}
	}
	// Files go first, so that a reader who closes the pipe costs none of them.
	slices.SortStableFunc(o.destinations, func(a, b destination) int { return min(len(b.path), 1) - min(len(a.path), 1) })
	for i, to := range o.destinations {
		switch {
		case to.path != "":
			if err := in.checkOutputFile(to.path); err != nil {
				return err
			}
		case i < len(o.destinations)-1:
			return usageError("only one -o can go to standard output; name files for the others")
		case output.FormatNamed(to.format).Binary && isTerminal(o.Stdout):
			return usageError("%s cannot be shown on a terminal; use -o FILE%s", to.format, output.FormatNamed(to.format).Extensions[0])
		}
	}
	return nil
}

func (o *outputs) any(test func(output.Format) bool) bool {
	return slices.ContainsFunc(o.destinations, func(to destination) bool { return test(output.FormatNamed(to.format)) })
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
		if o.oneScreen {
			options.Height = screen.Height
		}
		err = errors.Join(err, fill(atomicfile.Until(ctx, o.Stdout), to.format, options))
	}
	return err
}
