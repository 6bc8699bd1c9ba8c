// Package packed keeps findings compressed in memory, and gives them back worst first.
package packed

import (
	"iter"
	"sync"
	"time"
	"weak"

	"github.com/fluxaudit/fluxaudit/report/internal/model"
)

// Block holds the findings of some neighbouring objects as compressed bytes. A fleet can have more findings than objects,
// and BenchmarkStore shows that this takes a small part of the memory of a slice of them, and less time than compressed gob.
type Block struct {
	// compressed holds every distinct text end to end, then the spans of the listed texts, then the records of each urgency.
	compressed []byte
	textSize   int
	listed     int
	records    [model.Urgencies]span
	extras     []extra

	mu    sync.Mutex
	inUse weak.Pointer[opened]
}

// span is a part of a block's bytes, or of its listed texts.
type span struct{ from, to int }

// Position is where a finding's record begins among those of its urgency.
type Position struct{ Urgency, offset int }

// extra is the part of a finding that is no text.
type extra struct {
	firstSeen time.Time
	waiver    *model.Waiver
	contested bool
}

// codec writes or reads the parts of a finding.
type codec interface {
	// texts are repeated together by many findings, text by some, and unique by hardly any.
	texts(...*string)
	text(*string)
	unique(*string)
	list(*[]string)
	values(*[]model.Value)
	places(*[]model.Place)
	applier(**model.Applier)
	rest(*model.Finding)
}

// eachField is the one list of a finding's fields. Advice and Command are made from Steps.
func eachField(f *model.Finding, c codec, common *[11]*string) {
	*common = [...]*string{
		&f.Rule, (*string)(&f.Severity), (*string)(&f.Verdict), &f.Within, (*string)(&f.Change), &f.Context, &f.Team,
		&f.Object.APIVersion, &f.Object.Kind, (*string)(&f.Category), (*string)(&f.Harm),
	}
	c.texts(common[:]...)
	c.text(&f.Object.Namespace)
	c.unique(&f.Object.Name)
	c.unique(&f.ID)
	c.text(&f.PartOf)
	c.texts(append(common[:0], &f.Headline.Verb, &f.Headline.FieldVerb, &f.Headline.Before, &f.Headline.After, &f.Summary)...)
	c.text(&f.Message)
	c.text(&f.Detail)
	first := &f.Steps.First
	c.texts(append(common[:0], &first.Before, &first.Applier, &first.Place, &first.After, &f.Steps.Caveat, &f.Steps.Prose)...)
	c.unique(&f.Steps.Command)
	c.list(&f.Fields)
	c.list(&f.Managers)
	c.list(&f.Users)
	c.list(&f.Evidence)
	c.list(&f.Assumptions)
	c.values(&f.Values)
	c.places(&f.DeclaredAt)
	c.unique(&f.Undo)
	c.applier(&f.Applier)
	c.rest(f)
}

// Blocks are the findings of one context, in the order of its objects.
type Blocks []*Block

// InOrder yields the findings of one context after another's.
func InOrder(contexts ...Blocks) iter.Seq[model.Finding] {
	return func(yield func(model.Finding) bool) {
		for _, context := range contexts {
			if !context.worstFirst(yield) {
				return
			}
		}
	}
}

// worstFirst keeps the order of findings that are equally urgent. It reports whether yield wanted them all.
func (all Blocks) worstFirst(yield func(model.Finding) bool) bool {
	opened := make([]*decoder, len(all))
	var f model.Finding
	for rank := model.Urgencies - 1; rank >= 0; rank-- {
		for i, block := range all {
			records := block.records[rank]
			if records.from == records.to {
				continue
			}
			if opened[i] == nil {
				opened[i] = block.open()
			}
			d := opened[i]
			for d.at = records.from; d.at < records.to; {
				d.next(&f)
				if !yield(f) {
					return false
				}
			}
		}
	}
	return true
}
