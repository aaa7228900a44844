package ranchersecret

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tf/server"
	tfvalue "terraform-provider-farrier/internal/tf/value"
)

type secretID struct{ cluster, namespace, name string }

// parseSecretID lets the cluster be left out, as the resource's argument may be.
func parseSecretID(text string) (secretID, error) {
	name, rest, err := lifecycle.SplitImportID(text, "")
	if err != nil {
		name, rest = ranchersecret.DefaultCluster, strings.TrimSpace(text)
	}
	namespace, secret, ok := lifecycle.SplitName(rest)
	if !ok {
		return secretID{}, fmt.Errorf("the import id %q is not of the form cluster=local,NAMESPACE/NAME", text)
	}
	return secretID{cluster: name, namespace: namespace, name: secret}, nil
}

func (r resource) Import(ctx context.Context, text string, call *server.Call) {
	id, err := parseSecretID(text)
	if err != nil {
		lifecycle.Report(&call.Diagnostics, "Cannot import", err)
		return
	}
	r.ImportFrom(ctx, call, id.cluster, func(ctx context.Context, on *cluster.Cluster) (state, error) {
		secret, seen, err := ranchersecret.Import(ctx, on.Client, id.namespace, id.name)
		encodeArguments(call.State, secret)
		return state{secret: seen.State}, err
	})
}

func encodeArguments(values *server.Values, secret ranchersecret.Secret) {
	values.SetString("namespace", secret.Namespace)
	values.SetString("name", secret.Name)
	values.SetString("type", secret.Type)
	values.SetStringOrNull("data_wo_version", secret.Version)
	if secret.AuthorizedClusters != nil {
		names := tfvalue.StringList(slices.Compact(slices.Sorted(slices.Values(secret.AuthorizedClusters))))
		values.Set("authorized_clusters", tftypes.NewValue(values.Type("authorized_clusters"), tfvalue.Elements(names)))
	}
	for name, entries := range map[string]map[string]string{"labels": secret.Labels, "annotations": secret.Annotations} {
		if len(entries) > 0 {
			values.Set(name, tfvalue.FromStringMap(entries))
		}
	}
}
