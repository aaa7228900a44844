// Package harvester gives a guest cluster's cloud provider access to Harvester. That takes four objects: a service
// account, a token Secret and two bindings. Harvester's own endpoint makes them where Rancher proxies it, and this
// package does elsewhere.
//
// [Cluster.Obtain] only hands the credential out. [Cluster.Issue], [Cluster.Read], [Cluster.Retire] and
// [Cluster.Release] manage it for a resource. They keep a record in an annotation of the account, so that it outlives a
// killed run. Several resources may share an account, and each has an entry in that record.
//
// The standard token is the Secret NAME-token, which the endpoint makes and reads. A rotation makes another. To deliver
// a kubeconfig is to store it in the Secret on Rancher, from where it reaches the guest's nodes.
package harvester

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
)

// The roles that Harvester binds, whichever it is asked for.
const (
	CloudProviderRole = "harvesterhci.io:cloudprovider"
	csiDriverRole     = "harvesterhci.io:csi-driver"
)

type Cluster struct {
	*kube.Client
	// ViaRancher says that it is reached through Rancher's proxy, which serves Harvester's endpoint and accepts only
	// Rancher's own tokens.
	ViaRancher bool
}

// On treats a resolved cluster as a Harvester.
func On(resolved *cluster.Cluster) Cluster {
	_, viaRancher := resolved.ID.RancherID()
	return Cluster{Client: resolved.Client, ViaRancher: viaRancher}
}

type Account struct{ Namespace, Name string }

func (a Account) ref() kube.Ref { return kube.Core("ServiceAccount", a.Namespace, a.Name) }

func (a Account) String() string { return a.ref().String() }

// standardToken names the token Secret that Harvester's endpoint makes and reads.
func (a Account) standardToken() string { return a.Name + "-token" }

func (a Account) bindingName() string { return a.Namespace + "-" + a.Name }

// shortened is the name that Harvester uses from 1.9 where earlier versions use the whole.
func shortened(name string) string { return rancher.ShortenName(name) }

// getter is Get for a write, and GetCached for a refresh.
type getter func(context.Context, kube.Ref) (*unstructured.Unstructured, error)

var errNoAddress = errors.New("gives no IP address; check that this is a Harvester cluster, or set server")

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
	ip := stringAt(vip, "data", "ip")
	if net.ParseIP(ip) != nil {
		return "https://" + net.JoinHostPort(ip, "6443"), nil
	}
	return "", fmt.Errorf("cluster %q: %s %w", c.Name(), ref, errNoAddress)
}

// ServerOverride gives the server of an imported credential if that is known not to be the VIP's, and otherwise nothing.
func (c Cluster) ServerOverride(ctx context.Context, credential Credential) (string, error) {
	vip, err := c.address(ctx, c.GetCached, "")
	isNotVIP := err == nil && vip != credential.Server
	if isNotVIP || errors.Is(err, errNoAddress) {
		return credential.Server, nil
	}
	return "", failure.Unless(err, failure.Forbidden)
}

// stringAt gives a string field, or "" if it or the object is absent.
func stringAt(object *unstructured.Unstructured, path ...string) string {
	if object == nil {
		return ""
	}
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func toJSON(plain any) []byte {
	encoded, _ := json.Marshal(plain) // Plain values always encode.
	return encoded
}
