package dump

import (
	"runtime"
	"slices"
	"sync"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
)

const batchSize = 256 << 10

// batch is some pieces, with the buffer that holds their text.
type batch struct {
	pieces []piece
	text   []byte
}

// workers decode pieces on every core. The goroutine that adds them is one, whenever the others have enough to do,
// so that no core sleeps while there is work. BenchmarkWorkers shows them about three times as fast as an errgroup task for each piece.
type workers struct {
	work    func(*decode.Decoder, piece)
	own     *decode.Decoder
	filling batch
	// Batches go to the others when they are full, and come back as spares.
	full, spares chan batch
	others       sync.WaitGroup
}

func startWorkers(newDecoder func() *decode.Decoder, work func(*decode.Decoder, piece)) *workers {
	others := runtime.GOMAXPROCS(0) - 1
	w := &workers{work: work, own: newDecoder(), full: make(chan batch, 3*others), spares: make(chan batch, 4*others+1)}
	for range others {
		w.others.Go(func() { w.drain(newDecoder()) })
	}
	return w
}

// add copies a piece's text, and reports whether that took a new batch.
func (w *workers) add(p piece) (renewed bool) {
	renewed = len(w.filling.text)+len(p.text) > cap(w.filling.text)
	if renewed {
		select {
		case w.full <- w.filling:
		default:
			w.decode(w.own, w.filling)
		}
		var spare batch
		select {
		case spare = <-w.spares:
		default:
		}
		w.filling = batch{spare.pieces[:0], slices.Grow(spare.text[:0], max(batchSize, len(p.text)))}
	}
	start := len(w.filling.text)
	w.filling.text = append(w.filling.text, p.text...)
	p.text = slices.Clip(w.filling.text[start:])
	w.filling.pieces = append(w.filling.pieces, p)
	return renewed
}

func (w *workers) drain(decoder *decode.Decoder) {
	for next := range w.full {
		w.decode(decoder, next)
	}
}

func (w *workers) decode(decoder *decode.Decoder, next batch) {
	for _, p := range next.pieces {
		w.work(decoder, p)
	}
	select {
	case w.spares <- next:
	default:
	}
}

// finish returns once every piece is decoded.
func (w *workers) finish() {
	close(w.full)
	w.decode(w.own, w.filling)
	w.drain(w.own)
	w.others.Wait()
}
