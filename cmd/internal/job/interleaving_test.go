package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fluxaudit/fluxaudit/cmd/internal/archive"
	"github.com/fluxaudit/fluxaudit/cmd/internal/state"
	"github.com/fluxaudit/fluxaudit/cmd/internal/store"
	"github.com/fluxaudit/fluxaudit/collect"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
	"github.com/fluxaudit/fluxaudit/render"
	"github.com/fluxaudit/fluxaudit/report"
)

// editedCluster has one object, which someone has just changed. The next reading has another, so only one run can record each.
func editedCluster(ctx context.Context, object string, at time.Time) (*snapshot.Snapshot, error) {
	dump := strings.NewReplacer("NAME", object, "TIME", at.Format(time.RFC3339)).Replace(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system, managedFields: [{manager: flux, operation: Apply, fieldsV1: {"f:spec": {"f:interval": {}}}}]}
spec: {interval: 10m}
status: {inventory: {entries: [{id: shop_NAME__ConfigMap, v: v1}]}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: NAME
  namespace: shop
  labels: {kustomize.toolkit.fluxcd.io/name: apps, kustomize.toolkit.fluxcd.io/namespace: flux-system}
  managedFields:
    - {manager: kustomize-controller, operation: Apply, fieldsV1: {"f:data": {"f:kept": {}}}}
    - {manager: kubectl-edit, operation: Update, time: "TIME", fieldsV1: {"f:data": {"f:mode": {}}}}
`)
	file := collect.File{Path: "prod.yaml", Context: "prod",
		Open: func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(dump)), nil }}
	return collect.Files(ctx, []collect.File{file}, collect.FileOptions{WholeCluster: true, Now: at})
}

// process is a run whose every use of the store waits for its turn, so that a seed fixes the order of the runs' steps.
type process struct {
	store.Store
	object string
	// turn lets it do one thing, and paused says that it waits for the next. paused is closed when it has ended.
	turn, paused      chan struct{}
	killed, committed bool
	err               error
	// busy lets one of its goroutines use the store at a time.
	busy sync.Mutex
}

var errKilled = errors.New("killed")

// wait takes busy, which the caller gives back.
func (p *process) wait() error {
	p.busy.Lock()
	if p.killed {
		return errKilled
	}
	p.paused <- struct{}{}
	<-p.turn
	if p.killed {
		return errKilled
	}
	return nil
}

func (p *process) List(ctx context.Context, folder string) (files, folders []string, err error) {
	defer p.busy.Unlock()
	if err := p.wait(); err != nil {
		return nil, nil, err
	}
	return p.Store.List(ctx, folder)
}

func (p *process) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	defer p.busy.Unlock()
	if err := p.wait(); err != nil {
		return nil, err
	}
	return p.Store.Open(ctx, name)
}

func (p *process) Remove(ctx context.Context, name string) error {
	defer p.busy.Unlock()
	if err := p.wait(); err != nil {
		return err
	}
	return p.Store.Remove(ctx, name)
}

func (p *process) Put(ctx context.Context, name string, fill func(io.Writer) error) error {
	defer p.busy.Unlock()
	if err := p.wait(); err != nil {
		return err
	}
	err := p.Store.Put(ctx, name, func(w io.Writer) error {
		p.busy.Unlock() // A copy opens its original.
		defer p.busy.Lock()
		return fill(w)
	})
	p.committed = p.committed || err == nil && path.Base(name) == archive.ManifestFile
	return err
}

// step lets it do one thing, and reports whether it goes on.
func (p *process) step() bool {
	p.turn <- struct{}{}
	_, running := <-p.paused
	return running
}

// simulation runs jobs against one archive.
type simulation struct {
	*testing.T
	*rand.Rand
	files   store.Store
	keep    int
	now     time.Time
	started []*process
	running []*process
}

func (s *simulation) tick() time.Time {
	s.now = s.now.Add(time.Minute)
	return s.now
}

func (s *simulation) start() {
	p := &process{Store: s.files, object: fmt.Sprint("edited-", len(s.started)), turn: make(chan struct{}), paused: make(chan struct{})}
	j := &Job{
		Archive: archive.Archive{Store: p}, Keep: archive.Retention{Count: s.keep}, Log: slog.New(slog.DiscardHandler), Now: s.tick,
		Formats: []render.Format{render.Markdown},
		Options: func(context.Context) (report.Options, []byte, error) { return report.Options{}, nil, nil },
		Read: func(ctx context.Context, _ *report.Options) (*snapshot.Snapshot, error) {
			return editedCluster(ctx, p.object, s.tick())
		},
	}
	go func() {
		defer close(p.paused)
		_, p.err = j.Run(s.Context())
	}()
	<-p.paused
	s.started, s.running = append(s.started, p), append(s.running, p)
}

// round starts some runs, each at any point of the others, and kills some of them.
func (s *simulation) round(runs int, killChance float64) {
	for runs > 0 || len(s.running) > 0 {
		if runs > 0 && (len(s.running) == 0 || s.IntN(8) == 0) {
			s.start()
			runs--
		}
		i := s.IntN(len(s.running))
		p := s.running[i]
		for range 1 + s.IntN(12) {
			p.killed = s.Float64() < killChance
			if !p.step() {
				s.running = slices.Delete(s.running, i, i+1)
				break
			}
		}
		if p.err != nil && !p.killed {
			s.Errorf("the run that saw %s failed: %v", p.object, p.err)
		}
	}
}

// damage cuts or removes one of the files that go from run to run.
func (s *simulation) damage() {
	name := []string{archive.SnapshotFile, archive.RegisterFile, archive.HistoryFile, archive.ManifestFile}[s.IntN(4)]
	files, _ := filepath.Glob(s.files.Locate("*/" + name)) // The pattern is valid.
	if len(files) == 0 {
		return
	}
	file := files[len(files)-1-s.IntN(min(len(files), 3))]
	info, err := os.Stat(file)
	if err == nil && name != archive.ManifestFile && s.IntN(3) == 0 {
		err = os.Remove(file)
	} else if err == nil {
		err = os.Truncate(file, max(0, info.Size()-5))
	}
	s.Log("damaged ", file)
	if err != nil {
		s.Fatal(err)
	}
}

func (s *simulation) checkRows() {
	recorded, err := state.LoadRegister(s.Context(), archive.Archive{Store: s.files}, s.now, report.Options{})
	if err != nil {
		s.Fatal(err)
	}
	rows := map[string]int{}
	for _, row := range report.RegisterOf(recorded.Ledger, report.RegisterQuery{}).Changes {
		rows[row.Object.Name]++
	}
	for _, p := range s.started {
		if p.committed && rows[p.object] != 1 {
			s.Fatalf("%s has %d rows", p.object, rows[p.object])
		}
	}
}

func simulate(t *testing.T, test func(*simulation)) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			files, err := store.At(t.TempDir(), store.Options{})
			if err != nil {
				t.Fatal(err)
			}
			s := &simulation{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), files: files, keep: 1 + int(seed%3)}
			s.now = time.Date(2027, 1, 1, 2, 0, 0, 0, time.UTC)
			test(s)
		})
	}
}

func TestOverlapsKillsAndDamageLoseNoRow(t *testing.T) {
	simulate(t, func(s *simulation) {
		for range 4 {
			s.round(1+s.IntN(3), 0.01)
			s.damage()
			s.round(1+s.IntN(2), 0.01)
			s.round(1, 0)
			s.checkRows()
		}
	})
}

func TestOverlapsAndKillsNeverLookLikeTampering(t *testing.T) {
	simulate(t, func(s *simulation) {
		for range 6 {
			s.round(1+s.IntN(3), 0.015)
			v, err := archive.Archive{Store: s.files}.Verify(s.Context(), s.now, nil)
			if !errors.Is(err, archive.ErrEmpty) && (err != nil || len(v.Problems) > 0) {
				s.Fatalf("%+v, %v", v, err)
			}
		}
		s.round(1, 0)
		s.checkRows()
		if runs, _ := filepath.Glob(s.files.Locate("2*/" + archive.ManifestFile)); len(runs) > s.keep {
			s.Errorf("retention kept %v", runs)
		}
	})
}
