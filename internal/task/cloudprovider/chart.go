package cloudprovider

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/task/harvester"
	"terraform-provider-farrier/internal/task/ranchersecret"
)

// chartLookup finds the cluster name for chart_values, in one plan or one apply. It asks Rancher first.
//
// chart_values depend on the cluster and must be known in a plan all the same: rancher2 plans an unknown value as empty,
// and then fails. So if the guest is created or deleted in between, the apply stops before it writes.
type chartLookup struct {
	// prior is nil for a create.
	prior *State
	spec  Spec
	guest harvester.Guest
}

// isKept reports whether the state has chart_values for this guest. They stay, whatever the cluster says by now.
func (l *chartLookup) isKept() bool {
	return l.prior != nil && l.prior.ChartValues != "" && l.prior.Spec.Guest == l.spec.Guest
}

func (l *chartLookup) isGiven() bool { return l.spec.ChartName != "" || l.spec.Unknown.ChartName }

// needsHiddenGuest reports whether the name is to come from a guest that Rancher does not show.
func (l *chartLookup) needsHiddenGuest() bool { return l.guest.Forbidden && !l.isGiven() }

func (l *chartLookup) askRancher(ctx context.Context, on *cluster.Cluster) (err error) {
	if l.isKept() || l.spec.Guest == "" || l.spec.SecretNamespace == "" {
		return nil
	}
	l.guest, err = harvester.FindGuest(ctx, on.Client, l.spec.Guest, l.spec.SecretNamespace, ranchersecret.DefaultNamespace)
	switch {
	case err != nil, !l.needsHiddenGuest():
		return err
	case l.prior != nil && l.prior.ChartValues == "":
		return l.cannotTell("its kubeconfig was imported")
	case l.prior != nil, l.spec.SecretName == "":
		return nil
	}
	// A replacement must fail here, in the plan, since its create finds the Secret gone.
	_, err = ranchersecret.CheckNameFree(ctx, on.Client, l.spec.Secret("", ""))
	taken, ok := errors.AsType[*ranchersecret.NameTakenError](err)
	if !ok {
		return err
	}
	err = l.cannotTell(fmt.Sprintf("cluster %q has its %s", on.Name(), taken.Ref))
	resume := run.ResumeAdvice(taken.Owner)
	if taken.Owner != "" && resume != "" {
		err = fmt.Errorf("%w\n\nThat Secret is marked as a Farrier resource's. %s instead", err, resume)
	}
	return err
}

func (l *chartLookup) askHarvester(ctx context.Context, on *cluster.Cluster, warn func(summary, detail string)) error {
	if !l.needsHiddenGuest() || l.spec.Account.Namespace == "" {
		return nil
	}
	running, err := harvester.On(on).HasMachines(ctx, l.spec.Account.Namespace, l.spec.Guest)
	switch {
	case running:
		return l.cannotTell(fmt.Sprintf("cluster %q has virtual machines of it", on.Name()))
	case apierrors.IsForbidden(err):
		warn("Could not tell whether the guest cluster is new", fmt.Sprintf("The provider's user may neither read guest cluster %q "+
			"in Rancher nor list virtual machines on Harvester, and so takes it for a new one. If it is running, %s", l.spec.Guest, namingRemedy))
		return nil
	}
	return err
}

const namingRemedy = "let the provider's user get it as clusters.provisioning.cattle.io, or set chart_cluster_name to " +
	`harvester-cloud-provider.global.cattle.clusterName of its chart values, which is "kubernetes" if that is not set. ` +
	"Under another name, every LoadBalancer Service gets a new address."

func (l *chartLookup) cannotTell(evidence string) error {
	return fmt.Errorf("guest cluster %q may be running, since %s, and Rancher does not show the name that its cloud provider runs under; %s",
		l.spec.Guest, evidence, namingRemedy)
}

// values gives chart_values as far as the lookup has got, or "" if they are unknown. A guest that was not seen counts
// as new.
func (l *chartLookup) values() string {
	switch {
	case l.spec.Unknown.ChartName:
		return ""
	case l.spec.ChartName != "":
		return harvester.ChartValues(l.spec.ChartName)
	case l.isKept():
		return l.prior.ChartValues
	case l.spec.Guest == "":
		return ""
	case l.guest.Exists:
		return harvester.ChartValues(l.guest.ClusterName)
	}
	return harvester.ChartValues(l.spec.Guest)
}

// warnOfName is for a plan whose chart_values may surprise.
func (l *chartLookup) warnOfName(warn func(summary, detail string)) {
	changesState := l.isKept() && l.values() != l.prior.ChartValues
	changesGuest := l.guest.Exists && l.values() != harvester.ChartValues(l.guest.ClusterName)
	hasOtherName := l.guest.Exists && l.guest.ClusterName != l.spec.Guest
	switch {
	case l.isGiven() && (changesState || changesGuest):
		warn("LoadBalancer Services may get new addresses", fmt.Sprintf("Harvester's load balancers are named after chart_cluster_name. "+
			"If guest cluster %q runs under another name so far, each of its LoadBalancer Services gets a new one.", l.spec.Guest))
	case !l.isGiven() && hasOtherName:
		warn("The guest cluster keeps its cloud provider's name", fmt.Sprintf("The cloud provider of guest cluster %q runs under the name %q. "+
			"chart_values keeps that, so that no LoadBalancer Service gets a new address. If this apply rebuilds the guest cluster, "+
			"set chart_cluster_name.", l.spec.Guest, l.guest.ClusterName))
	}
}
