package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/fluxaudit/fluxaudit/render"
)

func isTerminal[Stream any](stream Stream) bool {
	file, isFile := any(stream).(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// screen returns the options that suit standard output.
func (a *app) screen() (options render.Options) {
	options.Reword, options.Width = withFlags, classicWidth
	if file, isFile := a.Stdout.(*os.File); isFile && isTerminal(file) {
		width, height, _ := term.GetSize(int(file.Fd())) // With no size, the default serves.
		options.Width, options.Height = cmp.Or(width, classicWidth), max(height, classicHeight)
		options.Color = a.Getenv("NO_COLOR") == "" && a.Getenv("TERM") != "dumb"
	}
	if columns, err := strconv.Atoi(a.Getenv("COLUMNS")); err == nil && columns > 0 {
		options.Width = columns
	}
	return options
}

// startLogging makes every message a log record: JSON, unless a person is watching.
func (a *app) startLogging() {
	a.log = slog.New(slog.NewJSONHandler(a.stderr, nil))
	if isTerminal(a.Stderr) {
		a.log = slog.New(slog.NewTextHandler(a.stderr, nil))
	}
}

// pluginOutput is where credential plugins may talk: to a person, and never into a log, which must hold no credential.
func (a *app) pluginOutput() io.Writer {
	if isTerminal(a.Stderr) {
		return a.stderr
	}
	return io.Discard
}

// progress redraws one line on a terminal.
type progress struct {
	out                     io.Writer
	mu                      sync.Mutex
	contexts, done, objects int
	drawn                   time.Time
}

const eraseLine = "\r\x1b[K"

func (p *progress) add(objects, contexts int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.objects, p.done = p.objects+objects, p.done+contexts
	if contexts > 0 || time.Since(p.drawn) > 100*time.Millisecond {
		const cells = 20
		filled := cells * p.done / max(p.contexts, 1)
		fmt.Fprintf(p.out, "%s[%-*s] %d of %d clusters, %d objects", eraseLine, cells, bytes.Repeat([]byte("="), filled), p.done,
			p.contexts, p.objects)
		p.drawn = time.Now()
	}
}

func (p *progress) clear() { fmt.Fprint(p.out, eraseLine) }

// classicWidth is that of a table that goes to no terminal, and may be pasted anywhere. No screen is taken to be lower than classicHeight.
const classicWidth, classicHeight = 80, 24
