// Package tables makes a document of each kind of report.
package tables

import (
	"iter"
	"slices"
	"time"

	"github.com/fluxaudit/fluxaudit/render/internal/document"
)

type cell = document.Cell

func text[S ~string](s S) cell   { return cell{Text: string(s)} }
func wrapped(s string) cell      { return cell{Text: s, Style: document.Wrapped} }
func items(texts ...string) cell { return cell{Items: texts} }
func date(at time.Time) cell     { return cell{Time: at} }
func number(n int) cell          { return cell{Number: n, IsNumber: true} }

// column is one of a table of T.
type column[T any] struct {
	name, title string
	width       float64
	cell        func(*T) cell
}

// batchSize is some milliseconds of work. With less, workers sleep so often that the kernel keeps them on one core.
const batchSize = 2048

func tableOf[T any](name string, rows iter.Seq[T], columns []column[T], printed ...column[T]) document.Table {
	table := document.Table{Name: name, Printed: len(printed)}
	columns = slices.Concat(columns, printed)
	for _, c := range columns {
		table.Columns = append(table.Columns, document.Column{Name: c.name, Title: c.title, Width: c.width})
	}
	table.Len = func() (count int) {
		for range rows {
			count++
		}
		return count
	}
	table.Batches = func(few int) iter.Seq[document.Batch] {
		return func(yield func(document.Batch) bool) {
			batches, turn, from := make([][]T, few), 0, 0
			for row := range rows {
				batches[turn] = append(batches[turn], row)
				if len(batches[turn]) < batchSize {
					continue
				}
				if !yield(batchOf(from, batches[turn], columns)) {
					return
				}
				turn, from = (turn+1)%few, from+batchSize
				batches[turn] = batches[turn][:0]
			}
			yield(batchOf(from, batches[turn], columns))
		}
	}
	return table
}

func batchOf[T any](from int, rows []T, columns []column[T]) document.Batch {
	return document.Batch{From: from, To: from + len(rows), Row: func(number int, into []cell) {
		for i := range into {
			into[i] = columns[i].cell(&rows[number-from])
		}
	}}
}

// joined yields some values after others.
func joined[T any](parts ...iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, part := range parts {
			for value := range part {
				if !yield(value) {
					return
				}
			}
		}
	}
}

func valuesOf[T any](pointers []*T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, pointer := range pointers {
			if !yield(*pointer) {
				return
			}
		}
	}
}

func note(label, value string) []cell { return []cell{text(label), wrapped(value)} }
