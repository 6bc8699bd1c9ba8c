package advice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/internal/words"
	"github.com/fluxaudit/fluxaudit/report/internal/model"
	"github.com/fluxaudit/fluxaudit/report/internal/verdict"
)

// Values returns what may be shown of the fields' values, as the claim's manifest compared them. The claim may be nil.
func (a Adviser) Values(claim *verdict.Claim, fields []snapshot.Path) []model.Value {
	if claim == nil || claim.Manifest == nil {
		return nil
	}
	return a.ValuesIn(claim.Manifest, fields)
}

// ValuesIn is Values, for a manifest.
func (a Adviser) ValuesIn(manifest *snapshot.Manifest, fields []snapshot.Path) (values []model.Value) {
	for _, v := range manifest.Values {
		shown := v.Declared+v.Live != "" && (!v.OnRequest || a.Cluster.Fleet.ShowsValues)
		if shown && slices.ContainsFunc(fields, v.Field.Within) {
			values = append(values, model.Value{Field: a.FieldName(v.Field), Declared: v.Declared, Live: v.Live})
		}
	}
	return values
}

// Compared reads "The image is app:hotfix, and the chart says app:1.0.0.", for the first few values.
func (a Adviser) Compared(claim *verdict.Claim, values []model.Value) string {
	const few = 3
	var sentences []string
	for _, v := range values[:min(len(values), few)] {
		name := v.Field
		if field, err := snapshot.ParsePath(v.Field); err == nil && field.Name() != "" {
			name = field.Name()
		}
		declared := " says " + v.Declared
		if v.Declared == "" {
			declared = " does not set it"
		}
		sentences = append(sentences, "Now "+words.Clip(name)+" is "+cmp.Or(v.Live, "not set")+", and "+claim.Traits().Declarer+declared+".")
	}
	return strings.Join(sentences, " ")
}
