package document

import (
	"bytes"
	"io"
	"iter"
	"runtime"
	"sync"
)

// Column has a Name for programs, and a Title for people.
type Column struct {
	Name, Title string
	Width       float64
}

// Table is rows that are made as they are read, since a large report never holds them all.
type Table struct {
	Name    string
	Columns []Column
	// Printed is how many of the last columns gather the others, for a table that is too wide to print.
	Printed int
	// Len counts the rows.
	Len func() int
	// Batches yields the rows in runs, which other goroutines may read. Only the latest few are valid.
	Batches func(few int) iter.Seq[Batch]
}

// Batch is the rows of a table from one number up to another. The first has 0.
type Batch struct {
	From, To int
	// Row makes a row's first cells, as many as there is room for.
	Row func(number int, into []Cell)
}

// texts are used again, since each grows to some megabytes.
var texts = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Write encodes the batches on every core, and writes each in turn as its slot comes round again.
func (t Table) Write(out io.Writer, encode func(*bytes.Buffer, Batch)) (err error) {
	type slot struct {
		sync.WaitGroup
		text *bytes.Buffer
	}
	slots, turn := make([]slot, runtime.GOMAXPROCS(0)+1), 0
	for i := range slots {
		slots[i].text, _ = texts.Get().(*bytes.Buffer)
		slots[i].text.Reset()
		defer texts.Put(slots[i].text)
	}
	writeNext := func() {
		turn = (turn + 1) % len(slots)
		slots[turn].Wait()
		if err == nil {
			_, err = slots[turn].text.WriteTo(out)
		}
	}
	for batch := range t.Batches(len(slots)) {
		slot := &slots[turn]
		slot.Go(func() { encode(slot.text, batch) })
		writeNext()
		if err != nil {
			break
		}
	}
	for range slots {
		writeNext()
	}
	return err
}
