package secrets

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfobject"
)

// planReplacement shows that a change of these attributes replaces the resource, and reports whether this plan could.
func planReplacement(site *lifecycle.Site, response *resource.ModifyPlanResponse, attributes ...string) bool {
	if !site.MayReplace() {
		site.Diagnostics.AddAttributeWarning(path.Root(attributes[0]), tfobject.CannotUpdate, "This change needs a replacement, and this plan cannot show one: "+
			"the value was unknown, or the resource was not refreshed. So apply fails, unless you plan again or use -replace.")
		return false
	}
	for _, attribute := range attributes {
		response.RequiresReplace.Append(path.Root(attribute))
	}
	return true
}

// strandsSecret reports whether the state's Secret is on another cluster than on. The state is nil for a create.
func (k *keeping) strandsSecret(ctx context.Context, site *lifecycle.Site, on *cluster.Cluster, state *apply.State) (bool, error) {
	return tfobject.Strands(ctx, site, &k.keeper.Engine, state, on)
}

// refuseSecretMove stops an update that would leave the Secret behind on another cluster.
func (k *keeping) refuseSecretMove(ctx context.Context, site *lifecycle.Site, on *cluster.Cluster, state *apply.State) error {
	strands, err := k.strandsSecret(ctx, site, on, state)
	if err != nil || !strands {
		return err
	}
	return movedError(site, on, state.Ref)
}

// strandsAccount reports whether the resource's holding is on another cluster than on.
func strandsAccount(ctx context.Context, site *lifecycle.Site, on *cluster.Cluster, order harvester.Order, memory harvester.Memory) (bool, error) {
	if !site.Elsewhere(on) {
		return false, nil
	}
	here, err := harvester.On(on).Holds(ctx, order, memory)
	if failure.Unless(err, failure.Gone) != nil {
		return false, err
	}
	if here != "" && here == memory.UID {
		return false, nil
	}
	return site.Strands(ctx, on, func(ctx context.Context, old *cluster.Cluster) error {
		there, err := harvester.On(old).Holds(ctx, order, memory)
		if err == nil && there == here {
			return failure.New(failure.Gone, "both clusters show the same restored account")
		}
		return err
	})
}

func movedError(site *lifecycle.Site, on *cluster.Cluster, what fmt.Stringer) error {
	return fmt.Errorf("cluster %q is another one than %s, which has %s. %s", on.Name(), site.Prior.Cluster, what, apply.NeedsReplacement)
}
