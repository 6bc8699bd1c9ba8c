package chart

import (
	"bytes"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// SchemaNames reports whether the schema of the chart, or of a subchart, has a property of that name at any depth.
func (c *Chart) SchemaNames(name string) bool {
	return bytes.Contains(c.helm.Schema, []byte(`"`+name+`":`)) ||
		slices.ContainsFunc(c.helm.Dependencies(), func(sub *helmchart.Chart) bool { return (&Chart{helm: sub}).SchemaNames(name) })
}
