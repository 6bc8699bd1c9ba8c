package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report"
)

// mostListed is how many findings or gaps a message lists. More are a storm, which gets a summary.
const mostListed = 20

// news is what a run has that the last one did not.
type news struct {
	Run
	// findings are the worst of count.
	findings []report.Finding
	count    int
	errors   int
	byUser   map[string]int
	gaps     []string
	// denied is set if a role would close one of the gaps.
	denied bool
}

var categories = []report.Category{report.Outage, report.Stopped, report.Changed, report.Hazard}

func (n *news) add(f report.Finding) {
	n.count++
	if f.Severity == report.Error {
		n.errors++
	}
	for _, user := range f.Users {
		n.byUser[user]++
	}
	rank := func(f *report.Finding) int {
		return slices.Index(categories, f.Category)*len(report.Severities()) + slices.Index(report.Severities(), f.Severity)
	}
	at := sort.Search(len(n.findings), func(i int) bool { return rank(&n.findings[i]) > rank(&f) })
	if at < mostListed {
		n.findings = slices.Insert(n.findings, at, f)
		n.findings = n.findings[:min(len(n.findings), mostListed)]
	}
}

func (n *news) isEmpty() bool { return n.count+len(n.gaps) == 0 }

func (n *news) isStorm() bool { return n.count > mostListed }

// headline reads "fluxaudit: 2 new findings (1 error), by alice."
func (n *news) headline() string {
	var parts []string
	if len(n.gaps) > 0 {
		parts = append(parts, words.Count(len(n.gaps), "new gap")+" in what could be read")
	}
	if n.count > 0 {
		parts = append(parts, words.Count(n.count, "new finding")+" ("+words.Count(n.errors, "error")+")")
	}
	text := "fluxaudit, " + words.Time(n.At) + ": " + words.List(parts)
	busiest := func(a, b string) int { return cmp.Or(n.byUser[b]-n.byUser[a], strings.Compare(a, b)) }
	if users := slices.SortedFunc(maps.Keys(n.byUser), busiest); users != nil {
		text += ", by " + words.Some(users, 4)
	}
	return text + "."
}

// lineOf says who did what to which object, and what happens next.
func lineOf(f report.Finding) string {
	message := f.Message
	if rest, namesItself := strings.CutPrefix(message, f.Object.String()+" "); namesItself {
		message = "It " + rest
	}
	return fmt.Sprintf("[%s] %s in %s: %s", f.Severity, f.Object, f.Context, message)
}

// lines are a whole message, with at most that many items. Of a storm they list only the worst few.
func (n *news) lines(most int) []string {
	const few = 5
	lines, gaps := []string{n.headline()}, n.gaps[:min(len(n.gaps), few, most)]
	for _, gap := range gaps {
		lines = append(lines, "NOT READ "+gap)
	}
	if n.denied {
		lines = append(lines, roleLines(n.Coverage, most)...)
	}
	if n.isStorm() {
		most = min(most, few)
	}
	listed := n.findings[:min(len(n.findings), most)]
	for _, f := range listed {
		lines = append(lines, lineOf(f))
	}
	switch more := n.count - len(listed) + len(n.gaps) - len(gaps); {
	case more > 0 && n.IsCheck:
		lines = append(lines, fmt.Sprintf("And %d more. The next run's report will have those that last.", more))
	case more > 0:
		lines = append(lines, fmt.Sprintf("And %d more, in the report of the run %s.", more, n.ID))
	}
	return lines
}

// inert keeps text from a cluster from notifying or linking in a chat.
var inert = strings.NewReplacer("<", "‹", ">", "›", "@", "@\u2060", "://", ":\u2060//", "](", "]\u2060(", "`", "'")

// textOf joins lines, each cut short so that the whole fits every receiver.
func textOf(lines []string) string {
	const longestLine = 700
	safe := make([]string, len(lines))
	for i, line := range lines {
		safe[i] = inert.Replace(fmt.Sprintf("%.*s", longestLine, safetext.Visible(line)))
	}
	return strings.Join(safe, "\n")
}
