package source

import (
	"errors"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// PostRender applies a HelmRelease's patches and images to objects, each given and returned as JSON. Its error quotes nothing.
func PostRender(objects [][]byte, patches []types.Patch, images []types.Image) (patched [][]byte, err error) {
	const input = "rendered.yaml"
	var stream []byte
	for _, object := range objects {
		block, _ := yaml.JSONToYAML(object) // It is JSON.
		stream = append(append(stream, "---\n"...), block...)
	}
	files := filesys.MakeFsInMemory()
	kustomization, err := yaml.Marshal(types.Kustomization{Resources: []string{input}, Patches: patches, Images: images})
	if err := errors.Join(err, files.WriteFile(input, stream), files.WriteFile("kustomization.yaml", kustomization)); err != nil {
		return nil, redact.InFile("", "a patch is not valid text")
	}
	kustomizeState.Lock()
	defer kustomizeState.Unlock()
	defer func() {
		if recover() != nil {
			err = redact.InFile("", "kustomize crashed on it")
		}
	}()
	resources, err := krusty.MakeKustomizer(&krusty.Options{PluginConfig: types.DisabledPluginConfig()}).Run(files, ".")
	if err != nil {
		return nil, redact.InFile("", kustomizeCause(err))
	}
	for _, resource := range resources.Resources() {
		text, err := resource.MarshalJSON()
		if err != nil {
			return nil, redact.InFile("", kustomizeCause(err))
		}
		patched = append(patched, text)
	}
	return patched, nil
}

func kustomizeCause(err error) string {
	for _, known := range kustomizePhrases {
		if strings.Contains(err.Error(), known[0]) {
			return known[1]
		}
	}
	return "kustomize refused it"
}
