package cli

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/internal/testbed"
)

func verifyDigestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func TestVerifyPrintsTheDigestOfAnIntactArchive(t *testing.T) {
	t.Parallel()
	n := registerArchive(t)
	runs := n.runs()
	contains(t, n.expect(t, 0, "verify", "--archive", n.location).stdout, "of 4 runs", runs[3], verifyDigestOf(n.file(runs[3]+"/run.json")))
	n.expect(t, 0, "verify", "--archive", n.location, "--digest", verifyDigestOf(n.file(runs[1]+"/run.json")))
	n.expect(t, 1, "verify", "--archive", n.location, "--digest", verifyDigestOf("another"))
	n.put(runs[0]+"/notes.txt", "Seen.")
	contains(t, n.expect(t, 0, "verify", "--archive", n.location).stdout, "No run wrote", "notes.txt")
	n.expect(t, 1, "verify", "--archive", t.TempDir())
	n.expect(t, 2, "verify")
}

func TestVerifyNamesWhatWasEditedOrDeleted(t *testing.T) {
	t.Parallel()
	runs := registerArchive(t).runs()
	edit := func(n *nightly, name string) { n.put(name, n.file(name)+"\n") }
	remove := func(n *nightly, name string) { check(os.RemoveAll(filepath.Join(n.location, name))) }
	for _, c := range []struct {
		name, path string
		damage     func(*nightly, string)
	}{
		{"an edited report", runs[1] + "/report.csv", edit},
		{"an edited snapshot", runs[0] + "/audit.snapshot", edit},
		{"an edited history", runs[3] + "/history.json.gz", edit},
		{"an edited register", runs[3] + "/register.jsonl.gz", edit},
		{"an edited copy", "latest/report.json", edit},
		{"a copy from an older run", "latest/report.json", func(n *nightly, name string) { n.put(name, n.file(runs[2]+"/report.json")) }},
		{"an edited manifest", runs[1] + "/run.json", edit},
		{"a deleted report", runs[2] + "/report.xlsx", remove},
		{"a deleted register", runs[3] + "/register.jsonl.gz", remove},
		{"the first run deleted", runs[0], remove},
		{"a middle run deleted", runs[2], remove},
		{"the newest run deleted", runs[3], remove},
	} {
		t.Run(c.name, func(t *testing.T) {
			n := registerArchive(t)
			c.damage(n, c.path)
			contains(t, n.expect(t, 1, "verify", "--archive", n.location).stderr, c.path)
		})
	}
}

func TestVerifyNoticesAReportEditedTogetherWithItsDigest(t *testing.T) {
	t.Parallel()
	for _, i := range []int{1, 3} {
		n := registerArchive(t)
		run := n.runs()[i]
		was := n.file(run + "/report.csv")
		n.put(run+"/report.csv", "id\n")
		n.put(run+"/run.json", strings.Replace(n.file(run+"/run.json"), verifyDigestOf(was), verifyDigestOf("id\n"), 1))
		contains(t, n.expect(t, 1, "verify", "--archive", n.location).stderr, run+"/run.json")
	}
}

func TestAnArchivedRunCanBeCheckedAndRepeated(t *testing.T) {
	t.Parallel()
	n := registerArchive(t)
	archived, digest := n.latest(), verifyDigestOf(n.file("latest/audit.snapshot"))
	summary := must(must(excelize.OpenReader(strings.NewReader(n.file("latest/report.xlsx")))).GetRows("Summary"))
	contains(t, archived.Checksum, digest)
	contains(t, fmt.Sprint(summary), digest)
	contains(t, n.file("latest/run.json"), `"--whole-cluster"`)
	sameFindings(t, parsed(n.expect(t, 0, "report", "-f", n.Locate("latest"), "-o=json").stdout).Findings, archived.Findings)
}

func TestABucketGivesTheRegisterOfAFolderAndIsVerified(t *testing.T) {
	t.Parallel()
	want := registerRows(registerOf(registerArchive(t)))
	for _, cloud := range testbed.Clouds {
		n := archiveIn(t, cloud)
		for night := range 4 {
			log := fmt.Sprintf("logs/%d/audit.jsonl", night)
			n.put(log, readFile(recorded(fmt.Sprintf("four-nights/audit%d.jsonl", night))))
			n.night(0, registerNight(night, "--audit-log=prod="+n.Locate(path.Dir(log)))...)
		}
		registerSame(t, registerRows(registerOf(n)), want...)
		contains(t, n.expect(t, 0, "verify", "--archive", n.location).stdout, "of 4 runs")
		edited := n.runs()[1] + "/report.csv"
		n.put(edited, "id\n")
		contains(t, n.expect(t, 1, "verify", "--archive", n.location).stderr, edited)
	}
}

func TestSignedRunsVerifyWithOpenSSLAndAcrossARotation(t *testing.T) {
	t.Parallel()
	n, dir := archiveAt(t, t.TempDir(), nil), t.TempDir()
	openssl := func(line string) {
		command := exec.Command("openssl", strings.Fields(line)...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("openssl %s: %v: %s", line, err, output)
		}
	}
	var keys []string
	earlier := ""
	for i, key := range []struct{ algorithm, check string }{
		{"ed25519", "pkeyutl -verify -rawin -pubin -inkey %s -sigfile %s.sig -in %[2]s"},
		{"ec -pkeyopt ec_paramgen_curve:P-256", "dgst -sha256 -verify %s -signature %s.sig %[2]s"},
		{"rsa", "dgst -sha256 -verify %s -signature %s.sig %[2]s"},
	} {
		public := fmt.Sprint(dir, "/", i, ".pub")
		openssl("genpkey -out key.pem -algorithm " + key.algorithm)
		openssl("pkey -in key.pem -pubout -out " + public)
		n.night(0, registerNight(0, "--sign-key", writeFile(t, "keys.pem", earlier+readFile(dir, "key.pem")))...)
		openssl(fmt.Sprintf(key.check, public, n.Locate("latest/run.json")))
		keys, earlier = append(keys, "--key="+public), readFile(public)
	}
	verify := append([]string{"verify", "--archive", n.location}, keys...)
	n.now = n.now.Add(3 * time.Hour)
	contains(t, n.expect(t, 0, verify...).stdout, "recorded since 2026-12-26 02:00 UTC", "is 3h old")
	contains(t, n.expect(t, 1, verify[:len(verify)-1]...).stderr, n.runs()[2], "another key")
	contains(t, n.night(1, registerNight(0, "--sign-key", dir+"/0.pub")...).stderr, "0.pub: it holds no private key")
	contains(t, n.expect(t, 1, "verify", "--archive", n.location, "--key", n.Locate("latest/run.json")).stderr, "holds no PEM key")

	// Whoever can write to the archive can add a run whose digests are all right.
	n.night(0, registerNight(1)...)
	n.expect(t, 0, "verify", "--archive", n.location)
	contains(t, n.expect(t, 1, verify...).stderr, n.runs()[3], "is not signed")
	contains(t, n.night(0, registerNight(1, "--sign-key", dir+"/key.pem", "--keep=1")...).stderr, "vouches for nothing before it")
	contains(t, n.expect(t, 0, verify...).stdout, "recorded since "+n.now.Format("2006-01-02 15:04"))
	for _, name := range []string{n.runs()[0] + "/run.json", "latest/run.json"} {
		n.put(name, n.file(name)+"\n")
	}
	contains(t, n.expect(t, 1, verify...).stderr, "was changed")
}
