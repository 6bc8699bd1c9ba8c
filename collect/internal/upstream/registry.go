package upstream

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

const chartLayer = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"

func fromRegistry(ctx context.Context, address Address) ([]byte, error) {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(address.Repository, "oci://"), "/")+"/"+address.Name, "/")
	repository, err := remote.NewRepository(name)
	if err != nil {
		return nil, errBadURL
	}
	client := &auth.Client{Client: httpClient(transport), Cache: auth.NewCache()}
	// A pull request may turn TLS off, and must not get a credential sent in the clear by that.
	if host, err := netip.ParseAddrPort(repository.Reference.Registry); !address.PlainHTTP || err == nil && host.Addr().IsLoopback() {
		client.Credential = registryLogin
	}
	repository.Client, repository.PlainHTTP = client, address.PlainHTTP
	packed, err := pull(ctx, repository, address)
	if refusal, refused := errors.AsType[*errcode.ErrorResponse](err); refused {
		return nil, refusedWith(refusal.StatusCode)
	} else if errors.Is(err, auth.ErrBasicCredentialNotFound) {
		return nil, refusedWith(http.StatusUnauthorized)
	} else if err != nil && !errors.Is(err, ErrNoSuchChart) {
		return nil, describe(err)
	}
	return packed, err
}

// registryLogin looks in the files of `helm registry login`, and then of `docker login`.
func registryLogin(ctx context.Context, host string) (auth.Credential, error) {
	helm, _ := credentials.NewStore(helmFile("HELM_REGISTRY_CONFIG", "registry/config.json"), credentials.StoreOptions{})
	docker, _ := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	for _, store := range []*credentials.DynamicStore{helm, docker} {
		if store == nil {
			continue // A file that cannot be read has no login.
		}
		if login, err := credentials.Credential(store)(ctx, host); err == nil && login != auth.EmptyCredential {
			return login, nil
		}
	}
	return auth.EmptyCredential, nil
}

func pull(ctx context.Context, repository *remote.Repository, address Address) ([]byte, error) {
	reference, err := referenceOf(ctx, repository, address)
	if err != nil {
		return nil, err
	}
	_, body, err := repository.FetchReference(ctx, reference)
	if errors.Is(err, errdef.ErrNotFound) {
		// Some registries answer so for a repository that needs a login, and then list no tags either.
		_, err = registry.Tags(ctx, repository)
		return nil, cmp.Or(err, ErrNoSuchChart)
	} else if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if text, err := readAll(body); err != nil || json.Unmarshal(text, &manifest) != nil || len(manifest.Layers) == 0 {
		return nil, redact.Safe(errors.New("its manifest has no layer"))
	}
	wanted := cmp.Or(address.Layer, chartLayer)
	layer := manifest.Layers[max(0, slices.IndexFunc(manifest.Layers, func(l ocispec.Descriptor) bool { return l.MediaType == wanted }))]
	if layer.Size > maxSize {
		return nil, redact.Safe(errTooLarge)
	}
	return content.FetchAll(ctx, repository.Blobs(), layer)
}

// referenceOf returns a tag or a digest. In a tag, _ stands for the + of a version.
func referenceOf(ctx context.Context, repository *remote.Repository, address Address) (string, error) {
	if address.Reference != "" {
		return address.Reference, nil
	}
	tags, err := registry.Tags(ctx, repository)
	if err != nil {
		return "", err
	}
	filter, err := regexp.Compile(address.TagFilter)
	if err != nil {
		return "", redact.Safe(errors.New("its semverFilter is not valid"))
	}
	tags = slices.DeleteFunc(tags, func(tag string) bool { return !filter.MatchString(tag) })
	versions := make([]string, len(tags))
	for i, tag := range tags {
		versions[i] = strings.ReplaceAll(tag, "_", "+")
	}
	if i := newest(versions, address.Version); i >= 0 {
		return tags[i], nil
	}
	return "", ErrNoSuchChart
}
