package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/page"
	"github.com/fluxaudit/fluxaudit/report"
)

func TestThePageInABrowser(t *testing.T) {
	b, audit := startBrowser(t), rendered(HTML, smallAudit(), Options{})

	t.Run("text stays text", func(t *testing.T) {
		texts := []string{
			`</script><script>document.title="ran"</script>`, `<img src=x onerror="document.title='ran'">`, `<!--<script>`, `"><i id="data">`,
			`</pre></option></title><i>`, "&lt;{{.}}", "javascript:a", "\u202ea\nb",
		}
		r := reportOf(texts...)
		findings := slices.Collect(r.Findings)
		for i, text := range texts {
			findings[i].Users, findings[i].Command = []string{text}, text
		}
		r.Title, r.Findings = texts[4], slices.Values(findings)
		b.open(t, rendered(HTML, r, Options{}), "")
		want := safetext.Visible(strings.Join(texts, "|"))
		b.expect(t, `text("section:not(#all) summary b")`, want)
		b.expect(t, `text("section:not(#all) pre")`, want)
		b.expect(t, `text("#records summary b")`, want)
		b.expect(t, `(await Promise.all(all("#records > details").map(details))).map(d => d["What happened"]).join("|")`, want)
		b.expect(t, `[document.title, all("img, i, a:not([href^='#'])").length, document.scripts.length]`, texts[4]+",0,2")
		b.expect(t, `set("[name=Person]", "<!--<script>"), listed()`, "fa2")
	})

	t.Run("only its own script and style are used", func(t *testing.T) {
		const added = `<script>document.title = "ran"</script><style>body { display: none }</style>` +
			`<img src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='5' height='5'/>" onerror="document.title = 'ran'">`
		b.open(t, strings.Replace(audit, "<main>", "<main>"+added, 1), "")
		b.expect(t, `[document.title, getComputedStyle(document.body).display, document.images[0].naturalWidth]`, "Audit,block,0")
		b.expect(t, `[getComputedStyle(document.body).maxWidth, text("#shown")]`, "1024px,7 of 7 match.")
	})

	t.Run("filters and search", func(t *testing.T) {
		b.open(t, audit, "")
		b.expect(t, `listed()`, "fa01 fa04 fa02 fa06 fa03 fa05 fa07")
		for _, c := range []struct{ control, value, want string }{
			{"[name=Cluster]", "edge", "fa02 fa06"},
			{"[name=Team]", "money", "fa03"},
			{"[name=Person]", "bob", "fa03 fa05 fa07"},
			{"[name=Rule]", "exemption-ineffective", "fa04"},
			{"[name=Verdict]", "sticks", "fa03 fa05"},
			{"#search", "ALICE upgrade", "fa02"},
			{"#search", "ops-7", "fa05"},
			{"#search", "nobody", ""},
		} {
			b.expect(t, `document.forms[0].reset(), set("`+c.control+`", "`+c.value+`"), listed()`, c.want)
		}
		b.expect(t, `set("#search", "zero"), set("[name=Cluster]", "prod"), [listed(), text("#shown")]`, "fa01,1 of 7 match.")
	})

	t.Run("a link opens its finding", func(t *testing.T) {
		b.open(t, audit, "#fa01")
		b.expect(t, `all("#records > [open]").map(e => e.id)`, "fa01")
		b.expect(t, `details(all("#fa01")[0]).then(d => [d.Values, d.Evidence, d.Link])`,
			"spec.replicas: declared 2, live 0,The source declares it.,fa01")
		// A filter hides this one.
		b.expect(t, `set("[name=Cluster]", "edge"), all("a[href='#fa03']")[0].click(), await next(window, "hashchange"), listed()`, "fa03")
		b.expect(t, `[(await details(all("#fa03[open]")[0])).Command, text("#fa03 button")]`, "flux resume kustomization billing -n flux-system,Copy")
	})

	t.Run("the keyboard alone finds a command and copies it", func(t *testing.T) {
		b.open(t, audit, "")
		b.press(tabKey, enterKey, tabKey)
		b.expect(t, `document.activeElement.id`, "search")
		b.call("Input.insertText", browserParams{Text: "bob"})
		b.expect(t, `listed()`, "fa03 fa05 fa07")
		b.tabTo(t, "[name=Team]")
		b.press(downKey)
		b.expect(t, `listed()`, "fa03")
		b.tabTo(t, "#fa03 summary")
		b.press(enterKey)
		b.expect(t, `await until(() => all("#fa03 button").length), getComputedStyle(document.activeElement).outlineStyle`, "solid")
		b.press(tabKey, enterKey)
		b.expect(t, `await until(() => text("#fa03 button") != "Copy"), text("#fa03 button")`, "Copied")
		b.evaluate(`all("#search")[0].select()`)
		b.press(pasteKey)
		b.expect(t, `all("#search")[0].value`, "flux resume kustomization billing -n flux-system")
	})

	t.Run("it fits a phone, and has a dark theme that does not print", func(t *testing.T) {
		b.call("Emulation.setDeviceMetricsOverride", browserParams{Screen: &Screen{Width: 360, Height: 700, Mobile: true}})
		defer b.call("Emulation.clearDeviceMetricsOverride", browserParams{})
		defer b.call("Emulation.setEmulatedMedia", browserParams{})
		dark := []mediaFeature{{"prefers-color-scheme", "dark"}}
		b.call("Emulation.setEmulatedMedia", browserParams{Features: dark})
		b.open(t, rendered(HTML, reportOf(strings.Repeat("long", 100)), Options{}), "#fa0")
		b.expect(t, `await Promise.all(all("#records > details").map(details)), document.documentElement.scrollWidth`, "360")
		const look = `[getComputedStyle(document.body).backgroundColor, all("section:not(#all) .part")[0].checkVisibility()]`
		b.expect(t, look, "rgb(18, 21, 26),false")
		b.call("Emulation.setEmulatedMedia", browserParams{Media: "print", Features: dark})
		b.expect(t, look, "rgb(255, 255, 255),true")
	})

	t.Run("it keeps the worst, and says what it left out", func(t *testing.T) {
		r := reportOf(slices.Repeat([]string{"a"}, page.MostRecords+7)...)
		findings := slices.Collect(r.Findings)
		for i := range findings[:len(findings)-1] {
			findings[i].Severity = report.Warning
		}
		r.Findings, r.Counts = slices.Values(findings), report.Counts{Errors: 1, Warnings: len(findings) - 1}
		b.open(t, rendered(HTML, r, Options{}), "")
		b.expect(t, `text("#all > p")`, "7 findings are left out, to keep this page quick. The CSV, XLSX and JSON reports hold everything.|"+
			"20000 of 20000 match; the first 100 are shown.")
		b.expect(t, `all("#more")[0].click(), [all("#records > details").length, all("#records > details")[0].id]`, "200,fa20006")
		b.expect(t, `location.hash = "fa19998", await next(window, "hashchange"), all("#records > [open]").map(e => e.id)`, "fa19998")
		b.expect(t, `location.hash = "fa19999", await next(window, "hashchange"), text("#shown")`,
			"fa19999 is not in this page. Look for it in the CSV, XLSX or JSON report.")
	})

	t.Run("a register lists the newest first", func(t *testing.T) {
		b.open(t, renderedRegister(HTML, smallRegister()), "")
		b.expect(t, `listed()`, "c3 c2 c1")
		b.expect(t, `set("[name=Status]", "reverted"), listed()`, "c1")
	})
}
