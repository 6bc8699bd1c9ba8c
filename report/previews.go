package report

import (
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/report/internal/preview"
)

// PreviewClusters is PreviewChange for one change to several clusters. There must be at least one.
func PreviewClusters(previews []snapshot.Preview, options Options) (*Report, error) {
	return preview.Run(previews, options)
}
