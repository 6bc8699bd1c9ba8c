package workbook

import (
	"github.com/xuri/excelize/v2"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

// gridColors are those of a grid's columns. None is green: a change that stays is not a clean cluster.
var gridColors = []string{"C00000", "E6A700", "2F5597", "7030A0", "A6A6A6", "D9D9D9"}

// grid writes the counts as a table, and a chart of them under it.
func (s *summarySheet) grid(grid *document.Grid) {
	s.begin("By cluster")
	s.putTexts(s.header, append([]string{"Cluster", "Read", document.Outages}, grid.Columns...)...)
	s.setLines(2)
	header := s.row
	for _, row := range grid.Rows {
		s.gridRow(row)
	}
	const rowsPerBar, pixelsPerRow = 1.5, 20
	last, height := s.row, 6+int(rowsPerBar*float64(len(grid.Rows)))
	if len(grid.Rows) > 1 {
		total := grid.Total()
		total.Name = "All"
		s.gridRow(total)
	}
	chart := &excelize.Chart{
		Type: excelize.BarStacked, Title: chartTitle(grid.Filter + ", by cluster"), VaryColors: new(false),
		Dimension: excelize.ChartDimension{Width: 1000, Height: uint(height * pixelsPerRow)}, Legend: excelize.ChartLegend{Position: "bottom"},
		XAxis: excelize.ChartAxis{ReverseOrder: true, Font: axisFont}, YAxis: excelize.ChartAxis{Font: axisFont},
	}
	for i := range grid.Columns {
		chart.Series = append(chart.Series, series(4+i, header, last, gridColors[i%len(gridColors)]))
	}
	if last > header {
		s.check(s.AddChart(summaryName, cellName(1, s.row+2), chart))
		s.row += height + 2
	}
}

func (s *summarySheet) gridRow(row document.GridRow) {
	cells := []document.Cell{{Text: row.Name, Style: document.Wrapped}, {Text: "in full"}, {Number: row.Outages, IsNumber: true}}
	if row.Outages > 0 {
		cells[2].Style = document.Alarm
	}
	for _, count := range row.Counts {
		cells = append(cells, document.Cell{Number: count, IsNumber: true})
	}
	if row.Counts == nil {
		cells = append(cells[:1], document.Cell{Text: document.NotRead, Style: document.Alarm})
	} else if row.Lack != "" {
		cells[1] = document.Cell{Text: row.Lack, Style: document.Caution}
	}
	s.put(cells...)
	s.setLines(linesOf(row.Name, labelWidth*0.8))
}

func span(column, from, to int) string {
	first, _ := excelize.CoordinatesToCellName(column, from, true) // Both are within a sheet's limits.
	last, _ := excelize.CoordinatesToCellName(column, to, true)
	return summaryName + "!" + first + ":" + last
}

var axisFont = excelize.Font{Color: "404040", Size: 10}

func chartTitle(text string) excelize.ChartTitle {
	return excelize.ChartTitle{Paragraph: []excelize.RichTextRun{{Text: text, Font: &excelize.Font{Size: 11}}}}
}

func series(column, header, last int, color string) excelize.ChartSeries {
	return excelize.ChartSeries{
		Name: span(column, header, header), Categories: span(1, header+1, last), Values: span(column, header+1, last), Fill: fill(color),
	}
}

func lineChart(title string, header, last int) *excelize.Chart {
	chart := &excelize.Chart{
		Type: excelize.Line, Title: chartTitle(title), Dimension: excelize.ChartDimension{Width: 1100, Height: 230},
		Legend: excelize.ChartLegend{Position: "right"}, YAxis: excelize.ChartAxis{Font: axisFont},
		XAxis: excelize.ChartAxis{Font: axisFont, NumFmt: excelize.ChartNumFmt{CustomNumFmt: "mm-dd"}},
	}
	for i, color := range []string{"C00000", "E6A700"} {
		line := series(4+i, header, last, color)
		line.Line, line.Marker = excelize.LineOptions{Fill: line.Fill, Width: 2}, excelize.ChartMarker{Symbol: "circle", Fill: line.Fill}
		chart.Series = append(chart.Series, line)
	}
	return chart
}
