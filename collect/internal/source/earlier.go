package source

import (
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// EarlierTexts returns a file of a checkout as it was at a time, and at a revision such as main@sha1:COMMIT, as far as Git has those.
// If the history does not reach back to that time, its oldest commit stands in. A file that a commit lacks is empty.
func EarlierTexts(dir, name string, at time.Time, revision string) (texts []string) {
	head := headCommit(dir)
	if head == "" {
		return nil
	}
	repository := repositoryOf(dir)
	then, _ := object.GetCommit(repository, plumbing.NewHash(head)) // Without it there is no history.
	for then != nil && !at.IsZero() && then.Committer.When.After(at) {
		parent, err := then.Parent(0)
		if err != nil {
			break
		}
		then = parent
	}
	applied, _ := object.GetCommit(repository, plumbing.NewHash(revision[strings.LastIndexAny(revision, ":/")+1:])) // It may be another's.
	for _, commit := range []*object.Commit{then, applied} {
		if commit == nil {
			continue
		}
		var text string
		if file, err := commit.File(name); err == nil {
			text, _ = file.Contents() // One that cannot be read counts as different.
		}
		texts = append(texts, text)
	}
	return texts
}
