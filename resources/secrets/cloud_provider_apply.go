package secrets

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfharvester"
	"terraform-provider-farrier/internal/tfresource"
)

// delivery is one Create or Update. Its steps go back and forth between the two clusters: nothing is made on Harvester
// before Rancher is known to take it, and no token is revoked before its successor is delivered.
type delivery struct {
	*keeping
	on    sites
	chart chartLookup
	next  *providerModel
	order harvester.Order
	state providerState

	delivered harvester.Delivery
	// issuer is set once Harvester has been reached.
	issuer harvester.Cluster
	issued harvester.Issued
	// secretWritten says that the Secret may bear the owner id.
	secretWritten bool
}

// newDelivery takes a nil prior for a create.
func (r *cloudProvider) newDelivery(diagnostics *diag.Diagnostics, prior, next *providerModel, state providerState) *delivery {
	next.OwnerID = types.StringValue(state.owner)
	state.NewBytes, state.Unsure = false, false
	return &delivery{
		keeping: &r.keeping, on: r.sites(diagnostics, prior, next), chart: chartLookup{prior: prior, next: next},
		next: next, order: next.order(prior, state), state: state,
	}
}

func (d *delivery) run(ctx context.Context, limit lifecycle.Timeout) bool {
	return d.on.rancher.Write(ctx, limit, d.prepare) &&
		d.on.harvester.Write(ctx, limit, d.issue) &&
		d.on.rancher.Write(ctx, limit, d.deliver) &&
		d.on.harvester.Write(ctx, limit, d.retire)
}

// prepare finds what would stop deliver, and writes nothing.
func (d *delivery) prepare(ctx context.Context, on *cluster.Cluster) error {
	secret := d.next.secret("")
	d.order.Destination = harvester.DestinationOf(on, secret.Ref())
	if err := ranchersecret.Require(ctx, on.Client, secret.Namespace); err != nil {
		return err
	}
	if err := d.refuseSecretMove(ctx, d.on.rancher, on, d.state.secret); err != nil {
		return err
	}
	if err := d.readOrReserve(ctx, on, secret); err != nil {
		return err
	}
	if err := d.chart.askRancher(ctx, on); err != nil {
		return err
	}
	return d.chart.settle()
}

func (d *delivery) readOrReserve(ctx context.Context, on *cluster.Cluster, secret ranchersecret.Secret) error {
	if d.state.secret != nil {
		seen, err := d.keeper.Look(ctx, on.Client, *d.state.secret)
		if !failure.Is(err, failure.Gone) {
			d.delivered = deliveryIn(seen)
			return err
		}
	}
	resumed, err := ranchersecret.Reserve(ctx, on.Client, secret)
	if resumed != "" {
		d.order.FormerOwner = harvester.FormerKey(resumed, d.order.Guest)
	}
	return err
}

func (d *delivery) issue(ctx context.Context, on *cluster.Cluster) error {
	switch strands, err := strandsAccount(ctx, d.on.harvester, on, d.order, d.state.Memory); {
	case err != nil:
		return err
	case strands:
		return movedError(d.on.harvester, on, d.order.Account)
	}
	// The plan has warned of what cannot be checked.
	err := d.chart.askHarvester(ctx, on, &diag.Diagnostics{})
	if err != nil {
		return err
	}
	d.issuer = harvester.On(on)
	d.issued, err = d.issuer.Issue(ctx, d.order, d.state.Memory, d.delivered)
	d.state.Memory = d.issued.Memory
	return err
}

func (d *delivery) deliver(ctx context.Context, on *cluster.Cluster) error {
	kubeconfig, memory, err := d.state.Memory.Deliver(d.issued.Credential, d.delivered)
	if err != nil {
		return err
	}
	if planned := d.next.Revision; !planned.IsUnknown() && planned.ValueString() != memory.Revision {
		return errors.New("the kubeconfig needs changing, which restarts the guest cluster's nodes, and the plan did not say so. " +
			"It was left as it is; plan again, without -refresh=false")
	}
	secret := d.next.secret(kubeconfig).OfSameType(d.state.secret)
	if d.state.secret != nil && kubeconfig == d.delivered.Text {
		if verdict, err := d.keeper.Foresee(ctx, on.Client, d.state.secret, secret); err != nil || !verdict.Update {
			d.state.Memory = memory
			return err
		}
	}
	result, err := d.keeper.Put(ctx, on.Client, d.state.secret, secret)
	d.secretWritten = result.Written
	if err == nil {
		d.state.Memory, d.state.secret = memory, &result.State
	}
	return err
}

func (d *delivery) retire(ctx context.Context, on *cluster.Cluster) (err error) {
	var warnings []string
	d.state.Memory, warnings, err = harvester.On(on).Retire(ctx, d.order, d.state.Memory, d.issued.Credential)
	tfresource.Warn(d.on.harvester.Diagnostics, "Token not revoked", warnings)
	return err
}

func (r *cloudProvider) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	diagnostics := &response.Diagnostics
	next := tfresource.Decode[providerModel](ctx, request.Plan, diagnostics)
	if diagnostics.HasError() {
		return
	}
	d := r.newDelivery(diagnostics, nil, next, providerState{owner: run.NewOwnerID()})
	switch {
	case d.run(ctx, tfresource.Timeout(ctx, "create", next.Timeouts.Create)):
		d.warnAfterCreate(diagnostics)
	case d.issued.Began:
		d.abandon(ctx)
	case !d.secretWritten:
		return
	}
	// A state that is saved beside an error is tainted, and its destroy removes whatever bears the owner id.
	next.save(ctx, d.on, d.state, &response.State, response.Private)
}

func (d *delivery) warnAfterCreate(diagnostics *diag.Diagnostics) {
	tfharvester.WarnOfDoubts(diagnostics, fmt.Sprintf("guest cluster %q", d.order.Guest), d.issued.Doubts)
	// The CLIs drop the warnings of the plan that -replace asks for, so this may be the first chance to say it.
	if d.chart.guest.Exists && d.state.Memory.MadeAccount() {
		diagnostics.AddWarning("The guest cluster's nodes will restart",
			fmt.Sprintf("Guest cluster %q exists already, and gets a new Harvester kubeconfig. %s", d.order.Guest, afterNewBytes))
	}
}

// abandonLimit is short, since the create may have failed because Harvester is away.
const abandonLimit = 3 * time.Second

func (d *delivery) abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, abandonLimit)
	defer cancel()
	_ = d.issuer.Abandon(ctx, d.order) // Without it, a create_before_destroy stops and names the step to take.
}

func (r *cloudProvider) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[providerModel](ctx, request.State, diagnostics)
	next := tfresource.Decode[providerModel](ctx, request.Plan, diagnostics)
	was := prior.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	if renamed := next.renamedFrom(prior); len(renamed) > 0 {
		diagnostics.AddError("Cannot update", fmt.Sprintf("For guest cluster %s, %s changed. %s",
			prior.GuestClusterName, strings.Join(renamed, " and "), apply.NeedsReplacement))
		return
	}
	d := r.newDelivery(diagnostics, prior, next, was)
	if d.run(ctx, tfresource.Timeout(ctx, "update", next.Timeouts.Update)) {
		next.save(ctx, d.on, d.state, &response.State, response.Private)
	}
}
