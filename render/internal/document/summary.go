package document

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/words"
)

// Summary is what a reader sees first, in the order in which it matters.
type Summary struct {
	Title string
	// Conclusion is for someone who reads nothing else. It never calls clean what was not read.
	Conclusion string
	// Alarming is set if there is an error or an open outage, or something was not read.
	Alarming bool
	// Coverage says how much was read, and Gaps what was not.
	Coverage string
	Gaps     []string
	// Notices are what every reader must know, and Facts are further counts.
	Notices, Facts []string
	// Counts are the main figures.
	Counts []Count
	// Columns head the Cells of the items.
	Columns  []string
	Sections []Section
	Remarks  []Remarks
	// NamesShown is how many of an item's objects to name where room is short.
	NamesShown int
	// HiddenInfo counts the findings that are in no section.
	HiddenInfo int
	// Explain is a command that tells more of the first item.
	Explain string
	Stamp   string
}

// Count is one figure with its label.
type Count struct {
	Label string
	N     int
}

// Section is the items of one kind, worst first.
type Section struct {
	Heading string
	// Category is what a filter calls its items. It may be empty.
	Category string
	// Done is set if its items need no action, and Folded if they are shown only on request.
	Done, Folded bool
	Items        []*Item
}

// Remarks are some lines under a heading. Urgent ones come before the sections where room is short.
type Remarks struct {
	Heading, Noun string
	Lines         []string
	Urgent        bool
}

// Item is one thing to act on: one cause on many objects, or all that was found on one.
type Item struct {
	// Badge is its severity or status, and Tags say more in a word or two.
	Badge string
	Tags  []string
	// Before and After stand around the names of its objects, in a sentence that says who did what and when. Also has more on one object.
	Before, After string
	Also          []string
	// Objects names the first of Count objects.
	Objects []Object
	Count   int
	// Next says what happens next to every one of its objects. It may be empty.
	Next string
	// FirstSteps has each first step of the advice once.
	FirstSteps []string
	Parts      []*Part
	// Values are the changed fields of an item on one object. A format folds them away.
	Values []string
	// IsAction is set if the first object and part are what someone did, and the others its results.
	IsAction bool
	// Cells are the item as a row of a table.
	Cells []string
}

// Object is a kind, and the rest of a name.
type Object struct{ Kind, Name string }

func (o Object) String() string { return o.Kind + " " + o.Name }

// Part is the objects of an item that have one applier and one message.
type Part struct {
	Places []Place
	Count  int
	// Applier is its applier's kind.
	Applier, Message, Advice string
}

// Place is an object with its finding's or row's id, its anchor in a List, and the command that carries out the advice on it.
type Place struct {
	Name, ID, Anchor, Command string
	// Sources are where its fields are declared.
	Sources []Link
}

// Link is a text with an address, which may be empty. The address is https, and has no character that any markup would read.
type Link struct {
	Text, URL string
	// IsInAdvice is set if the advice beside it has the text.
	IsInAdvice bool
}

// Commands returns those of the part's places, each once.
func (p *Part) Commands() (commands []string) {
	for _, place := range p.Places {
		if place.Command != "" && !slices.Contains(commands, place.Command) {
			commands = append(commands, place.Command)
		}
	}
	return commands
}

// Sentence says what happened, and names at most that many of the item's objects.
func (i *Item) Sentence(most int) string {
	if i.IsAction && i.Count > 1 {
		return i.Before + i.Objects[0].String() + i.After + ", which changed " + names(i.Objects[1:], most, i.Count-1) + "."
	}
	return i.Before + names(i.Objects, most, i.Count) + i.After + "."
}

// Whole is Sentence, with what else was found on the object.
func (i *Item) Whole(most int) string {
	return strings.Join(append([]string{i.Sentence(most)}, i.Also...), " ")
}

// Outlook says what happens next, with the details if they hold for all of the item's objects.
func (i *Item) Outlook() string {
	first := i.Parts[0].Message
	holdsForAll := i.Unlisted() == 0 && !slices.ContainsFunc(i.Parts, func(p *Part) bool { return p.Message != first })
	if i.Next == "" || i.Count == 1 || i.IsAction || holdsForAll {
		return first
	}
	return i.Next
}

func names(objects []Object, most, count int) string {
	var names []string
	for n, object := range objects[:min(len(objects), most)] {
		names = append(names, object.String())
		if n > 0 && object.Kind == objects[n-1].Kind {
			names[n] = object.Name // The kind is said once.
		}
	}
	if more := count - len(names); more > 0 {
		names = append(names, strconv.Itoa(more)+" more")
	}
	return words.List(names)
}

// Unlisted counts the item's objects that are in no part.
func (i *Item) Unlisted() int {
	left := i.Count
	for _, part := range i.Parts {
		left -= part.Count
	}
	return max(left, 0)
}

// First returns the first few items that need action.
func (s *Summary) First(few int) (items []*Item) {
	for _, section := range s.Sections {
		if !section.Done && !section.Folded {
			items = append(items, section.Items[:min(len(section.Items), few-len(items))]...)
		}
	}
	return items
}

// Abridged returns the item with a few of its names, and the advice on one object for each kind of applier.
func (i *Item) Abridged() *Item {
	if i.Count == 1 {
		return i
	}
	const few = 6
	short := *i
	short.Objects, short.Parts = i.Objects[:min(len(i.Objects), few)], nil
	for _, part := range i.Parts {
		if !slices.ContainsFunc(short.Parts, func(kept *Part) bool { return kept.Applier == part.Applier }) {
			one := *part
			one.Places, one.Count = part.Places[:1], 1
			short.Parts = append(short.Parts, &one)
		}
	}
	return &short
}
