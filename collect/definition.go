package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/fluxaudit/fluxaudit/collect/internal/decode"
	"github.com/fluxaudit/fluxaudit/collect/internal/input"
	"github.com/fluxaudit/fluxaudit/collect/internal/proposal"
	"github.com/fluxaudit/fluxaudit/collect/internal/resourceset"
	"github.com/fluxaudit/fluxaudit/collect/internal/yamljson"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Define puts the Kustomization or ResourceSet that a manifest file defines into the context, over the live one's
// spec if there is one, and returns it. name picks one of several, and namespace is for one that has none.
func Define(ctx context.Context, into *snapshot.Context, file File, namespace, name string) (*snapshot.Object, error) {
	var defined []decode.Item
	err := file.read(ctx, func(text *input.Text) (err error) {
		defined, err = definitions(text, cmp.Or(namespace, "flux-system"), name)
		if err != nil || len(defined) == 1 {
			return err
		}
		if len(defined) == 0 {
			return errors.New(strings.TrimSuffix("it defines no Flux Kustomization or ResourceSet named "+name, " named "))
		}
		return fmt.Errorf("it defines %d Kustomizations or ResourceSets; name the one to preview", len(defined))
	})
	if err != nil {
		return nil, err
	}
	object := proposal.WithStatusOf(defined[0].Object, into.Find(defined[0].Object.Ref()))
	into.Put(object)
	resourceset.FindDisabled(into)
	return object, nil
}

func definitions(text io.Reader, namespace, name string) (items []decode.Item, err error) {
	objects := decode.NewDecoder(new(snapshot.Pool))
	objects.KeepsContent = func(object *snapshot.Object) bool { return object.GroupKind == snapshot.ResourceSet.GroupKind }
	for documents := yaml.NewDecoder(io.LimitReader(text, decode.MaxObjectSize)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return items, nil
		} else if err != nil {
			return nil, yamljson.Describe(err, nil)
		}
		if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
			continue
		}
		converted, err := yamljson.Convert(document.Content[0], 0)
		if err != nil {
			return nil, err
		}
		item, err := objects.DecodeIn(converted, namespace)
		if item.Object == nil || name != "" && item.Object.Name != name ||
			item.Object.GroupKind != snapshot.Kustomization.GroupKind && item.Object.GroupKind != snapshot.ResourceSet.GroupKind {
			continue
		}
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
}
