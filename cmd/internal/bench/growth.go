package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func writeFile(name, text string) string {
	check(os.MkdirAll(filepath.Dir(name), 0o755))
	check(os.WriteFile(name, []byte(text), 0o644))
	return name
}

func joined(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// tenfold compares the work on a size with that on a tenth of it, and returns the ratio.
func tenfold(size int, prepare func(size int) func() cost) (cost, string) {
	less, more := inTurn(3, prepare(size/10), prepare(size))
	return more, times(more, less, "the time")
}

func (b bench) growth() {
	all, ratio := tenfold(50_000, func(size int) func() cost {
		config := writeFile(fmt.Sprint(size, ".yaml"), "waivers:\n"+joined(size/10, "- {namespace: big, name: map-%d, reason: Known.}\n"))
		return b.toCSV("-f", writeDump(fmt.Sprint(size, ".json"), oneInventory(size)), "--config", config)
	})
	row("Ten times the objects and waivers (50,000 and 5,000)", all, ratio)

	config := writeFile("teams.yaml", "teamLabel: team")
	all, ratio = tenfold(500, func(teams int) func() cost {
		dump := writeDump(fmt.Sprint(teams, "-teams.json"), func(yield func(string) bool) {
			for team := range teams {
				name := fmt.Sprint("team-", team)
				yield(fmt.Sprintf(`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":%q,"labels":{"team":%[1]q}}}`, name))
				for object := range oneInventory(100) {
					yield(strings.ReplaceAll(object, `"big`, `"`+name))
				}
			}
		})
		return func() cost { return b.report("-f", dump, "--config", config, "--split-by", "team", "-o", "part.csv") }
	})
	row("Ten times the teams (500), with `--split-by team`", all, ratio)

	wide := writeDump("wide.json", func(yield func(string) bool) {
		i := 0
		for object := range oneInventory(40) {
			i++
			keys := joined(14_000, `"f:key-`+strconv.Itoa(i)+`-of-a-wide-map-%d":{},`)
			yield(strings.Replace(object, `"f:b":{}`, keys+`"f:b":{}`, 1))
		}
	})
	b.archived("wide-archive", "-f", wide)
	row("`run` on 40 objects whose field sets total 17 MiB", b.archived("wide-archive", "-f", wide), "")
}

func (b bench) source() {
	var peers []func() cost
	all, ratio := tenfold(1000, func(size int) func() cost {
		dir := fmt.Sprint("source-", size)
		writeFile(dir+"/maps.yaml", joined(size, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: big, name: map-%d}, data: {a: b}}\n"))
		writeFile(dir+"/kustomization.yaml", "resources: [maps.yaml]")
		peers = append(peers, func() cost { return measure(1, "kubectl", "kustomize", dir) })
		return b.toCSV("-f", writeDump(dir+".json", oneInventory(size)), "--source", dir)
	})
	less, more := inTurn(3, peers[0], peers[1])
	row("kustomize, on ten times the objects (1,000)", more, times(more, less, "the time"))
	row("Ten times the objects in one Kustomization, with `--source`", all, ratio)
}
