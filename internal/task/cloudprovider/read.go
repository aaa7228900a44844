package cloudprovider

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
)

// The names of drift, beside those of package harvester.
const (
	secretDrift       = "secret"
	secretRecordDrift = "secret.record"
	clusterDrift      = "harvester_cluster"
)

func kubeconfigIn(seen apply.ReadResult) harvester.DeliveredKubeconfig {
	return harvester.DeliveredKubeconfig{
		Text:   kube.SecretData(seen.Live)[harvester.CredentialKey],
		Edited: slices.Contains(seen.Drift, "data."+harvester.CredentialKey),
	}
}

// Read never fails with Gone: if the account or the Secret is gone, the other still needs repairing or destroying.
func (c Clusters) Read(ctx context.Context, state State) (*State, error) {
	state.Drift, state.WillRestart, state.MayRestart = nil, false, true
	delivered, err := c.readSecret(ctx, &state)
	if delivered == nil {
		// Without the Secret's content there is nothing to compare the account with.
		return &state, err
	}
	err = c.Harvester.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		found, err := harvester.On(on).Read(ctx, state.accountSpec(state.Spec), state.Account, *delivered)
		if err != nil {
			return err
		}
		harvester.WarnOfUnchecked(c.Harvester.Warn, fmt.Sprintf("guest cluster %q", state.Spec.Guest), found.Unchecked)
		state.Account, state.WillRestart, state.MayRestart = found.State, found.WillRestart, found.MayRestart
		state.Drift = append(found.Drift, state.Drift...)
		return nil
	})
	if failure.Is(err, failure.Gone) {
		state.Drift = slices.Insert(state.Drift, 0, clusterDrift)
		return &state, nil
	}
	return &state, err
}

// readSecret brings the state up to date, and gives what the Secret holds, or nil if Rancher could not tell.
func (c Clusters) readSecret(ctx context.Context, state *State) (delivered *harvester.DeliveredKubeconfig, err error) {
	err = c.Rancher.Read(ctx, func(ctx context.Context, on *cluster.Cluster) error {
		seen, err := ranchersecret.Refresh(ctx, c.Rancher, on.Client, *state.Secret)
		if err != nil {
			return err
		}
		state.Secret, delivered = &seen.State, new(kubeconfigIn(seen))
		if seen.State.WriteOnly == nil {
			state.Drift = append(state.Drift, secretRecordDrift)
		}
		for _, path := range seen.Drift {
			state.Drift = append(state.Drift, secretDrift+"."+path)
		}
		return nil
	})
	if failure.Is(err, failure.Gone) {
		state.Drift = []string{secretDrift}
		return &harvester.DeliveredKubeconfig{}, nil
	}
	return delivered, err
}
