package secrets

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
)

func chartValues(clusterName string) types.String {
	return types.StringValue(harvester.ChartValues(clusterName))
}

// chartLookup finds the cluster name for chart_values, in one plan or one apply. It asks Rancher first.
type chartLookup struct {
	// prior is nil for a create.
	prior, next *providerModel
	guest       harvester.Guest
}

// isKept reports whether the state has chart_values for this guest. They stay, whatever the cluster says by now.
func (l *chartLookup) isKept() bool {
	return l.prior != nil && !l.prior.ChartValues.IsNull() && l.prior.GuestClusterName.Equal(l.next.GuestClusterName)
}

// isInDoubt reports whether the name is to come from a guest that Rancher does not show.
func (l *chartLookup) isInDoubt() bool { return l.guest.Hidden && l.next.ChartClusterName.IsNull() }

func (l *chartLookup) askRancher(ctx context.Context, on *cluster.Cluster) (err error) {
	next := l.next
	if l.isKept() || next.GuestClusterName.IsUnknown() || next.SecretNamespace.IsUnknown() {
		return nil
	}
	l.guest, err = harvester.FindGuest(ctx, on.Client, next.GuestClusterName.ValueString(), next.SecretNamespace.ValueString(), ranchersecret.DefaultNamespace)
	switch {
	case err != nil, !l.isInDoubt():
		return err
	case l.prior != nil && l.prior.ChartValues.IsNull():
		return l.cannotTell("its kubeconfig was imported")
	case l.prior != nil, next.SecretName.IsUnknown():
		return nil
	}
	// A replacement must fail here, in the plan, since its create finds the Secret gone.
	_, err = ranchersecret.Vacant(ctx, on.Client, next.secret(""))
	taken, ok := errors.AsType[*ranchersecret.TakenError](err)
	if !ok {
		return err
	}
	err = l.cannotTell(fmt.Sprintf("cluster %q has its %s", on.Name(), taken.Ref))
	if resume := run.ResumeAdvice(taken.Owner); taken.Owner != "" && resume != "" {
		err = fmt.Errorf("%w\n\nThat Secret is marked as a Farrier resource's. %s instead", err, resume)
	}
	return err
}

func (l *chartLookup) askHarvester(ctx context.Context, on *cluster.Cluster, diagnostics *diag.Diagnostics) error {
	if !l.isInDoubt() || l.next.Namespace.IsUnknown() {
		return nil
	}
	running, err := harvester.On(on).HasMachines(ctx, l.next.Namespace.ValueString(), l.next.GuestClusterName.ValueString())
	switch {
	case running:
		return l.cannotTell(fmt.Sprintf("cluster %q has virtual machines of it", on.Name()))
	case apierrors.IsForbidden(err):
		diagnostics.AddWarning("Could not tell whether the guest cluster is new", fmt.Sprintf("The provider's user may neither read guest cluster %s "+
			"in Rancher nor list virtual machines on Harvester, and so takes it for a new one. If it is running, %s", l.next.GuestClusterName, namingRemedy))
		return nil
	}
	return err
}

const namingRemedy = "let the provider's user get it as clusters.provisioning.cattle.io, or set chart_cluster_name to " +
	`harvester-cloud-provider.global.cattle.clusterName of its chart values, which is "kubernetes" if that is not set. ` +
	"Under another name, every LoadBalancer Service gets a new address."

func (l *chartLookup) cannotTell(sign string) error {
	return fmt.Errorf("guest cluster %s may be running, since %s, and Rancher does not show the name that its cloud provider runs under; %s",
		l.next.GuestClusterName, sign, namingRemedy)
}

// values gives chart_values as far as the lookup has got. A guest that was not seen counts as new.
func (l *chartLookup) values() types.String {
	switch given := l.next.ChartClusterName; {
	case given.IsUnknown():
		return types.StringUnknown()
	case !given.IsNull():
		return chartValues(given.ValueString())
	case l.isKept():
		return l.prior.ChartValues
	case l.next.GuestClusterName.IsUnknown():
		return types.StringUnknown()
	case l.guest.Exists:
		return chartValues(l.guest.ClusterName)
	}
	return chartValues(l.next.GuestClusterName.ValueString())
}

// plan gives the planned chart_values. They depend on the cluster and must be known all the same: rancher2 plans an
// unknown value as empty, and then fails. So if the guest comes or goes before the apply, that stops before it writes.
func (l *chartLookup) plan(diagnostics *diag.Diagnostics) types.String {
	values, guest := l.values(), l.next.GuestClusterName
	if !l.next.ChartClusterName.IsNull() {
		changesState := l.isKept() && !values.Equal(l.prior.ChartValues)
		changesGuest := l.guest.Exists && !values.Equal(chartValues(l.guest.ClusterName))
		if changesState || changesGuest {
			diagnostics.AddWarning("LoadBalancer Services may get new addresses", fmt.Sprintf("Harvester's load balancers are named after chart_cluster_name. "+
				"If guest cluster %s runs under another name so far, each of its LoadBalancer Services gets a new one.", guest))
		}
		return values
	}
	if l.guest.Exists && l.guest.ClusterName != guest.ValueString() {
		diagnostics.AddWarning("The guest cluster keeps its cloud provider's name", fmt.Sprintf("The cloud provider of guest cluster %s runs under the name %q. "+
			"chart_values keeps that, so that no LoadBalancer Service gets a new address. If this apply rebuilds the guest cluster, "+
			"set chart_cluster_name.", guest, l.guest.ClusterName))
	}
	return values
}

// settle puts chart_values into the model of an apply, before anything is written.
func (l *chartLookup) settle() error {
	planned, found := l.next.ChartValues, l.values()
	if !planned.IsUnknown() && !planned.Equal(found) {
		return fmt.Errorf("the cloud provider of guest cluster %s runs under the name %q, and the plan could not see that. Nothing was written; plan again",
			l.next.GuestClusterName, l.guest.ClusterName)
	}
	l.next.ChartValues = found
	return nil
}
