package upstream

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	gittransport "github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

var errNoSuchRef = errors.New("the repository has no such branch or tag")

// fromGit returns a pack with one commit. It speaks only HTTP, since Git's other ways run a program or use the caller's keys.
func fromGit(ctx context.Context, address Address) ([]byte, error) {
	if !isHTTP(address.Repository) {
		return nil, errors.New("only http and https addresses are fetched")
	}
	endpoint, err := gittransport.NewEndpoint(address.Repository)
	if err != nil {
		return nil, errBadURL
	}
	session, err := githttp.NewClient(httpClient(transport)).NewUploadPackSession(endpoint, nil)
	if err != nil {
		return nil, describe(err)
	}
	defer func() { _ = session.Close() }() // It holds nothing.
	refs, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return nil, describeGit(err)
	}
	wanted, found := commitOf(refs, address)
	if !found {
		return nil, errNoSuchRef
	}
	request := packp.NewUploadPackRequest()
	request.Wants, request.Depth = []plumbing.Hash{wanted}, packp.DepthCommits(1)
	if err := request.Capabilities.Set(capability.Shallow); err != nil {
		return nil, err
	}
	pack, err := session.UploadPack(ctx, request)
	if err != nil {
		return nil, describeGit(err)
	}
	return readAll(pack)
}

func isHTTP(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

// commitOf may return an annotated tag, for which a server sends its commit too.
func commitOf(refs *packp.AdvRefs, address Address) (_ plumbing.Hash, found bool) {
	name := address.Reference
	switch {
	case plumbing.IsHash(name):
		return plumbing.NewHash(name), true
	case address.Version != "":
		var tags []string
		for ref := range refs.References {
			if tag, isTag := strings.CutPrefix(ref, "refs/tags/"); isTag {
				tags = append(tags, tag)
			}
		}
		slices.Sort(tags)
		i := newest(tags, address.Version)
		if i < 0 {
			return plumbing.ZeroHash, false
		}
		name = "refs/tags/" + tags[i]
	case name == "" && refs.Head != nil:
		return *refs.Head, true
	}
	for _, prefix := range []string{"", "refs/tags/", "refs/heads/"} {
		if hash, found := refs.References[prefix+name]; found {
			return hash, true
		}
	}
	return plumbing.ZeroHash, false
}

func describeGit(err error) error {
	for known, status := range map[error]int{
		gittransport.ErrAuthenticationRequired: http.StatusUnauthorized, gittransport.ErrAuthorizationFailed: http.StatusForbidden,
		gittransport.ErrRepositoryNotFound: http.StatusNotFound,
	} {
		if errors.Is(err, known) {
			return refusedWith(status)
		}
	}
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		err = unexpected.Err
	}
	if refusal, ok := errors.AsType[*githttp.Err](err); ok {
		return refusedWith(refusal.StatusCode())
	}
	return describe(err)
}
