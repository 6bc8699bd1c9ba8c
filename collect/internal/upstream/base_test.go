package upstream

import "testing"

func TestARemoteBaseIsReadAsKustomizeReadsIt(t *testing.T) {
	const repository = "https://github.com/org/app"
	for base, want := range map[string]struct {
		Address
		folder string
	}{
		"github.com/org/app/config/crd?ref=v1":      {Address{Kind: Git, Repository: repository, Reference: "v1"}, "config/crd"},
		repository:                                  {Address{Kind: Git, Repository: repository}, ""},
		repository + "//deploy?timeout=9&version=a": {Address{Kind: Git, Repository: repository, Reference: "a"}, "deploy"},
		"git::https://example.com/a/b/c.git/d":      {Address{Kind: Git, Repository: "https://example.com/a/b/c.git"}, "d"},
		"https://example.com/a/b/_git/c/d":          {Address{Kind: Git, Repository: "https://example.com/a/b/_git/c"}, "d"},
		repository + "/releases/download/1/a.yaml":  {Address{Kind: File, Repository: repository + "/releases/download/1/a.yaml"}, ""},
		"https://example.com/install?namespace=a":   {Address{Kind: File, Repository: "https://example.com/install?namespace=a"}, ""},
	} {
		if got, folder := OfBase(base); got != want.Address || folder != want.folder {
			t.Errorf("%s is %#v, and %q", base, got, folder)
		}
	}
}

func TestGitIsFetchedOnlyOverHTTP(t *testing.T) {
	for _, base := range []string{"file://" + t.TempDir(), "git@127.0.0.1:org/app", "ssh://git@127.0.0.1/org/app"} {
		address, _ := OfBase(base)
		expect(t, &Client{}, address, "only http and https")
	}
}
