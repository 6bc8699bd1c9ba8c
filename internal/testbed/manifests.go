package testbed

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/fluxcd/pkg/ssa/utils"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Kustomize builds a folder.
func Kustomize(dir string) ([]*unstructured.Unstructured, error) {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), dir)
	if err != nil {
		return nil, err
	}
	text, err := resources.AsYaml()
	if err != nil {
		return nil, err
	}
	return utils.ReadObjects(bytes.NewReader(text))
}

// InstallAccount applies the folder deploy/account, and returns the account's credentials once its role has taken effect.
func (c *Cluster) InstallAccount(ctx context.Context, dir string) (*rest.Config, error) {
	objects, err := Kustomize(dir)
	err = errors.Join(err, c.put(ctx, fluxNamespace))
	for i := 0; i < len(objects) && err == nil; i++ {
		err = c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(objects[i]), client.FieldOwner("setup"), client.ForceOwnership)
	}
	if err != nil {
		return nil, err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "fluxaudit", Name: "fluxaudit"}}
	token := &authenticationv1.TokenRequest{}
	if err := c.Client.SubResource("token").Create(ctx, account, token); err != nil {
		return nil, err
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = token.Status.Token
	reader, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	return config, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		return reader.List(ctx, &corev1.ServiceList{}) == nil, nil
	})
}
