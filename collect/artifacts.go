package collect

import (
	"context"
	"errors"
	"io"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fluxaudit/fluxaudit/collect/internal/artifact"
	"github.com/fluxaudit/fluxaudit/collect/internal/source"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// downloads holds what came of each artifact. A tree serves every context whose source has that digest, and a failure only its own.
type downloads struct {
	// mu guards these, and the TreeCache.
	mu         sync.Mutex
	downloader *artifact.Downloader
	byDigest   map[string]*sharedDownload
	failures   map[sourceIn]error
}

type sharedDownload struct {
	// turn is held by the context that is trying.
	turn chan struct{}
	got  source.Fetched
}

type sourceIn struct {
	home *snapshot.Context
	ref  snapshot.Ref
}

func (s *sources) downloader() *artifact.Downloader {
	s.downloads.mu.Lock()
	defer s.downloads.mu.Unlock()
	if s.downloads.downloader == nil {
		addresses := map[string]*url.URL{}
		for _, controller := range s.Controllers {
			addresses[controller.Context] = controller.Address
		}
		s.downloads.downloader = &artifact.Downloader{Controllers: addresses, Asked: s.RequireArtifacts}
		s.downloads.byDigest, s.downloads.failures = map[string]*sharedDownload{}, map[sourceIn]error{}
	}
	return s.downloads.downloader
}

// downloadAll fetches for several contexts at once, so that the routes that hang in a fleet do so together.
func (s *sources) downloadAll(ctx context.Context, wanted map[*snapshot.Context][]snapshot.Ref) {
	const contextsAtOnce = 16
	var group errgroup.Group
	group.SetLimit(contextsAtOnce)
	for home, refs := range wanted {
		group.Go(func() error {
			for _, ref := range refs {
				s.download(ctx, home, ref)
			}
			return nil
		})
	}
	_ = group.Wait() // No task fails.
}

// download returns the files of a source's artifact. They are Missing if the context has no way to any artifact.
func (s *sources) download(ctx context.Context, home *snapshot.Context, ref snapshot.Ref) source.Fetched {
	downloader, object := s.downloader(), home.Find(ref)
	if !downloader.Serves(home) {
		return source.Fetched{Missing: ref}
	}
	got := source.Fetched{Err: errors.New("the source was not read, or has no artifact yet")}
	if object != nil && object.Details().Artifact != nil {
		got = s.downloadOnce(ctx, sourceIn{home, ref}, object.Detail.Artifact)
	}
	if errors.Is(got.Err, artifact.ErrUnreached) {
		return source.Fetched{Missing: ref}
	} else if got.Err != nil {
		downloader.Miss(home, ref, got.Err)
	}
	return got
}

// longestWait is how long a context waits for another's download of the same artifact, whose route may hang.
const longestWait = 5 * time.Second

func (s *sources) downloadOnce(ctx context.Context, of sourceIn, wanted *snapshot.Artifact) source.Fetched {
	key := wanted.Digest + " " + wanted.Revision
	shared, _ := s.downloads.lookUp(key, of)
	select {
	case shared.turn <- struct{}{}:
		defer func() { <-shared.turn }()
	case <-time.After(longestWait):
	}
	_, got := s.downloads.lookUp(key, of)
	if got.Tree != nil || got.Err != nil {
		return got
	}
	err := s.downloads.downloader.Download(ctx, of.home, wanted, func(packed io.Reader) (err error) {
		got.Tree, err = source.Unpack(packed, wanted.Revision)
		return err
	})
	s.downloads.mu.Lock()
	defer s.downloads.mu.Unlock()
	if got.Tree == nil {
		s.downloads.failures[of] = err
		return source.Fetched{Err: err}
	}
	shared.got = s.Once(key, func() source.Fetched { return got })
	if shared.got.Tree != got.Tree {
		_ = got.Tree.Remove() // Another context was quicker. A folder that stays is in the temporary one.
	}
	return shared.got
}

func (d *downloads) lookUp(key string, of sourceIn) (*sharedDownload, source.Fetched) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byDigest[key] == nil {
		d.byDigest[key] = &sharedDownload{turn: make(chan struct{}, 1)}
	}
	shared := d.byDigest[key]
	if shared.got.Tree != nil {
		return shared, shared.got
	}
	return shared, source.Fetched{Err: d.failures[of]}
}
