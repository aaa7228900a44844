package ranchersecret

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/claim"
	"terraform-provider-farrier/internal/kube"
	"terraform-provider-farrier/internal/object"
)

// Import describes an existing Secret, without its data. One that Farrier wrote resumes from its record, so that
// nothing needs writing again.
func Import(ctx context.Context, client *kube.Client, namespace, name string) (Secret, object.Observation, error) {
	secret := Secret{Namespace: namespace, Name: name}
	if err := Require(ctx, client, namespace); err != nil {
		return secret, object.Observation{}, err
	}
	seen, err := object.Import(ctx, client, secret.Ref())
	if err != nil {
		return secret, seen, err
	}
	authored := unstructured.Unstructured{Object: seen.Current}
	secret.Labels, secret.Annotations = authored.GetLabels(), authored.GetAnnotations()
	secret.Type, _ = seen.Live.Object["type"].(string)
	for _, annotation := range AuthorizationAnnotations {
		if listed := secret.Annotations[annotation]; listed != "" && secret.AuthorizedClusters == nil {
			secret.AuthorizedClusters = strings.Split(listed, ",")
		}
		delete(secret.Annotations, annotation)
	}
	if object.OwnerOf(seen.Live) == "" {
		return secret, seen, nil
	}

	ledger, err := claim.Store{Client: client}.Observe(ctx, seen.Live, claim.WithCompanion)
	if err != nil {
		return secret, seen, err
	}
	if holding := ledger.Holding(object.Owner); holding != nil && holding.Revision != "" {
		keys := object.Mask{}
		for _, held := range holding.Claims {
			keys[held.Path[len(held.Path)-1].Name] = object.Mask{}
		}
		secret.Version, seen.State.WriteOnly = holding.Version, object.Mask{"data": keys}
	}
	return secret, seen, nil
}
