// Package harvester gives a guest cluster's cloud provider its way into Harvester: a service account, its token and
// two bindings, made by Harvester's own endpoint where Rancher proxies it, and directly elsewhere.
//
// [Cluster.Obtain] only hands the credential out. [Cluster.Issue], [Cluster.Inspect], [Cluster.Retire] and
// [Cluster.Release] look after it for a resource, and keep what they must remember on the account itself, so that it
// outlives a run that dies.
package harvester

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
)

// The roles that Harvester binds, whichever it is asked for.
const (
	CloudProviderRole = "harvesterhci.io:cloudprovider"
	csiDriverRole     = "harvesterhci.io:csi-driver"
)

// Cluster is a Harvester cluster.
type Cluster struct {
	*kube.Client
	// Managed says that it is reached through Rancher's proxy. That serves Harvester's endpoint, and lets no token
	// through but Rancher's own.
	Managed bool
}

// On takes a resolved cluster for a Harvester.
func On(resolved *cluster.Cluster) Cluster {
	_, managed := resolved.ID.RancherID()
	return Cluster{Client: resolved.Client, Managed: managed}
}

// Account names a service account.
type Account struct{ Namespace, Name string }

func (a Account) ref() kube.Ref { return kube.Core("ServiceAccount", a.Namespace, a.Name) }

func (a Account) String() string { return a.ref().String() }

// standardToken names the token Secret that Harvester's endpoint makes and reads.
func (a Account) standardToken() string { return a.Name + "-token" }

func (a Account) bindingName() string { return a.Namespace + "-" + a.Name }

// shortened is the name that Harvester uses from 1.9 where earlier versions use the whole.
func shortened(name string) string {
	const limit = 63
	if len(name) <= limit {
		return name
	}
	kept := name[:57]
	if strings.ContainsAny(kept[56:], "-.") {
		kept = kept[:56]
	}
	return fmt.Sprintf("%s-%x", kept, sha256.Sum256([]byte(name)))[:limit]
}

// getter is Get for a write, and Observe for a refresh.
type getter func(context.Context, kube.Ref) (*unstructured.Unstructured, error)

// address gives the URL at which guests reach Harvester: the user's, or else the VIP's. Nothing here ever calls it.
func (c Cluster) address(ctx context.Context, get getter, override string) (string, error) {
	if override != "" {
		return override, nil
	}
	ref := kube.Core("ConfigMap", "harvester-system", "vip")
	vip, err := get(ctx, ref)
	if failure.Unless(err, failure.Gone) != nil {
		return "", err
	}
	if ip := text(vip, "data", "ip"); net.ParseIP(ip) != nil {
		return "https://" + net.JoinHostPort(ip, "6443"), nil
	}
	return "", &noAddressError{fmt.Errorf("cluster %q: %s gives no IP address; check that this is a Harvester cluster, or set server", c.Name(), ref)}
}

// Override gives the server of an imported credential if that is known not to be the VIP's, and otherwise nothing.
func (c Cluster) Override(ctx context.Context, credential Credential) (string, error) {
	vip, err := c.address(ctx, c.GetCached, "")
	if _, none := errors.AsType[*noAddressError](err); none || err == nil && vip != credential.Server {
		return credential.Server, nil
	}
	return "", failure.Unless(err, failure.Forbidden)
}

type noAddressError struct{ error }

// text gives a string field, or "" if it or the object is absent.
func text(object *unstructured.Unstructured, path ...string) string {
	if object == nil {
		return ""
	}
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}
