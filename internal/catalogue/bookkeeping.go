package catalogue

import (
	_ "embed"
	"iter"
	"strings"
)

//go:embed bookkeeping.tsv
var bookkeepingTable string

type bookkeepingKey struct {
	key, manager string
	isPrefix     bool
}

// bookkeeping holds the keys by their first byte, so that a lookup compares few of them.
var bookkeeping = func() (byFirst [256][]bookkeepingKey) {
	for cells := range rows(bookkeepingTable) {
		byFirst[cells[0][0]] = append(byFirst[cells[0][0]], bookkeepingKey{cells[0], cells[3], cells[1] == "prefix"})
	}
	return byFirst
}()

// rows yields the cells of a table's lines, with an empty one for an optional last column.
func rows(table string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(table) {
			if !strings.HasPrefix(line, "#") && !yield(append(strings.Split(strings.TrimSpace(line), "\t"), "")) {
				return
			}
		}
	}
}

// IsBookkeeping reports whether a label or annotation is a controller's record of its own work. The manager may be empty.
func IsBookkeeping(key, manager string) bool {
	if key == "" {
		return false
	}
	for _, known := range bookkeeping[key[0]] {
		if (known.key == key || known.isPrefix && strings.HasPrefix(key, known.key)) && (known.manager == "" || known.manager == manager) {
			return true
		}
	}
	return false
}
