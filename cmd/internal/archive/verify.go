package archive

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"reflect"
	"slices"
	"time"
)

// ErrEmpty reports an archive that has no run.
var ErrEmpty = errors.New("it holds no run")

// Verification is what checking an archive showed.
type Verification struct {
	Runs, Files int
	// Problems name each file or run that is not as it was recorded.
	Problems []string
	// NoDigests are the runs that recorded none, and Removed those that another names and that retention accounts for.
	NoDigests, Removed []string
	// Unrecorded are files in a run's folder that the run did not write.
	Unrecorded []string
	// Updating is set if latest is between two runs, because one is copying itself there or was killed while it did.
	Updating bool
	// Newest is the newest run, and Digests has the SHA-256 of each run's manifest. That of the newest vouches for all.
	Newest  string
	Digests map[string]string
	// SignedSince is that of the newest run, if the signatures were checked.
	SignedSince time.Time
}

func (v *Verification) fault(format string, args ...any) {
	v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
}

// Verify checks every file against its run's manifest, and every manifest against the run that follows it.
// With keys, one of them must have signed each manifest.
func (a Archive) Verify(ctx context.Context, now time.Time, keys *Keys) (v *Verification, err error) {
	err = a.Steadily(ctx, now, func(runs Runs) (bool, error) {
		v, err = a.verify(ctx, runs)
		if err == nil && keys != nil {
			err = a.verifySignatures(ctx, runs, keys, v)
		}
		return err == nil && len(v.Problems) == 0 && v.Runs > 0, err
	})
	if err == nil && v.Runs+len(v.Problems) == 0 {
		err = fmt.Errorf("%s: %w", a.Locate(""), ErrEmpty)
	}
	return v, err
}

func (a Archive) verify(ctx context.Context, runs Runs) (*Verification, error) {
	v := &Verification{Digests: map[string]string{}}
	var sound Runs
	for _, run := range runs {
		switch {
		case mayPass(run.Err):
			return nil, run.Err
		case run.Err != nil:
			v.fault("%v", run.Err)
		case !run.OnlyInLatest:
			sound, v.Digests[run.ID] = append(sound, run), run.digest
			if err := a.verifyFiles(ctx, run.ID, run.Manifest, nil, v); err != nil {
				return nil, err
			}
		}
	}
	v.Runs = len(sound)
	if v.Runs > 0 {
		v.Newest = sound[0].ID
	}
	v.checkLinks(runs)
	return v, a.verifyLatest(ctx, sound, v)
}

func (a Archive) verifySignatures(ctx context.Context, runs Runs, keys *Keys, v *Verification) error {
	for _, run := range runs {
		switch err := a.checkSignature(ctx, run, keys); {
		case errors.Is(err, errUnsigned) || errors.Is(err, errBadSignature):
			v.fault("%s %v", a.Locate(path.Join(run.ID, ManifestFile)), err)
		case err != nil:
			return err
		case run.ID == v.Newest:
			v.SignedSince = run.SignedSince
		}
	}
	return nil
}

// verifyFiles lets a file be as it is in one of the other runs, too.
func (a Archive) verifyFiles(ctx context.Context, folder string, m Manifest, others Runs, v *Verification) error {
	present, _, err := a.List(ctx, folder)
	if err != nil {
		return err
	}
	for _, name := range present {
		if name != ManifestFile && !isBesideManifest(name) && !slices.Contains(m.Files, name) {
			v.Unrecorded = append(v.Unrecorded, a.Locate(path.Join(folder, name)))
		}
	}
	for _, name := range m.Files {
		file := path.Join(folder, name)
		digest, err := a.digestOf(ctx, file)
		switch {
		case err != nil:
			return err
		case digest != "" && m.SHA256 == nil:
		case digest != "" && digest == m.SHA256[name]:
			v.Files++
		case slices.ContainsFunc(others, func(other Run) bool { return other.SHA256 != nil && other.SHA256[name] == digest }):
			v.Updating = true
		case digest == "":
			v.fault("%s is missing", a.Locate(file))
		default:
			v.Files++
			v.fault("%s was changed: its SHA-256 is not the one that its run recorded", a.Locate(file))
		}
	}
	return nil
}

// digestOf is empty for a file that is not there.
func (a Archive) digestOf(ctx context.Context, name string) (string, error) {
	sum := sha256.New()
	err := a.read(ctx, name, func(r io.Reader) error {
		_, err := io.Copy(sum, r)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (v *Verification) checkLinks(runs Runs) {
	for _, run := range runs {
		if run.Err == nil && run.SHA256 == nil {
			v.NoDigests = append(v.NoDigests, run.ID)
		}
		for _, earlier := range run.Follows {
			if digest := v.Digests[earlier.ID]; digest != "" && earlier.SHA256 != "" && digest != earlier.SHA256 {
				v.fault("%s was changed: its SHA-256 is not the one that the run %s recorded", path.Join(earlier.ID, ManifestFile), run.ID)
			}
		}
	}
	var missing []string
	v.Removed, missing = runs.Absent()
	for _, id := range missing {
		v.fault("the run %s is missing: a later run or %s names it, and retention did not remove it", id, latestFolder)
	}
}

// verifyLatest checks the copy, which also shows if the newest run's manifest was changed.
func (a Archive) verifyLatest(ctx context.Context, runs Runs, v *Verification) error {
	copied, err := a.ManifestOf(ctx, latestFolder)
	if mayPass(err) {
		return err
	}
	arriving, failure := a.arrivingInLatest(ctx, runs, copied)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case failure != nil:
		return failure
	case absent && len(arriving) > 0:
		v.Updating = true
	case absent && len(runs) > 0 && runs[0].SHA256 != nil:
		v.fault("%s is missing, so nothing shows that %s is the newest run", a.Locate(path.Join(latestFolder, ManifestFile)), runs[0].ID)
	case absent:
	case err != nil:
		v.fault("%v", err)
	default:
		if i := runs.Index(copied.ID); i >= 0 && !copied.isCopyOf(runs[i].Manifest) {
			v.fault("%s or %s was changed: they differ", a.Locate(path.Join(copied.ID, ManifestFile)),
				a.Locate(path.Join(latestFolder, ManifestFile)))
		}
		return a.verifyFiles(ctx, latestFolder, copied, arriving, v)
	}
	return nil
}

// arrivingInLatest returns the runs of which files may be in latest ahead of their manifest.
// A run that has not finished may be copying itself, or any newer one.
func (a Archive) arrivingInLatest(ctx context.Context, runs Runs, copied Manifest) (arriving Runs, err error) {
	for i, run := range runs {
		if run.Sequence+1 < copied.Sequence {
			break // It ended before that run began.
		}
		if unfinished, err := a.IsUnfinished(ctx, run.ID); err != nil {
			return nil, err
		} else if unfinished {
			arriving = runs[:i+1]
		}
	}
	return arriving, nil
}

func (m Manifest) isCopyOf(original Manifest) bool {
	if original.Format < 3 {
		original.text, original.digest = m.text, m.digest
		original.Files = slices.DeleteFunc(slices.Clone(original.Files),
			func(name string) bool { return name == HistoryFile || name == CarriedFile || name == RegisterFile })
	}
	return reflect.DeepEqual(m, original)
}
