package page

import (
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

const (
	// MostRecords is how many rows a page holds.
	MostRecords = 20_000
	longestText = 4000
)

// records are the rows that the script lists.
type records struct {
	// Noun names one of them, and LeftOut counts those past MostRecords.
	Noun    string
	LeftOut int
	Data    recordData
	numbers map[string]int
}

// recordData has each distinct text once. A record is the numbers of its texts: its id, mark, lead and object, and then one for each label.
type recordData struct {
	Labels []string `json:"labels"`
	// Filters is how many of the first labels can be filtered by.
	Filters int      `json:"filters"`
	Texts   []string `json:"texts"`
	Records [][]int  `json:"records"`
}

// recordsOf keeps the rows that matter most, where there are too many.
func recordsOf(list document.List) *records {
	all := &records{Noun: list.Name, numbers: map[string]int{}, Data: recordData{Filters: document.Filters, Texts: []string{}}}
	for _, column := range list.Columns[document.FirstColumns:] {
		all.Data.Labels = append(all.Data.Labels, column.Title)
	}
	room, left := slices.Clone(list.Ranks), MostRecords
	for rank := range room {
		room[rank] = min(room[rank], left)
		left -= room[rank]
	}
	byRank := make([][][]int, len(room))
	cells := make([]document.Cell, len(list.Columns))
	for row := range list.Rows {
		row(cells[:document.MarkColumn+1])
		rank := cells[document.MarkColumn].Number
		if len(byRank[rank]) == room[rank] {
			all.LeftOut++
			continue
		}
		row(cells)
		record := make([]int, len(list.Columns))
		for i := range record {
			record[i] = all.numberOf(textOf(cells[i]))
		}
		byRank[rank] = append(byRank[rank], record)
	}
	all.Data.Records = append([][]int{}, slices.Concat(byRank...)...)
	return all
}

func (r *records) numberOf(text string) int {
	number, known := r.numbers[text]
	if !known {
		number, r.numbers[text] = len(r.Data.Texts), len(r.Data.Texts)
		r.Data.Texts = append(r.Data.Texts, safetext.Shortened(text, longestText))
	}
	return number
}

// textOf puts each item on a line of its own. None can hold a line break itself.
func textOf(cell document.Cell) string {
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
