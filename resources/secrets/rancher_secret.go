package secrets

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/ranchersecret"
	"terraform-provider-farrier/internal/tf/lifecycle"
	"terraform-provider-farrier/internal/tfresource"
)

// RancherSecret gives the maker of farrier_rancher_secret.
func RancherSecret() func() resource.Resource {
	keeper := &ranchersecret.Keeper{}
	return func() resource.Resource { return &rancherSecret{keeping{keeper: keeper}} }
}

type rancherSecret struct{ keeping }

var (
	_ resource.ResourceWithValidateConfig = (*rancherSecret)(nil)
	_ resource.ResourceWithModifyPlan     = (*rancherSecret)(nil)
	_ resource.ResourceWithImportState    = (*rancherSecret)(nil)
)

func (r *rancherSecret) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[secretModel](ctx, request.State, diagnostics)
	next := tfresource.Decode[secretModel](ctx, request.Plan, diagnostics)
	state := prior.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	site := r.Site(diagnostics, prior.place(), next.place())
	if next == nil {
		site.Foresee(ctx, nil)
		return
	}

	site.Update = tfresource.Timeout(ctx, "update", next.Timeouts.Update)
	data := dataIn(ctx, request.Config, diagnostics)
	secret, ignored := next.secret(data), prior != nil && data.IsNull()
	named := !next.Namespace.IsUnknown() && !next.Name.IsUnknown()
	if named {
		next.Reference = types.StringValue(secret.Reference())
	}
	var verdict apply.Verdict
	var moves bool
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		// Terraform plans a replacement a second time, as a create.
		if !named || next.Type.IsUnknown() || prior != nil && (state.Ref != secret.Ref() || !prior.Type.Equal(next.Type)) {
			return nil
		}
		if moves, err = r.strandsSecret(ctx, site, on, state); err != nil {
			return err
		}
		if ignored {
			_, err = r.keeper.Look(ctx, on.Client, *state)
			return err
		}
		if verdict, err = r.keeper.Foresee(ctx, on.Client, state, secret); err != nil || prior != nil && !verdict.Recreate {
			return err
		}
		_, err = planNewSecret(ctx, on, state, secret, diagnostics)
		return err
	})
	if moves {
		planReplacement(site, response, lifecycle.Name)
	}
	// Whether data_wo is written may turn out otherwise by the time of the apply, so every update leaves revision open.
	if verdict.Update || outlook.Unsettled || !request.Plan.Raw.Equal(request.State.Raw) || outlook.Seen && len(prior.Drift.Elements()) > 0 {
		next.UID, next.Revision, next.Drift = types.StringUnknown(), types.StringUnknown(), tfresource.Drift()
		if prior != nil {
			next.OwnerID = plannedOwner(prior.OwnerID)
		}
		if ignored {
			diagnostics.AddWarning("data_wo is in ignore_changes", fmt.Sprintf("This update of %s may write the present data_wo all the same. "+
				"To write it only when you choose, set data_wo_version instead.", secret.Ref()))
		}
	}
	diagnostics.Append(response.Plan.Set(ctx, next)...)
}

// put writes the Secret. The result says whether one may exist, even after a failure.
func (r *rancherSecret) put(ctx context.Context, site *lifecycle.Site, limit lifecycle.Timeout, state *apply.State, secret ranchersecret.Secret) (result apply.Result, ok bool) {
	ok = site.Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) (err error) {
		if err := r.refuseSecretMove(ctx, site, on, state); err != nil {
			return err
		}
		result, err = r.keeper.Put(ctx, on.Client, state, secret)
		return err
	})
	return result, ok
}

func (r *rancherSecret) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	diagnostics := &response.Diagnostics
	next, data := tfresource.Decode[secretModel](ctx, request.Plan, diagnostics), dataIn(ctx, request.Config, diagnostics)
	if diagnostics.HasError() {
		return
	}
	next.OwnerID = types.StringValue(run.NewOwnerID())
	site, limit := r.Site(diagnostics, nil, &next.Place), tfresource.Timeout(ctx, "create", next.Timeouts.Create)
	result, _ := r.put(ctx, site, limit, nil, next.secret(data))
	// A state that is saved beside an error is tainted, and its destroy removes whatever bears the owner id.
	if result.Written {
		next.save(ctx, result.State, &response.State, response.Private, diagnostics)
	}
}

func (r *rancherSecret) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	diagnostics := &response.Diagnostics
	model := tfresource.Decode[secretModel](ctx, request.State, diagnostics)
	state := model.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	var seen apply.Observation
	switch r.Site(diagnostics, &model.Place, &model.Place).Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		seen, err = r.readSecret(ctx, on, *state, diagnostics)
		return err
	}) {
	case lifecycle.Gone:
		response.State.RemoveResource(ctx)
	case lifecycle.Seen:
		model.Drift = tfresource.Drift(seen.Drift...)
		model.save(ctx, seen.State, &response.State, response.Private, diagnostics)
	}
}

func (r *rancherSecret) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[secretModel](ctx, request.State, diagnostics)
	next := tfresource.Decode[secretModel](ctx, request.Plan, diagnostics)
	if diagnostics.HasError() {
		return
	}
	state, secret := prior.state(ctx, request.Private, diagnostics), next.secret(dataIn(ctx, request.Config, diagnostics))
	if diagnostics.HasError() {
		return
	}
	site, limit := r.Site(diagnostics, &prior.Place, &next.Place), tfresource.Timeout(ctx, "update", next.Timeouts.Update)
	if result, ok := r.put(ctx, site, limit, state, secret); ok {
		next.save(ctx, result.State, &response.State, response.Private, diagnostics)
	}
}

func (r *rancherSecret) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	diagnostics := &response.Diagnostics
	prior := tfresource.Decode[secretModel](ctx, request.State, diagnostics)
	state := prior.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	r.Site(diagnostics, &prior.Place, nil).Destroy(ctx, tfresource.Timeout(ctx, "delete", prior.Timeouts.Delete), func(ctx context.Context, on *cluster.Cluster) error {
		return r.keeper.Delete(ctx, on.Client, *state)
	})
}
