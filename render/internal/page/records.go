package page

import (
	"html"
	"html/template"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

const (
	// MostRecords is how many rows a page holds.
	MostRecords = 20_000
	// mostDetailed is how many of them have their first details for a reader with no scripts. All would make the page ten times as large.
	mostDetailed = 2000
	longestText  = 4000
)

// records are the rows of the page's list.
type records struct {
	// Noun names one of them, and LeftOut counts those past MostRecords.
	Noun    string
	LeftOut int
	Data    recordData
	numbers map[string]int
}

// recordData has each distinct text once. A record is the numbers of its texts: those of a list's first columns, and then one for each label.
type recordData struct {
	Labels []string `json:"labels"`
	// Filters is how many of the first labels can be filtered by.
	Filters int      `json:"filters"`
	Dated   bool     `json:"dated"`
	Texts   []string `json:"texts"`
	Records [][]int  `json:"records"`
}

// recordsOf orders the rows by rank, and keeps those that matter most where there are too many.
func recordsOf(list document.List) *records {
	all := &records{Noun: list.Name, numbers: map[string]int{}, Data: recordData{Filters: list.Filters, Dated: list.Dated, Texts: []string{}}}
	for _, column := range list.Columns[document.FirstColumns:] {
		all.Data.Labels = append(all.Data.Labels, column.Title)
	}
	cells := make([]document.Cell, len(list.Columns))
	rankOf := func(rows document.Batch, number int) int {
		rows.Row(number, cells[:document.BadgeColumn+1])
		return cells[document.BadgeColumn].Number
	}
	var room [document.Ranks]int
	for rows := range list.Batches(1) {
		for number := rows.From; number < rows.To; number++ {
			room[rankOf(rows, number)]++
		}
	}
	left := MostRecords
	for rank, count := range room {
		room[rank] = min(count, left)
		left, all.LeftOut = left-room[rank], all.LeftOut+count-room[rank]
	}
	var byRank [document.Ranks][][]int
	for rows := range list.Batches(1) {
		for number := rows.From; number < rows.To; number++ {
			if rank := rankOf(rows, number); room[rank] > 0 {
				rows.Row(number, cells)
				byRank[rank], room[rank] = append(byRank[rank], all.recordOf(cells)), room[rank]-1
			}
		}
		if slices.Max(room[:]) == 0 {
			break
		}
	}
	all.Data.Records = append([][]int{}, slices.Concat(byRank[:]...)...)
	return all
}

func (r *records) recordOf(cells []document.Cell) []int {
	record := make([]int, len(cells))
	for i := range cells {
		text := textOf(&cells[i])
		number, known := r.numbers[text]
		if !known {
			number, r.numbers[text] = len(r.Data.Texts), len(r.Data.Texts)
			r.Data.Texts = append(r.Data.Texts, safetext.Shortened(text, longestText))
		}
		record[i] = number
	}
	return record
}

// textOf puts each item on a line of its own. None can hold a line break itself.
func textOf(cell *document.Cell) string {
	if !cell.Time.IsZero() {
		return words.Time(cell.Time)
	}
	if cell.Items == nil {
		return safetext.Visible(cell.Text)
	}
	lines := make([]string, len(cell.Items))
	for i, item := range cell.Items {
		lines[i] = safetext.Visible(item)
	}
	return strings.Join(lines, "\n")
}

// Plain is the list as a table, for a reader with no scripts. A template would take seconds over so many cells.
func (r *records) Plain() template.HTML {
	var table strings.Builder
	if len(r.Data.Records) > mostDetailed {
		table.WriteString("<p>Without scripts, only the first " + words.Count(mostDetailed, "row") + " have their details.</p>")
	}
	table.WriteString("<table>\n<tr><th>ID<th>Object<th>Change<th>Who<th>When<th>What happens")
	cluster, details := document.FirstColumns, document.FirstColumns+r.Data.Filters
	for n, record := range r.Data.Records {
		text := func(column int) string { return html.EscapeString(r.Data.Texts[record[column]]) }
		table.WriteString("\n<tr id=\"" + text(document.AnchorColumn) + "\"><td>" + text(document.BadgeColumn) + " " + text(document.IDColumn) +
			"<td>" + text(document.ObjectColumn) + " (" + text(cluster) + ")<td>" + text(document.WhatColumn))
		if n < mostDetailed {
			table.WriteString("<p>" + text(details) + " " + text(details+1) + " " + text(details+2))
		}
		table.WriteString("<td>" + text(document.WhoColumn) + "<td>" + text(document.WhenColumn) + "<td>" + text(document.NextColumn))
	}
	return template.HTML(table.String() + "</table>")
}
