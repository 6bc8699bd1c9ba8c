package workbook

import "io"

const pageSize = 64 << 10

// pages holds bytes in memory. A bytes.Buffer doubles as it grows, and would take three times the size of a fleet's workbook (BenchmarkPages).
type pages struct {
	all  []*[pageSize]byte
	size int64
}

func (p *pages) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0; {
		if p.size%pageSize == 0 {
			p.all = append(p.all, new([pageSize]byte))
		}
		n := copy(p.all[p.size/pageSize][p.size%pageSize:], rest)
		p.size += int64(n)
		rest = rest[n:]
	}
	return len(text), nil
}

func (p *pages) ReadAt(into []byte, at int64) (n int, err error) {
	wanted := into[:max(0, min(int64(len(into)), p.size-at))]
	for n < len(wanted) {
		from := at + int64(n)
		n += copy(wanted[n:], p.all[from/pageSize][from%pageSize:])
	}
	if n < len(into) {
		err = io.EOF
	}
	return n, err
}
