package render

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/xuri/excelize/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/tables"
	"github.com/fluxaudit/fluxaudit/render/internal/workbook"
	"github.com/fluxaudit/fluxaudit/report"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const arn = "arn:aws:eks:eu-west-1:111122223333:cluster/prod"

// reportOf has a finding for each text, with that text wherever a cluster can put one.
func reportOf(texts ...string) *report.Report {
	at := time.Date(2026, 12, 25, 2, 0, 0, 0, time.UTC)
	r := &report.Report{
		Title: "Audit", TakenAt: at, Explain: "fluxaudit explain ks/apps",
		Examined: slices.Values([]report.Examined{{Context: arn, Managers: texts}}),
	}
	r.Coverage = []report.Coverage{
		{Context: arn, Read: true, Complete: true},
		{Context: "dead", Gaps: []report.Gap{{Reason: "refused " + strings.Join(texts[:min(len(texts), 1)], "")}}},
	}
	var findings []report.Finding
	for i, text := range texts {
		f := report.Finding{
			ID: fmt.Sprint("fa", i), Rule: "exemption-active", Severity: report.Error, Context: arn,
			Object: report.Object{Kind: "Pod", Name: text}, Time: at,
			Fields: []string{text}, Managers: []string{text}, Summary: text, Message: text, Advice: text, Steps: report.Advice{Prose: text},
		}
		findings = append(findings, f)
		r.Managers = append(r.Managers, report.ManagerUse{Name: text})
	}
	r.Findings, r.Counts.Errors = slices.Values(findings), len(texts)
	return r
}

func rendered(format Format, r *report.Report, options Options) string {
	var out bytes.Buffer
	must(0, Report(&out, format, r, options))
	return out.String()
}

// hostile returns named attacks, and seeded mixtures of their parts.
func hostile() []string {
	texts := []string{
		"=1+1", "+1", "-1", "@name", "\t=1", "\r=1", "＝1", "a;=1+1", `a;"=1`, "a|b", "<img src=x>", "[a](http://example.com)", "![a](b)", "#123",
		"www.example.com",
		"`a` **b** _c_", "\x1b[31mred\x1b]0;title\a", "a\nb\r\n# c", "\u202eevil", "\x9b2J", `a","b`, "1. a", "---", "_x000D_",
		strings.Repeat("x", 40_000), strings.Repeat("😀", 20_000),
	}
	parts := rapid.SliceOfN(rapid.SampledFrom(texts[:len(texts)-2]), 1, 4)
	for seed := range 100 {
		texts = append(texts, strings.Join(parts.Example(seed), ""))
	}
	return texts
}

func TestACellReadsBackAsItsSafeText(t *testing.T) {
	texts := rapid.StringOf(rapid.RuneFrom([]rune("aaaaaaaaaaaa ,;\"=+!#-:<~\x00\x1f\x7f\né\u202e")))
	for seed := range 3000 {
		text := texts.Example(seed)
		var written bytes.Buffer
		encodeCSV(&written, document.Batch{To: 1, Row: func(_ int, into []document.Cell) { into[0].Text = text }}, 2)
		row, err := csv.NewReader(&written).Read()
		if want := safetext.NoFormula(safetext.Cell(text)); err != nil || row[0] != want {
			t.Fatalf("%q reads back as %q, want %q: %v", text, row, want, err)
		}
	}
}

func TestTextStaysTextInCSV(t *testing.T) {
	texts := hostile()
	text, marked := strings.CutPrefix(rendered(CSV, reportOf(texts...), Options{}), "\ufeff")
	rows := must(csv.NewReader(strings.NewReader(text)).ReadAll())
	if !marked || len(rows) != 2+len(texts) || rows[1][2] != "coverage-gap" || rows[2][slices.Index(rows[0], "name")] != "'=1+1" {
		t.Fatalf("%d rows, beginning %q", len(rows), rows[:3])
	}
	formula := regexp.MustCompile(`(^|;)[ "]*[-=+@＝\t\r\n]`)
	for _, cell := range slices.Concat(rows...) {
		if formula.MatchString(cell) || len(utf16.Encode([]rune(cell))) > excelize.TotalCellChars {
			t.Errorf("a spreadsheet would run or cut %.60q", cell)
		}
	}
}

func TestTextStaysTextInAWorkbook(t *testing.T) {
	texts := hostile()
	book := must(excelize.OpenReader(strings.NewReader(rendered(XLSX, reportOf(texts...), Options{}))))
	if got := fmt.Sprint(book.GetSheetList()); got != "[Summary Findings Managers Exemptions Waivers Coverage Objects examined]" {
		t.Errorf("the sheets are %s", got)
	}
	rows := must(book.GetRows("Findings"))
	name, when := slices.Index(rows[0], "Name"), slices.Index(rows[0], "Time (UTC)")
	for i, text := range texts {
		if got := rows[i+1][name]; got != safetext.Cell(text) ||
			must(book.GetCellFormula("Findings", must(excelize.CoordinatesToCellName(name+1, i+2)))) != "" {
			t.Errorf("%.60q became %.60q", text, got)
		}
	}
	raw := must(book.GetCellValue("Findings", must(excelize.CoordinatesToCellName(when+1, 2)), excelize.Options{RawCellValue: true}))
	if !strings.HasPrefix(raw, "46381.08") ||
		!must(book.GetPanes("Findings")).Freeze {
		t.Errorf("the date is stored as %q, or the header is not frozen", raw)
	}
	summary := must(book.GetRows("Summary"))
	dead := summary[slices.IndexFunc(summary, func(row []string) bool { return len(row) > 0 && row[0] == "dead" })]
	if slices.Contains(dead, "0") || dead[1] != "NOT READ" {
		t.Errorf("a cluster that was not read shows as %v", dead)
	}
}

func TestRowsPastASheetsLimitGoOnInAnother(t *testing.T) {
	var file bytes.Buffer
	out := bufio.NewWriter(&file)
	must(0, errors.Join(workbook.Write(out, tables.OfReport(reportOf("a", "b", "c", "d", "e")), 2), out.Flush()))
	book := must(excelize.OpenReader(&file))
	var ids []string
	for _, sheet := range []string{"Findings", "Findings 2", "Findings 3"} {
		ids = append(ids, must(book.GetCols(sheet))[0]...)
	}
	if got := strings.Join(ids, " "); got != "ID fa0 fa1 ID fa2 fa3 ID fa4" {
		t.Error(got)
	}
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	texts := hostile()
	var page bytes.Buffer
	must(0, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(rendered(Markdown,
		reportOf(texts...), Options{MarkdownLimit: -1})), &page))
	count := func(text string) int { return strings.Count(page.String(), text) }
	if active := regexp.MustCompile(`<img|<a |<em>|<del>|<ol|<pre|@\w|#\d|\x1b`).FindString(page.String()); active != "" {
		t.Errorf("the page holds %q", active)
	}
	// Findings with one summary are one item.
	items := len(slices.Compact(slices.Sorted(slices.Values(texts))))
	if count("<h1>") != 1 || count("<hr>") != 1 || count("checkbox") != items || count("<strong>") != items+1 || count("a|b") == 0 {
		t.Errorf("the page's structure changed:\n%.3000s", page.String())
	}
}

func TestMarkdownFitsATicketAndSaysWhatItLeftOut(t *testing.T) {
	text := rendered(Markdown, reportOf(slices.Repeat(hostile(), 5)...), Options{})
	if len(text) > safetext.TicketLimit || !regexp.MustCompile(`Left out to fit a ticket: \d+ actions`).MatchString(text) ||
		!strings.Contains(text, "dead: refused") {
		t.Errorf("%d bytes, ending %s", len(text), text[len(text)-400:])
	}
}

func TestATicketAbridgesItsLastActionsBeforeItLeavesOneOut(t *testing.T) {
	const actions, objects = 12, 8
	var findings []report.Finding
	for n := range actions * objects {
		findings = append(findings, report.Finding{
			Object: report.Object{Kind: "Service", Name: strconv.Itoa(n)}, Severity: report.Error, Verdict: report.Sticks,
			Summary: fmt.Sprint("cause ", n/objects), Message: strings.Repeat("text ", 80) + strconv.Itoa(n),
		})
	}
	text := rendered(Markdown, &report.Report{Findings: slices.Values(findings)}, Options{})
	items := strings.Split(text, "- [ ] ")[1:]
	const abridged = "The advice for 7 more objects is in the full report. This stays."
	if len(text) > safetext.TicketLimit || len(items) != actions ||
		strings.Count(items[0], "\n  - Service") != objects || !strings.Contains(items[actions-1], abridged) {
		t.Errorf("%d bytes and %d actions:\n%s", len(text), len(items), text)
	}
}

func TestATableFitsItsWidthAndSendsNoEscapes(t *testing.T) {
	for _, width := range []int{50, 80, 120, 200} {
		text := rendered(Table, reportOf(hostile()...), Options{Width: width})
		for line := range strings.SplitSeq(text, "\n") {
			if twwidth.Width(line) > width || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsGraphic(r) }) {
				t.Fatalf("at %d columns: %q", width, line)
			}
		}
		if !strings.HasPrefix(text, "1 of 2 clusters read") || !strings.HasSuffix(text, "fluxaudit explain ks/apps\n") {
			t.Errorf("it reads:\n%.300s", text)
		}
	}
}

func TestJSONKeepsTextExactlyAndSendsNoEscapes(t *testing.T) {
	texts := []string{"\x1b[31m\u009b\u202e\x7f😀", "a\nb"}
	text := rendered(JSON, reportOf(texts...), Options{})
	var back struct {
		Findings []report.Finding `json:"findings"`
	}
	must(0, json.Unmarshal([]byte(text), &back))
	if back.Findings[0].Message != texts[0] || back.Findings[1].Message != texts[1] || strings.ContainsAny(text, "\x1b\u009b\u202e") ||
		!strings.Contains(text, `"evidence": []`) {
		t.Errorf("%q", text)
	}
}

func TestUnreadIsNeverCleanAndEveryFormatIsRepeatable(t *testing.T) {
	for _, format := range allFormats() {
		text := rendered(format, reportOf(), Options{})
		if again := rendered(format, reportOf(), Options{}); again != text {
			t.Errorf("%s differs from run to run", format)
		}
		if format == XLSX {
			text = fmt.Sprint(must(must(excelize.OpenReader(strings.NewReader(text))).GetRows("Summary")))
		}
		if !strings.Contains(text, "dead") || !strings.Contains(text, "refused") || strings.Contains(text, "no errors or warnings.") {
			t.Errorf("%s reads: %s", format, text)
		}
	}
}

func TestColumnsAreAContract(t *testing.T) {
	const want = "\ufeffid,severity,rule,verdict,within,context,namespace,kind,name,message,advice,fields,managers,users,time," +
		"applier,applier_context,path,revision,change,first_seen,waiver,api_version,evidence,assumptions,values"
	if got := rendered(CSV, reportOf(), Options{}); !strings.HasPrefix(got, want) {
		t.Error(got)
	}
}

func TestCSVKeepsTheOrderOfMoreRowsThanItsWorkersHold(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	texts := make([]string, 5*2048)
	for i := range texts {
		texts[i] = strconv.Itoa(i / 3)
	}
	rows := must(csv.NewReader(strings.NewReader(rendered(CSV, reportOf(texts...), Options{}))).ReadAll())
	if !slices.EqualFunc(rows[2:], texts, func(row []string, text string) bool { return row[9] == text }) {
		t.Errorf("%d rows, with other messages", len(rows))
	}
}
