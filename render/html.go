package render

import (
	"bufio"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
	"github.com/fluxaudit/fluxaudit/render/internal/page"
)

var htmlFormat = FormatInfo{
	Format: HTML, Extensions: []string{".html", ".htm"}, Archived: true, Previews: true, ShowsChecksum: true,
	write: func(out *bufio.Writer, d *document.Document, options Options) error {
		return page.Write(out, d, options.ShowInfo)
	},
}
