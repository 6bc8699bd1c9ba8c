package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/page"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestThePageInABrowser(t *testing.T) {
	b := startBrowser(t)
	for _, c := range []struct {
		name string
		test func(*testing.T, *browser)
	}{
		{"text stays text", textStaysTextInThePage},
		{"only its own script and style are used", onlyItsOwnScriptRuns},
		{"filters and search", filtersAndSearch},
		{"a count lists what it counts", aCountListsWhatItCounts},
		{"the address holds the filters", theAddressHoldsTheFilters},
		{"a link opens its own finding", aLinkOpensItsOwnFinding},
		{"the keyboard alone finds a command and copies it", theKeyboardCopiesACommand},
		{"a phone shows the first outage at once", aPhoneShowsTheFirstOutage},
		{"every row prints whole, and can be read with no scripts", everyRowPrintsWhole},
		{"it keeps open rows, and says at once what it left out", openRowsAreKept},
		{"a register has a timeline, and filters for period and approval", aRegisterHasATimeline},
	} {
		b.call("Emulation.setDeviceMetricsOverride", browserParams{Screen: &Screen{Width: 1280, Height: 800}})
		t.Run(c.name, func(t *testing.T) { c.test(t, b) })
	}
}

// withFindings returns the small audit, after a change to its findings.
func withFindings(change func([]report.Finding) []report.Finding) string {
	r := smallAudit()
	r.Findings = slices.Values(change(slices.Collect(r.Findings)))
	return rendered(HTML, r, Options{})
}

func smallPage() string { return rendered(HTML, smallAudit(), Options{}) }

func textStaysTextInThePage(t *testing.T, b *browser) {
	texts := []string{
		`</script><script>document.title="ran"</script>`, `</noscript><img src=x onerror="document.title='ran'">`, `<!--<script>`,
		`"><i id="data">`, `</pre></option></title><i>`, "&lt;{{.}}", "javascript:a", "\u202ea\nb",
	}
	r := reportOf(texts...)
	findings := slices.Collect(r.Findings)
	for i, text := range texts {
		findings[i].Users, findings[i].Command, findings[i].DeclaredAt = []string{text}, text, []report.Place{{File: text, URL: text}}
	}
	r.Title, r.Findings, r.Coverage[0].Context = texts[4], slices.Values(findings), texts[3]
	b.open(t, rendered(HTML, r, Options{}), "")
	want := safetext.Visible(strings.Join(texts, "|"))
	b.expect(t, `text("#first pre")`, strings.Join(texts[:5], "|"))
	b.expect(t, `text("#records .what")`, want)
	b.expect(t, `(await Promise.all(all("#records > details").map(details))).map(d => d["What happened"]).join("|")`, want)
	b.expect(t, `[document.title, all("img, i, a:not([href^='#'])").length, document.scripts.length]`, texts[4]+",0,2")
	b.expect(t, `set("[name=Person]", "<!--<script>"), listed()`, "fa2")
	b.expect(t, `withoutScripts().querySelectorAll("img, i, script:not(body > script)").length`, "0")
}

func onlyItsOwnScriptRuns(t *testing.T, b *browser) {
	const added = `<script>document.title = "ran"</script><style>body { display: none }</style>` +
		`<img src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='5' height='5'/>" onerror="document.title = 'ran'">`
	b.open(t, strings.Replace(smallPage(), "<main>", "<main>"+added, 1), "")
	b.expect(t, `[document.title, getComputedStyle(document.body).display, document.images[0].naturalWidth]`, "Audit,block,0")
	b.expect(t, `[getComputedStyle(document.body).maxWidth, text("#shown")]`, "1280px,7 in all.")
}

func filtersAndSearch(t *testing.T, b *browser) {
	b.open(t, withFindings(func(all []report.Finding) []report.Finding {
		all[0].Users = []string{"alice (as admin)"}
		return all
	}), "")
	b.expect(t, `[listed(), onFirstScreen("#search"), onFirstScreen("[name=Person]")]`, "fa01 fa02 fa03 fa04 fa06 fa05 fa07,true,true")
	b.expect(t, `[text("#records > :first-child .declared"), text("#records > :first-child .live")]`, "2,0")
	for _, c := range []struct{ control, value, want string }{
		{"[name=Cluster]", "edge", "fa02 fa06"},
		{"[name=Team]", "money", "fa03"},
		{"[name=Person]", "alice", "fa01 fa02"},
		{"[name=Rule]", "exemption-ineffective", "fa04"},
		{"#search", "ALICE upgrade", "fa02"},
		{"#search", "deploy/web", "fa01"},
		{"#search", "deployments.apps/web", "fa01"},
		{"#search", "svc/web", "fa06 fa07"},
		{"#search", "shop/web", "fa01 fa06 fa07"},
		{"#search", "ops-7", "fa05"},
		{"#search", "nobody", ""},
	} {
		b.expect(t, `all("#clear")[0].click(), set("`+c.control+`", "`+c.value+`"), listed()`, c.want)
	}
}

func aCountListsWhatItCounts(t *testing.T, b *browser) {
	b.open(t, smallPage(), "")
	b.expect(t, `text(".grid td a, .grid th a")`, "1 outage|1|2|1|1 outage|1|1|2 outages|1|1|1|2|1")
	b.expect(t, `(async () => {
	  for (const link of all(".grid a")) {
	    link.click(), await next(window, "hashchange");
	    if (all("#records > details").length != parseInt(link.textContent)) return link.href + " lists " + listed();
	  }
	})()`, "undefined")
	b.expect(t, `all(".grid tr").map(row => getComputedStyle(row).backgroundColor != "rgba(0, 0, 0, 0)")`, "false,true,true,false,true")
}

func theAddressHoldsTheFilters(t *testing.T, b *browser) {
	const state = `[all("[name=Cluster]")[0].value, all("#search")[0].value, listed()]`
	b.open(t, smallPage(), "#Cluster=edge")
	b.expect(t, state, "edge,,fa02 fa06")
	b.expect(t, `set("#search", "z"), set("#search", "zero"), [location.hash, text("#shown")]`,
		"#q=zero&Cluster=edge,Search “zero”, Cluster “edge”: 1 of 7.")
	b.expect(t, `history.back(), await next(window, "hashchange"), `+state, "edge,,fa02 fa06")
	b.expect(t, `all("#clear")[0].click(), [location.hash, text("#shown")]`, ",7 in all.")
	b.expect(t, `history.back(), await next(window, "hashchange"), `+state, "edge,,fa02 fa06")
}

func aLinkOpensItsOwnFinding(t *testing.T, b *browser) {
	b.open(t, withFindings(func(all []report.Finding) []report.Finding {
		twin := all[0]
		twin.Verdict, twin.Message, twin.Detail = report.Sticks, "The twin.", ""
		return append(all, twin)
	}), "#fa01")
	b.expect(t, `all("#records > [open]").map(e => e.dataset.id)`, "fa01,fa01")
	b.expect(t, `details(all("#records > details")[0]).then(d => [d.Evidence, d.ID, all("#records a[href^=https]")[0].href])`,
		"The source declares it.,fa01,"+webInGit.URL)
	b.expect(t, `all("#first a[href='#fa01-sticks']")[0].click(), await next(window, "hashchange"),
	  [listed(), (await details(all("#records > [open]")[0]))["What happened"]]`, "fa01,The twin.")
	b.expect(t, `location.hash = "fa99", await next(window, "hashchange"), text("#shown")`,
		"fa99 is not in this page. Look for it in the CSV, XLSX or JSON report.")
}

func theKeyboardCopiesACommand(t *testing.T, b *browser) {
	b.open(t, smallPage(), "")
	b.tabTo(t, "#search")
	b.call("Input.insertText", browserParams{Text: "bob"})
	b.expect(t, `listed()`, "fa03 fa05 fa07")
	b.tabTo(t, "[name=Team]")
	b.press(downKey)
	b.expect(t, `listed()`, "fa03")
	b.tabTo(t, "#records summary")
	b.press(enterKey)
	b.expect(t, `await until(() => all("#records button").length), getComputedStyle(document.activeElement).outlineStyle`, "solid")
	b.press(tabKey, enterKey)
	b.expect(t, `await until(() => text("#records button") != "Copy"), text("#records button")`, "Copied")
	b.evaluate(`all("#search")[0].select()`)
	b.press(pasteKey)
	b.expect(t, `all("#search")[0].value`, "flux resume kustomization billing -n flux-system")
}

func aPhoneShowsTheFirstOutage(t *testing.T, b *browser) {
	b.call("Emulation.setDeviceMetricsOverride", browserParams{Screen: &Screen{Width: 360, Height: 640, Mobile: true}})
	defer b.call("Emulation.setEmulatedMedia", browserParams{})
	dark := []mediaFeature{{"prefers-color-scheme", "dark"}}
	b.call("Emulation.setEmulatedMedia", browserParams{Features: dark})
	b.open(t, smallPage(), "")
	b.expect(t, `[text("#first li:first-child .mark"), onFirstScreen("#first b"), onFirstScreen("#search"), onFirstScreen("#unfold")]`,
		"outage,true,true,true")
	b.expect(t, `[all("[name=Person]")[0].checkVisibility(), (all("#unfold")[0].click(), all("[name=Person]")[0].checkVisibility())]`, "false,true")
	b.open(t, rendered(HTML, reportOf(strings.Repeat("long", 100)), Options{}), "#fa0")
	b.expect(t, `await Promise.all(all("#records > details").map(details)), document.documentElement.scrollWidth`, "360")
	b.expect(t, `getComputedStyle(document.body).backgroundColor`, "rgb(18, 21, 26)")
	b.call("Emulation.setEmulatedMedia", browserParams{Media: "print", Features: dark})
	b.expect(t, `getComputedStyle(document.body).backgroundColor`, "rgb(255, 255, 255)")
}

// longRegister has that many rows. Only the oldest is open, and every second one is bob's.
func longRegister(rows int) *report.Register {
	r := smallRegister()
	ended, open := *r.Changes[0], *r.Changes[2]
	r.Changes = []*report.Row{&open}
	for i := range rows - 1 {
		row := ended
		row.ID, row.Users = fmt.Sprint("e", i), []string{[]string{"bob", "alice"}[i%2]}
		r.Changes = append(r.Changes, &row)
	}
	return r
}

func everyRowPrintsWhole(t *testing.T, b *browser) {
	b.open(t, renderedRegister(HTML, longRegister(298)), "#Person=bob")
	b.expect(t, `withoutScripts().querySelectorAll("noscript tr[id] p").length`, "298")
	b.call("Page.printToPDF", browserParams{})
	b.call("Emulation.setEmulatedMedia", browserParams{Media: "print"})
	defer b.call("Emulation.setEmulatedMedia", browserParams{})
	b.expect(t, `[text("#shown"), all("#shown")[0].checkVisibility(), all("#records dd a").filter(id => id.checkVisibility()).length]`,
		"Person “bob”: 149 of 298.,true,149")
}

func openRowsAreKept(t *testing.T, b *browser) {
	r := longRegister(page.MostRecords + 7)
	r.Coverage[0].Notes, r.Coverage[1].Notes = slices.Repeat([]report.Gap{{Reason: "a pause"}}, 80), []report.Gap{{Reason: "no log"}}
	b.open(t, renderedRegister(HTML, r), "")
	b.expect(t, `[text("#left-out").split(",")[0], onFirstScreen("#left-out"), text("#shown")]`,
		"This page leaves out 7 changes,true,20000 in all; the first 100 are shown.")
	b.expect(t, `all("#more")[0].click(), [all("#records > details").length, listed().split(" ", 2)]`, "200,c3,e20005")
	b.expect(t, `all(".remarks li").filter(note => /a pause|no log/.test(note.textContent)).length`, "81")
}

func aRegisterHasATimeline(t *testing.T, b *browser) {
	r := smallRegister()
	r.Since = r.Until.Add(-10 * 24 * time.Hour)
	r.Coverage[1].Uncovered = []report.Period{{From: r.Since.Add(24 * time.Hour), To: r.Since.Add(4 * 24 * time.Hour)}}
	b.open(t, renderedRegister(HTML, r), "")
	b.expect(t, `[text("#timeline .error"), all("#timeline rect").map(r => [r.x.baseVal.value, r.width.baseVal.value])]`,
		"3 days not covered,100,300")
	b.expect(t, `listed()`, "c3 c2 c1")
	for _, c := range []struct{ control, value, want string }{
		{"Status", "Reverted", "c1"}, {"Approval", "approved", "c2"}, {"Approval", "not approved", "c3 c1"},
		{"From", "2026-12-25", "c3"}, {"Until", "2026-12-24", "c2 c1"},
	} {
		b.expect(t, `all("#clear")[0].click(), set("[name=`+c.control+`]", "`+c.value+`"), listed()`, c.want)
	}
}
