// Package document is what a format is given: a summary and tables. It knows no kind of report, and none of its texts is escaped.
package document

import (
	"slices"
	"strings"
	"time"
)

// Document is a report of any kind. Each part is made only if a format uses it. Formats share them, and so change none.
type Document struct {
	Time    time.Time
	Summary func(showInfo bool) *Summary
	// Overview is the figures and notes that follow the summary where there is room.
	Overview func(*Summary) []Block
	// Grid and Timeline may be nil.
	Grid     func() *Grid
	Timeline func() *Timeline
	Trend    []Run
	// Tables hold everything, and Flat is the first of them with rows for what was not read.
	Tables []Table
	Flat   Table
	List   List
	// Data is everything, as a struct with JSON keys.
	Data any
}

// Style is how a cell looks.
type Style uint8

// The styles.
const (
	Plain Style = iota
	Wrapped
	Caution
	Alarm
)

// Cell holds a text, some items, a time or a number.
type Cell struct {
	Text     string
	Items    []string
	Time     time.Time
	Number   int
	IsNumber bool
	Style    Style
}

// Styled returns the cell with a style.
func (c Cell) Styled(style Style) Cell {
	c.Style = style
	return c
}

// Equal reports whether two cells show the same.
func (c *Cell) Equal(other *Cell) bool {
	return c.Text == other.Text && c.Time.Equal(other.Time) && c.Number == other.Number && c.IsNumber == other.IsNumber &&
		c.Style == other.Style && slices.Equal(c.Items, other.Items)
}

// String returns the text, or the items. What joins them is in no field path outside quotes, and starts no new cell in any locale.
func (c Cell) String() string {
	if c.Items == nil {
		return c.Text
	}
	return strings.Join(c.Items, " | ")
}

// List is a table to search. After its first columns come the Filters, of which the first is the cluster, and then details.
type List struct {
	Table
	Filters int
	// Dated is set if a reader may want the rows of one period.
	Dated bool
}

// The first columns of a List. An anchor is one row's alone, and the values are three items each: a field, what is declared and what is live.
const (
	IDColumn = iota
	AnchorColumn
	BadgeColumn
	ObjectColumn
	WhatColumn
	ValuesColumn
	WhoColumn
	WhenColumn
	NextColumn
	FirstColumns
)

// Ranks bounds a row's rank, which is the Number of its mark. The rows of rank 0 matter most.
const Ranks = 8

// Block is a small table in an overview.
type Block struct {
	Heading string
	Header  []string
	Rows    [][]Cell
	// Notes is set if each row is a label and a long text.
	Notes bool
	// Lines, if set, is the title of a chart of the fourth and fifth columns.
	Lines string
}

// NotRead marks what nothing is known of.
const NotRead = "NOT READ"
