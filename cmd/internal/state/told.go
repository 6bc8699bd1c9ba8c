package state

import "slices"

// Told holds a digest of each gap that lasts, and of the findings that were news in the last few runs.
type Told struct {
	Gaps []uint32 `json:"gaps"`
	// News is by the sequence number of the run. Each list is sorted.
	News map[int][]uint32 `json:"news"`
	// Checked is what the light checks have told.
	Checked Checked `json:"checked,omitzero"`
}

// HasFinding reports whether a run need not tell of a new finding, because a run that it retries or overlaps did.
// A finding that ends and comes back takes a run in between, and so is told again.
func (t *Told) HasFinding(sequence int, digest uint32) bool {
	for teller, digests := range t.News {
		if _, found := slices.BinarySearch(digests, digest); found && teller+1 >= sequence {
			return true
		}
	}
	return false
}

// AddFindings records a run's news, and forgets that of runs which no other can still overlap.
func (t *Told) AddFindings(sequence int, digests []uint32) {
	const runsKept = 10
	news := map[int][]uint32{}
	for teller, told := range t.News {
		if teller > sequence-runsKept && teller < sequence+runsKept {
			news[teller] = told
		}
	}
	if len(digests) > 0 {
		news[sequence] = slices.Compact(slices.Sorted(slices.Values(append(digests, news[sequence]...))))
	}
	t.News = news
}

// Checked holds digests of what the light checks have told. Each list is sorted.
type Checked struct {
	// Sequence is the number of the run that comes after those checks.
	Sequence int `json:"sequence"`
	// Lasting are, by context, the facts that every check has seen since one told them. One that ends and comes back is news again.
	Lasting map[string][]uint32 `json:"lasting"`
	// Once are the gaps and states told since the last run. They may come and go by themselves, so no check repeats them before the next.
	Once []uint32 `json:"once"`
}

// ForRun returns what a run with that number need not tell. What the checks kept quiet about, it does tell.
func (c Checked) ForRun(sequence int) Checked {
	if c.Sequence < sequence {
		return Checked{} // The checks have stopped.
	}
	return Checked{Lasting: c.Lasting}
}

// ForCheck returns what a check before the run with that number need not tell.
func (c Checked) ForCheck(sequence int) Checked {
	if c.Sequence < sequence {
		return c.ForRun(sequence - 1) // The last check may have seen more than the run that began before it.
	}
	return c
}
