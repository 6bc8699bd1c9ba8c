package auditlog_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/internal/auditlog"
	. "github.com/fluxaudit/fluxaudit/collect/internal/dumptest"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// at returns a line with alice's write for each of those hours.
func at(hours ...int) (lines string) {
	for _, hour := range hours {
		lines += strings.ReplaceAll(auditEvent, "T10:", fmt.Sprintf("T%02d:", hour)) + "\n"
	}
	return lines
}

// cutAfter compresses a text as a file that ends early.
func cutAfter(text string) string { return Gzipped(text) + Gzipped(at(23))[:40] }

func failing(path string, err error) collect.File {
	return collect.File{Path: path, Open: func() (io.ReadCloser, error) { return nil, fmt.Errorf("%s: %w", path, err) }}
}

func gapsOf(log *snapshot.AuditLog) (text string) {
	hour := func(t time.Time) string {
		if t.IsZero() {
			return "?"
		}
		return fmt.Sprint(t.Hour())
	}
	for _, gap := range log.Gaps {
		file, _, _ := strings.Cut(gap.Reason, ":")
		text += fmt.Sprintf("%s %s-%s;", file, hour(gap.From), hour(gap.To))
	}
	return text
}

func TestADamagedLogIsAGapForItsClusterAlone(t *testing.T) {
	nuls := strings.Repeat("\x00", 17<<20) // More than a record may take.
	for name, c := range map[string]struct {
		files  []collect.File
		writes int
		gaps   string
	}{
		"cut":                    {[]collect.File{FileOf("a.gz", cutAfter(at(1, 2)))}, 2, "a.gz 2-?;"},
		"cut, and rotated":       {[]collect.File{FileOf("a.gz", cutAfter(at(1, 2))), FileOf("b", at(5, 6))}, 4, "a.gz 2-5;"},
		"cut, on one server":     {[]collect.File{FileOf("a.gz", cutAfter(at(1, 3))), FileOf("b", at(2, 4)), FileOf("c", at(5))}, 5, "a.gz 3-?;"},
		"cut, newest first":      {[]collect.File{FileOf("a.gz", cutAfter(at(6, 5))), FileOf("b", at(1))}, 3, "a.gz 1-5;"},
		"cut in its header":      {[]collect.File{FileOf("a.gz", Gzipped(at(1))[:5]), FileOf("b", at(5))}, 1, "a.gz ?-?;"},
		"a wrong checksum":       {[]collect.File{FileOf("a.gz", Gzipped(at(1))+"garbage, not gzip")}, 1, "a.gz 1-?;"},
		"leading NULs":           {[]collect.File{FileOf("a", at(1)), FileOf("b", nuls+at(5, 6))}, 3, "b 1-5;"},
		"NULs inside a record":   {[]collect.File{FileOf("a", at(1)+auditEvent[:70]+nuls[:4096]+at(5))}, 2, "a 1-5;"},
		"only NULs":              {[]collect.File{FileOf("a", nuls[:9])}, 0, "a ?-?;"},
		"empty":                  {[]collect.File{FileOf("a", "")}, 0, ""},
		"another cluster's":      {[]collect.File{FileOf("a", `{"cluster":"sound","log":`+auditEvent+"}")}, 0, "a ?-?;"},
		"not there":              {[]collect.File{failing("a", fs.ErrNotExist)}, 0, "a ?-?;"},
		"denied, beside another": {[]collect.File{FileOf("a", at(1)), failing("b", fs.ErrPermission)}, 1, "b ?-?;"},
		"something else":         {[]collect.File{FileOf("a", ConfigMap("a"))}, 0, "a ?-?;"},
		"whole":                  {[]collect.File{FileOf("a", at(1)), FileOf("just rotated", "")}, 1, ""},
	} {
		snap := &snapshot.Snapshot{Contexts: []*snapshot.Context{{Name: "hurt"}, {Name: "sound"}}}
		files := append(c.files, FileOf("sound", at(1)))
		for i := range c.files {
			files[i].Context = "hurt"
		}
		files[len(c.files)].Context = "sound"
		if err := collect.AddAuditLogs(t.Context(), snap, files); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		hurt, sound := snap.Contexts[0].AuditLog, snap.Contexts[1].AuditLog
		if len(hurt.Logged) != c.writes || gapsOf(hurt) != c.gaps || len(sound.Logged) != 1 || sound.Gaps != nil {
			t.Errorf("%s: %d writes and gaps %q, want %d and %q; the other has %+v", name, len(hurt.Logged), gapsOf(hurt), c.writes, c.gaps, sound)
		}
	}
}

func TestAMistakeStopsOnlyASingleReadingOfOneCluster(t *testing.T) {
	absent, stray := failing("a", fs.ErrNotExist), FileOf("b", at(1))
	stray.Context = "gone"
	if err := collect.AddAuditLogs(t.Context(), Must(Load(ConfigMap("a"))), []collect.File{absent}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file that is not there gave %v", err)
	}
	snap := Must(Load(ConfigMap("a")))
	Must(0, collect.AuditLogOptions{PassOver: true}.Add(t.Context(), snap, []collect.File{stray, absent}))
	if gone := snap.Contexts[1]; gapsOf(snap.Contexts[0].AuditLog) != "a ?-?;" || gone.Failure == "" || len(gone.AuditLog.Logged) != 1 {
		t.Errorf("a scheduled run has %+v and %+v", snap.Contexts[0], gone)
	}
}

func TestAGapHidesWhoMadeTheLatestWrite(t *testing.T) {
	timeless := strings.Replace(ConfigMap("a"), `"time":"2026-12-25T10:00:00Z",`, "", 1) + ConfigMap("b")
	current := strings.Replace(at(10), `"patch"`, `"get"`, 1)
	for log, want := range map[string]string{Gzipped(at(8)): "alice;", cutAfter(at(8)): ""} {
		if got := usersIn(Must(withLogs(timeless, log, current))); got != want {
			t.Errorf("the users are %q, want %q", got, want)
		}
	}
}

func TestArchivedWritesDoNotCountTowardTheLimit(t *testing.T) {
	const limit, beyond = 20, 3
	auditlog.LimitWrites(t, limit)
	var log strings.Builder
	for i := range limit + beyond {
		fmt.Fprintf(&log, `{"verb":"delete","user":{"username":"alice"},"objectRef":{"resource":"configmaps","namespace":"shop","name":"%d"},`+
			`"responseStatus":{"code":200},"stageTimestamp":%q}`+"\n", i, time.Unix(int64(i), 0).UTC().Format(time.RFC3339))
	}
	read := func(options collect.AuditLogOptions) *snapshot.AuditLog {
		snap := Must(Load(ConfigMap("7")))
		Must(0, options.Add(t.Context(), snap, []collect.File{FileOf("audit.log", log.String())}))
		return snap.Contexts[0].AuditLog
	}
	first := read(collect.AuditLogOptions{})
	if len(first.Logged) != limit || len(first.Gaps) != 1 || first.Gaps[0].Dropped != beyond ||
		first.Gaps[0].From.Unix() != limit || !first.Gaps[0].To.Equal(first.To) {
		t.Fatalf("the first run kept %d writes, with gaps %+v", len(first.Logged), first.Gaps)
	}
	second := read(collect.AuditLogOptions{Archived: func(*snapshot.Context) func(snapshot.LoggedWrite) bool {
		return func(write snapshot.LoggedWrite) bool { return len(first.WritesTo(write.Object)) > 0 }
	}})
	// Of the archived writes it keeps the one to an object that is there.
	if len(second.Logged) != beyond+1 || second.Gaps != nil {
		t.Errorf("the second run kept %d writes, with gaps %+v", len(second.Logged), second.Gaps)
	}
}
