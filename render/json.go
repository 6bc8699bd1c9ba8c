package render

import (
	"bufio"

	"github.com/fluxaudit/fluxaudit/internal/safetext"
	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

var jsonFormat = FormatInfo{
	Format: JSON, Extensions: []string{".json"}, Archived: true, Previews: true, ShowsChecksum: true,
	write: func(out *bufio.Writer, d *document.Document, _ Options) error { return encodeJSON(out, d.Data) },
}

const schemaVersion = 1

func encodeJSON[T any](out *bufio.Writer, data T) error { return safetext.WriteJSON(out, data) }
