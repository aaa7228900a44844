package cloudcredential

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

const inUseRemedy = "Give the cluster another credential or destroy it first, in an apply of its own"

// Delete deletes a credential that nothing uses, and revokes its tokens. It waits for clusters that are being removed,
// since Rancher deletes their machines with the credential.
func Delete(ctx context.Context, in *scope.Scope, client *kube.Client, state State) error {
	withoutCompanion := state.Secret
	withoutCompanion.WriteOnly = nil
	seen, err := apply.Read(ctx, client, withoutCompanion)
	if failure.Is(err, failure.Gone) {
		return retireLeftToken(ctx, in, client, state)
	} else if err != nil {
		return err
	}
	use, err := awaitUnused(ctx, in.Run, client, state.ID())
	if err == nil && !use.isComplete {
		err = deleteThroughRancher(ctx, in.Run, client, state.Secret.Ref)
	}
	if err != nil {
		return err
	}
	if _, err := apply.Delete(ctx, client, state.Secret, ""); err != nil {
		return err
	}
	return retire(ctx, in, state.ID(), kubeconfigIn(seen.Live), state.tokensWith(seen.Live))
}

// retireLeftToken is for a Secret that is gone, or has become another resource's.
func retireLeftToken(ctx context.Context, in *scope.Scope, client *kube.Client, state State) error {
	if state.Token == "" {
		return nil
	}
	isHeld, err := holds(ctx, client, state.Secret.Ref, state.Token)
	if isHeld || err != nil {
		return err
	}
	return retire(ctx, in, state.ID(), rancher.Kubeconfig{}, []string{state.Token})
}

func awaitUnused(ctx context.Context, current *run.Run, client *kube.Client, id string) (found use, err error) {
	err = retry.OnLater(ctx, func() error {
		found, err = findUse(ctx, current, client, id)
		if err != nil || len(found.clusters) == 0 {
			return err
		}
		staying := slices.DeleteFunc(slices.Clone(found.clusters), func(cluster *unstructured.Unstructured) bool { return cluster.GetDeletionTimestamp() != nil })
		if len(staying) > 0 {
			return fmt.Errorf("cluster %q: the cloud credential %s was not deleted, because it is used by %s. %s", client.Name(), id, describe(staying), inUseRemedy)
		}
		return retry.Later(fmt.Errorf("cluster %q: the cloud credential %s was not deleted, because Rancher needs it to finish removing %s. "+
			"Destroy it again once that is gone", client.Name(), id, describe(found.clusters)))
	})
	return found, err
}

// deleteThroughRancher is for a user who cannot see every cluster. One that is being removed goes out of sight a little
// before it is gone, so a refusal is tried again for a while.
func deleteThroughRancher(ctx context.Context, current *run.Run, client *kube.Client, ref kube.Ref) error {
	api, err := current.Clusters.Rancher(ctx)
	if err != nil {
		return err
	}
	id, started := idOf(ref), time.Now()
	return retry.OnLater(ctx, func() error {
		err := api.DeleteCloudCredential(ctx, id)
		if err == nil {
			return nil
		}
		if !rancher.IsCredentialInUse(err) {
			// The repeat of a request whose reply was lost is forbidden.
			_, readErr := client.Get(ctx, ref)
			if failure.Is(readErr, failure.Gone) {
				return nil
			}
			return err
		}
		err = fmt.Errorf("cluster %q: the cloud credential %s was not deleted: %w. %s", client.Name(), id, err, inUseRemedy)
		if time.Since(started) < kube.RightsLag {
			return retry.Later(err)
		}
		return err
	})
}
