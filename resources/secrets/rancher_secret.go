package secrets

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-farrier/internal/cluster"
	"terraform-provider-farrier/internal/object"
	"terraform-provider-farrier/internal/ranchersecret"
	"terraform-provider-farrier/internal/tfcluster"
)

// RancherSecret gives the maker of farrier_rancher_secret.
func RancherSecret() func() resource.Resource {
	keeper := &ranchersecret.Keeper{}
	return func() resource.Resource { return &rancherSecret{configured{keeper: keeper}} }
}

type rancherSecret struct{ configured }

var (
	_ resource.ResourceWithValidateConfig = (*rancherSecret)(nil)
	_ resource.ResourceWithModifyPlan     = (*rancherSecret)(nil)
	_ resource.ResourceWithImportState    = (*rancherSecret)(nil)
)

func (m *secretModel) place() *tfcluster.Place {
	if m == nil {
		return nil
	}
	return &m.Place
}

// state gives the engine's state of a resource, or nil if there is none yet.
func (m *secretModel) state(ctx context.Context, from private, diagnostics *diag.Diagnostics) *object.State {
	if m == nil {
		return nil
	}
	return new(loadSecret(ctx, from, m.secret(m.Data), diagnostics))
}

func (m *secretModel) wanted(ctx context.Context, config tfsdk.Config, diagnostics *diag.Diagnostics) ranchersecret.Secret {
	var data types.Map
	diagnostics.Append(config.GetAttribute(ctx, path.Root("data_wo"), &data)...)
	return m.secret(data)
}

func (m *secretModel) save(ctx context.Context, state object.State, to *tfsdk.State, hidden private, diagnostics *diag.Diagnostics) {
	m.Revision, m.Data = types.StringValue(state.Revision), types.MapNull(types.StringType)
	diagnostics.Append(hidden.SetKey(ctx, secretKey, state.Encode())...)
	diagnostics.Append(to.Set(ctx, m)...)
}

func (r *rancherSecret) ModifyPlan(ctx context.Context, request resource.ModifyPlanRequest, response *resource.ModifyPlanResponse) {
	var prior, next *secretModel
	diagnostics := &response.Diagnostics
	diagnostics.Append(request.State.Get(ctx, &prior)...)
	diagnostics.Append(request.Plan.Get(ctx, &next)...)
	state := prior.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	site := r.site(diagnostics, prior.place(), next.place())
	if next == nil {
		site.Foresee(ctx, nil)
		return
	}

	site.Update = timeout(ctx, "update", next.Timeouts.Update)
	secret := next.wanted(ctx, request.Config, diagnostics)
	named := !next.Namespace.IsUnknown() && !next.Name.IsUnknown()
	if named {
		next.Reference = types.StringValue(secret.Reference())
	}
	var verdict object.Verdict
	outlook := site.Foresee(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		// Terraform plans a replacement a second time, as a create.
		if !named || next.Type.IsUnknown() || prior != nil && (state.Ref != secret.Ref() || !prior.Type.Equal(next.Type)) {
			return nil
		}
		if verdict, err = r.keeper.Foresee(ctx, on.Client, state, secret); err != nil || prior != nil && !verdict.Recreate {
			return err
		}
		if site.Elsewhere(on) {
			site.WarnOfMove(secret.Ref().String())
		}
		return r.foreseeNew(ctx, on, secret, diagnostics)
	})
	// Whether data_wo is written may turn out otherwise by the time of the apply, so every update leaves revision open.
	if verdict.Update || outlook.Unsettled || !request.Plan.Raw.Equal(request.State.Raw) || outlook.Seen && len(prior.Drift.Elements()) > 0 {
		next.Revision, next.Drift = types.StringUnknown(), driftOf()
	}
	diagnostics.Append(response.Plan.Set(ctx, next)...)
}

// put writes the Secret. The result has a live object if one exists, even after a failure.
func (r *rancherSecret) put(ctx context.Context, site *tfcluster.Site, limit tfcluster.Timeout, state *object.State, secret ranchersecret.Secret) (result object.Result, ok bool) {
	ok = site.Write(ctx, limit, func(ctx context.Context, on *cluster.Cluster) (err error) {
		result, err = r.keeper.Put(ctx, on.Client, state, secret)
		return err
	})
	warn(site.Diagnostics, "Secret taken over", result.Warnings)
	return result, ok
}

func (r *rancherSecret) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	var next secretModel
	diagnostics := &response.Diagnostics
	diagnostics.Append(request.Plan.Get(ctx, &next)...)
	secret := next.wanted(ctx, request.Config, diagnostics)
	if diagnostics.HasError() {
		return
	}
	if result, _ := r.put(ctx, r.site(diagnostics, nil, &next.Place), timeout(ctx, "create", next.Timeouts.Create), nil, secret); result.Live != nil {
		next.save(ctx, result.State, &response.State, response.Private, diagnostics)
	}
}

func (r *rancherSecret) Read(ctx context.Context, request resource.ReadRequest, response *resource.ReadResponse) {
	var model *secretModel
	diagnostics := &response.Diagnostics
	diagnostics.Append(request.State.Get(ctx, &model)...)
	state := model.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	var seen object.Observation
	switch r.site(diagnostics, &model.Place, &model.Place).Refresh(ctx, func(ctx context.Context, on *cluster.Cluster) (err error) {
		seen, err = r.keeper.Look(ctx, on.Client, *state)
		return err
	}) {
	case tfcluster.Gone:
		response.State.RemoveResource(ctx)
	case tfcluster.Seen:
		model.Drift = driftOf(seen.Drift...)
		model.save(ctx, seen.State, &response.State, response.Private, diagnostics)
	}
}

func (r *rancherSecret) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	var prior, next *secretModel
	diagnostics := &response.Diagnostics
	diagnostics.Append(request.State.Get(ctx, &prior)...)
	if diagnostics.Append(request.Plan.Get(ctx, &next)...); diagnostics.HasError() {
		return
	}
	state, secret := prior.state(ctx, request.Private, diagnostics), next.wanted(ctx, request.Config, diagnostics)
	if diagnostics.HasError() {
		return
	}
	site, limit := r.site(diagnostics, &prior.Place, &next.Place), timeout(ctx, "update", next.Timeouts.Update)
	if result, ok := r.put(ctx, site, limit, state, secret); ok && r.leave(ctx, site, limit, *state, result.State) {
		next.save(ctx, result.State, &response.State, response.Private, diagnostics)
	}
}

func (r *rancherSecret) Delete(ctx context.Context, request resource.DeleteRequest, response *resource.DeleteResponse) {
	var prior *secretModel
	diagnostics := &response.Diagnostics
	diagnostics.Append(request.State.Get(ctx, &prior)...)
	state := prior.state(ctx, request.Private, diagnostics)
	if diagnostics.HasError() {
		return
	}
	r.site(diagnostics, &prior.Place, nil).Destroy(ctx, timeout(ctx, "delete", prior.Timeouts.Delete), func(ctx context.Context, on *cluster.Cluster) error {
		return r.keeper.Delete(ctx, on.Client, *state)
	})
}

func (r *rancherSecret) ImportState(ctx context.Context, request resource.ImportStateRequest, response *resource.ImportStateResponse) {
	diagnostics := &response.Diagnostics
	clusterName, rest := ranchersecret.DefaultCluster, strings.TrimSpace(request.ID)
	if name, after, err := tfcluster.SplitImportID(rest, ""); err == nil {
		clusterName, rest = name, after
	}
	namespace, name, ok := splitName(rest)
	if !ok {
		diagnostics.AddError("Cannot import", fmt.Sprintf("The import id %q is not of the form cluster=local,NAMESPACE/NAME.", request.ID))
		return
	}
	var secret ranchersecret.Secret
	var seen object.Observation
	if !tfcluster.Visit(ctx, r.fleet, clusterName, diagnostics, func(ctx context.Context, on *cluster.Cluster) (err error) {
		secret, seen, err = ranchersecret.Import(ctx, on.Client, namespace, name)
		return err
	}, nil) {
		return
	}

	attributes := map[string]any{
		tfcluster.Name: clusterName, "namespace": namespace, "name": name, "type": secret.Type, "data_wo_version": orNull(secret.Version),
		"authorized_clusters": secret.AuthorizedClusters, "reference": secret.Reference(),
	}
	for attribute, entries := range map[string]map[string]string{"labels": secret.Labels, "annotations": secret.Annotations} {
		if len(entries) > 0 {
			attributes[attribute] = entries
		}
	}
	for attribute, value := range attributes {
		diagnostics.Append(response.State.SetAttribute(ctx, path.Root(attribute), value)...)
	}
	diagnostics.Append(response.Private.SetKey(ctx, secretKey, seen.State.Encode())...)
}

// splitName reads NAMESPACE/NAME.
func splitName(text string) (namespace, name string, ok bool) {
	namespace, name, _ = strings.Cut(text, "/")
	return namespace, name, namespace != "" && name != "" && !strings.ContainsAny(namespace+name, "/,=")
}
