package cloudcredential

import (
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/object"
)

// An imported or moved credential has none of its fields in its state, since only its driver knows which are secret.
// Those that the configuration does not set stay as they are.

// Import describes an existing credential.
func Import(ctx context.Context, in *scope.Scope, client *kube.Client, ref kube.Ref) (Spec, State, error) {
	seen, err := apply.Import(ctx, client, ref)
	if err != nil {
		return Spec{}, State{}, err
	}
	annotations, data := seen.Live.GetAnnotations(), kube.SecretData(seen.Live)
	spec := Spec{
		Name: annotations[nameAnnotation], Description: annotations[descriptionAnnotation],
		Labels: object.UsersKeys(seen.Live.GetLabels()), Annotations: object.UsersKeys(annotations),
	}
	for key := range data {
		if driver, _, found := strings.Cut(key, keyInfix); found {
			spec.Driver = driver
		}
	}
	if spec.Driver == "" {
		return spec, State{}, fmt.Errorf("cluster %q: %s is no cloud credential, since it has no key such as amazonec2%saccessKey", client.Name(), ref, keyInfix)
	}
	// Only Rancher's own API can check a kubeconfig.
	_, apiErr := in.Run.Clusters.Rancher(ctx)
	if data[HarvesterDriver+keyInfix+clusterTypeField] == importedCluster && apiErr == nil {
		spec.Harvester = data[HarvesterDriver+keyInfix+clusterIDField]
	}
	if apply.OwnerOf(seen.Live) == "" {
		in.Warn(StillValid, DescribeOldSecret(idOf(ref), spec, kubeconfigIn(seen.Live).Content))
	}
	return spec, Inherit(ref, seen.State.UID, spec), nil
}

// Inherit gives the state of a credential that something else has made. The uid may be empty. It needs no cluster.
func Inherit(ref kube.Ref, uid types.UID, spec Spec) State {
	return State{Secret: apply.FromMove(spec.secret(ref, nil).Object, uid), Harvester: spec.Harvester, IsInherited: true}
}

// StillValid is the summary of DescribeOldSecret's warning.
const StillValid = "The credential's secret is still valid"

// DescribeOldSecret says what an earlier state may hold of an inherited credential, and how to end it.
func DescribeOldSecret(id string, spec Spec, kubeconfig string) string {
	const where = "Earlier versions of a state that had it under rancher2 hold"
	token := rancher.ParseKubeconfig(kubeconfig).TokenName
	if spec.Harvester != "" && token != "" {
		return fmt.Sprintf("The cloud credential %s stays as it is. %s its kubeconfig, with the token %s. To end that, set harvester_cluster, "+
			"and then change rotate_when_changed in a later apply. No machine is replaced.", id, where, token)
	}
	return fmt.Sprintf("The cloud credential %s stays as it is. %s its secret. To end that, have a new one issued, put it in config_wo, "+
		"and revoke the old one where it was issued. No machine is replaced.", id, where)
}
