package ranchersecret

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// When a Secret changes, Rancher's planner looks for the authorized clusters in the Secret's own namespace, and nowhere
// else. A cluster in another namespace can refer to the Secret all the same, and its nodes then keep the old content
// until something unrelated happens to the cluster.

const (
	provisioningVersion = "provisioning.cattle.io/v1"
	clusterKind         = "Cluster"
)

// RequireWatched refuses new content for a Secret that a cluster uses from another namespace. argument is the one that
// sets the Secret's namespace.
func RequireWatched(ctx context.Context, current *run.Run, client *kube.Client, secret Secret, argument string) error {
	for _, name := range secret.AuthorizedClusters {
		clusters, err := clustersNamed(ctx, current, client, name)
		if err != nil {
			return err
		}
		for _, cluster := range clusters {
			if cluster.GetNamespace() != secret.Namespace && secret.isUsedBy(cluster) {
				return fmt.Errorf("cluster %q: new content of %s would not reach the nodes of %s/%s, because Rancher watches only the Secrets "+
					"in a cluster's own namespace. Set %s = %q, which replaces the Secret with one that it watches",
					client.Name(), secret.Ref(), cluster.GetNamespace(), name, argument, cluster.GetNamespace())
			}
		}
	}
	return nil
}

// HasNewData reports whether the Secret exists, and lacks some of the wanted values.
func HasNewData(ctx context.Context, client *kube.Client, secret Secret) (bool, error) {
	live, err := client.GetCached(ctx, secret.Ref())
	if err != nil {
		return false, failure.Unless(err, failure.Gone)
	}
	held := kube.SecretData(live)
	for key, value := range secret.Data {
		if held[key] != value {
			return true, nil
		}
	}
	return false, nil
}

// isUsedBy looks in the places that can name a Secret of another namespace: cloud-provider-config, and etcd's S3 credential.
func (s Secret) isUsedBy(cluster *unstructured.Unstructured) bool {
	var values []string
	for _, name := range []string{"machineSelectorConfig", "machineGlobalConfig", "etcd"} {
		part, _, _ := unstructured.NestedFieldNoCopy(cluster.Object, "spec", "rkeConfig", name)
		values = kube.AppendScalars(values, part)
	}
	return slices.ContainsFunc(values, func(value string) bool { return strings.TrimPrefix(value, "secret://") == s.Namespace+":"+s.Name })
}

// clustersNamed gives the provisioning clusters of that name which the user may read, in whatever namespace.
func clustersNamed(ctx context.Context, current *run.Run, client *kube.Client, name string) ([]*unstructured.Unstructured, error) {
	byName := fields.OneTermEqualSelector("metadata.name", name).String()
	found, err := client.ListCached(ctx, kube.Query{APIVersion: provisioningVersion, Kind: clusterKind, FieldSelector: byName})
	if kube.IsNotServed(err) || kube.MaybeStored(err) {
		return nil, nil
	}
	if !apierrors.IsForbidden(err) {
		return found, err
	}

	// Only Rancher's own API tells a user who is no administrator where a cluster is.
	namespace := DefaultNamespace
	_, managed, err := current.Clusters.InRancher(ctx, name)
	if err == nil {
		namespace = cmp.Or(managed.FleetWorkspaceName, namespace)
	}
	cluster, err := client.GetCached(ctx, kube.Ref{APIVersion: provisioningVersion, Kind: clusterKind, Namespace: namespace, Name: name})
	if err != nil {
		return nil, failure.UnlessDenied(failure.Unless(err, failure.Gone))
	}
	return []*unstructured.Unstructured{cluster}, nil
}
