package render

import (
	"bufio"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/workbook"
)

var xlsxFormat = FormatInfo{
	Format: XLSX, Extensions: []string{".xlsx"}, Binary: true, Archived: true, ShowsChecksum: true, ListsObjects: true,
	write: func(out *bufio.Writer, d *document.Document, _ Options) error {
		return workbook.Write(out, d, workbook.MostRows)
	},
}
