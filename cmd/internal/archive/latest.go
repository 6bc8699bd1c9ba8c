package archive

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
)

// publish copies the newest run to latest, again and again until no newer one has finished meanwhile.
func (a Archive) publish(ctx context.Context) error {
	var published string
	var failure error
	for {
		newest, err := a.newest(ctx)
		if err != nil {
			return err
		}
		if newest.ID == published {
			return failure
		}
		published, failure = newest.ID, a.copyToLatest(ctx, newest)
	}
}

func (a Archive) newest(ctx context.Context) (manifest, error) {
	ids, err := a.runs(ctx)
	for _, id := range ids {
		if m, err := a.manifestOf(ctx, id); err == nil && m.ID == id {
			return m, nil
		}
	}
	return manifest{}, errors.Join(err, ctx.Err(), errors.New("the run that was just stored cannot be read back"))
}

func (a Archive) copyToLatest(ctx context.Context, m manifest) error {
	before, _ := a.manifestOf(ctx, latestFolder) // Without one, nothing there is known to be ours.
	m.Files = slices.DeleteFunc(m.Files, func(name string) bool { return name == historyFile || name == carriedFile })
	for _, name := range m.Files {
		err := a.read(ctx, path.Join(m.ID, name), func(r io.Reader) error {
			return a.Put(ctx, path.Join(latestFolder, name), func(w io.Writer) error {
				_, err := io.Copy(w, r)
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	var err error
	for _, name := range before.Files {
		if !slices.Contains(m.Files, name) && isOwn(name) {
			err = errors.Join(err, a.Remove(ctx, path.Join(latestFolder, name)))
		}
	}
	return errors.Join(err, a.Put(ctx, path.Join(latestFolder, ManifestFile), m.write))
}
