package ranchersecret

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	objectpath "terraform-provider-farrier/internal/engine/path"
	"terraform-provider-farrier/internal/engine/record"
)

// Import describes an existing Secret, without its data. One that Farrier wrote resumes from its record, so that
// nothing needs writing again.
func Import(ctx context.Context, client *kube.Client, namespace, name string) (Secret, apply.ReadResult, error) {
	secret := Secret{Namespace: namespace, Name: name}
	if err := RequirePermissions(ctx, client, namespace); err != nil {
		return secret, apply.ReadResult{}, err
	}
	seen, err := apply.Import(ctx, client, secret.Ref())
	if err != nil {
		return secret, seen, err
	}
	authored := unstructured.Unstructured{Object: seen.Current}
	secret.Labels, secret.Annotations = authored.GetLabels(), authored.GetAnnotations()
	secret.Type, _ = seen.Live.Object["type"].(string)
	for _, annotation := range AuthorizationAnnotations {
		listed := secret.Annotations[annotation]
		if listed != "" && secret.AuthorizedClusters == nil {
			secret.AuthorizedClusters = strings.Split(listed, ",")
		}
		delete(secret.Annotations, annotation)
	}
	if apply.OwnerOf(seen.Live) == "" {
		return secret, seen, nil
	}

	ledger, err := record.Store{Client: client}.OpenCached(ctx, seen.Live, record.WithCompanion)
	if err != nil {
		return secret, seen, err
	}
	entry := ledger.Entry(apply.OwnerEntryID)
	if entry != nil && entry.Revision != "" {
		secret.Version = entry.Version
		for _, c := range entry.Claims {
			seen.State.WriteOnly = append(seen.State.WriteOnly, objectpath.Fields("data", c.Path.LastField()))
		}
	}
	return secret, seen, nil
}
