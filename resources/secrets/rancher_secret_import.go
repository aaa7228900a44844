package secrets

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

type secretID struct{ cluster, namespace, name string }

// parseSecretID lets the cluster be left out, as the resource's argument may be.
func parseSecretID(text string) (secretID, error) {
	name, rest, err := lifecycle.SplitImportID(text, "")
	if err != nil {
		name, rest = ranchersecret.DefaultCluster, strings.TrimSpace(text)
	}
	namespace, secret, ok := splitName(rest)
	if !ok {
		return secretID{}, fmt.Errorf("the import id %q is not of the form cluster=local,NAMESPACE/NAME", text)
	}
	return secretID{cluster: name, namespace: namespace, name: secret}, nil
}

func (r *rancherSecret) ImportState(ctx context.Context, request resource.ImportStateRequest, response *resource.ImportStateResponse) {
	diagnostics := &response.Diagnostics
	id, err := parseSecretID(request.ID)
	if err != nil {
		lifecycle.Report(diagnostics, "Cannot import", err)
		return
	}
	var secret ranchersecret.Secret
	var seen apply.Observation
	if !lifecycle.Visit(ctx, r.Run, id.cluster, diagnostics, func(ctx context.Context, on *cluster.Cluster) (err error) {
		secret, seen, err = ranchersecret.Import(ctx, on.Client, id.namespace, id.name)
		return err
	}, nil) {
		return
	}

	attributes := map[string]any{
		lifecycle.Name: id.cluster, "namespace": id.namespace, "name": id.name, "type": secret.Type, "data_wo_version": tfresource.OrNull(secret.Version),
		"authorized_clusters": secret.AuthorizedClusters, "reference": secret.Reference(),
	}
	for attribute, entries := range map[string]map[string]string{"labels": secret.Labels, "annotations": secret.Annotations} {
		if len(entries) > 0 {
			attributes[attribute] = entries
		}
	}
	tfresource.SetImported(ctx, &response.State, diagnostics, attributes)
	diagnostics.Append(response.Private.SetKey(ctx, secretKey, seen.State.Encode())...)
}

// splitName reads NAMESPACE/NAME.
func splitName(text string) (namespace, name string, ok bool) {
	namespace, name, _ = strings.Cut(text, "/")
	return namespace, name, namespace != "" && name != "" && !strings.ContainsAny(namespace+name, "/,=")
}
