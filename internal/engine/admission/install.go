package admission

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/memo"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/record"
	"terraform-provider-farrier/internal/run"
)

const (
	group       = "admissionregistration.k8s.io"
	policyKind  = "MutatingAdmissionPolicy"
	bindingKind = "MutatingAdmissionPolicyBinding"
	// patchLabel is the same on the policies of identical patches, which is how a create finds what a killed one has left.
	patchLabel = "farrier.io/patch"
)

// kinds are in the order of their creation.
var kinds = []string{policyKind, bindingKind}

// Name is that of an owner's policy, and of its binding. A destroy needs nothing else to find them.
func Name(ownerID string) string { return "farrier-patch-" + strings.ToLower(ownerID) }

// State is what tells whether a policy is still as it was written. It may be lost.
type State struct {
	// Objects has the policy and the binding, by kind.
	Objects map[string]Written `json:"objects,omitempty"`
}

// Written is an object as the server has stored it.
type Written struct {
	UID        types.UID `json:"uid"`
	SpecDigest string    `json:"spec"`
}

// UID is that of the policy, or empty.
func (s State) UID() string { return string(s.Objects[policyKind].UID) }

// versions saves the requests that it takes to learn that v1 is not served.
var versions memo.Map[kube.Key, string]

// servedVersion fails with Gone if the cluster has no policies that Farrier can use.
func servedVersion(ctx context.Context, client *kube.Client) (string, error) {
	return versions.Get(ctx, client.Key(), func() (string, error) { return discoverVersion(ctx, client) })
}

func discoverVersion(ctx context.Context, client *kube.Client) (string, error) {
	_, err := client.Resource(ctx, group+"/v1", policyKind)
	switch {
	case err == nil:
		return group + "/v1", nil
	case !kube.IsNotServed(err):
		return "", err
	case kube.ServedAs(err) == group+"/v1beta1":
		return group + "/v1beta1", nil
	}
	return "", failure.New(failure.Gone, "cluster %q does not serve %s, which enforce needs. Kubernetes 1.36 and later have it. On 1.34 and 1.35, "+
		"start every API server with --feature-gates=MutatingAdmissionPolicy=true and --runtime-config=%s/v1beta1=true. "+
		"Otherwise leave enforce out, and each apply patches what is there by then", client.Name(), policyKind, group)
}

// RequireAPI gives the apiVersion under which the cluster serves policies, or says what to turn on.
func RequireAPI(ctx context.Context, client *kube.Client) (string, error) {
	version, err := servedVersion(ctx, client)
	if failure.Is(err, failure.Gone) {
		return "", failure.New(failure.Refused, "%s", err.Error())
	}
	return version, err
}

// Installation is the policy and the binding of one patch in one cluster, whether or not they exist.
type Installation struct {
	Client  *kube.Client
	OwnerID string
	State   State
}

func (in Installation) stateOf(version, kind string) apply.State {
	ref := kube.Ref{APIVersion: version, Kind: kind, Name: Name(in.OwnerID)}
	return apply.State{Ref: ref, UID: in.State.Objects[kind].UID, Owner: in.OwnerID, Manager: kube.DefaultFieldManager, NoBaseline: true}
}

// Drift names those of the two objects that are missing or changed.
func (in Installation) Drift(ctx context.Context) (drift []string, err error) {
	version, err := servedVersion(ctx, in.Client)
	if err != nil {
		return []string{"(policy not served)"}, failure.Unless(err, failure.Gone)
	}
	for i, noun := range []string{"policy", "policy binding"} {
		seen, err := apply.Read(ctx, in.Client, in.stateOf(version, kinds[i]))
		switch {
		case failure.Is(err, failure.Gone):
			drift = append(drift, "("+noun+" missing)")
		case err != nil:
			return nil, err
		case writtenAs(seen.Live).SpecDigest != in.State.Objects[kinds[i]].SpecDigest:
			drift = append(drift, "("+noun+" changed)")
		}
	}
	return drift, nil
}

func writtenAs(live *unstructured.Unstructured) Written {
	return Written{UID: live.GetUID(), SpecDigest: record.Fingerprint(live.Object["spec"])}
}

// label gives the value of patchLabel.
func (p *Policy) label() string {
	identity := []string{p.patch.Resource.GroupResource().String(), p.patch.Namespace, p.patch.Name, p.patch.Owner.SpecDigest}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(identity, "\n"))))
}

func (p *Policy) object(version, kind string, spec policySpec) map[string]any {
	name, fields := Name(p.patch.Owner.ID), spec.fields
	if kind == bindingKind {
		fields = map[string]any{"policyName": name}
	}
	metadata := map[string]any{"name": name, "labels": map[string]any{patchLabel: p.label()}}
	return map[string]any{"apiVersion": version, "kind": kind, "metadata": metadata, "spec": fields}
}

// Twins gives the owners of the other policies for the very same patch.
func (p *Policy) Twins(ctx context.Context, client *kube.Client) (owners []string, err error) {
	version, err := RequireAPI(ctx, client)
	if err != nil {
		return nil, err
	}
	policies, err := client.List(ctx, kube.Query{APIVersion: version, Kind: policyKind, LabelSelector: patchLabel + "=" + p.label()})
	for _, policy := range policies {
		owner := apply.OwnerOf(policy)
		if owner != "" && owner != p.patch.Owner.ID {
			owners = append(owners, owner)
		}
	}
	return owners, err
}

// Install writes the policy and its binding, and returns once the server applies them.
func (in Installation) Install(ctx context.Context, policy *Policy) (State, error) {
	version, err := RequireAPI(ctx, in.Client)
	if err != nil {
		return in.State, err
	}
	if policy.patch.Schema.Custom && in.State.UID() == "" {
		if in.State, err = in.awaitKind(ctx, version, policy); err != nil {
			return in.State, err
		}
	}
	return in.install(ctx, version, policy, policy.spec)
}

func (in Installation) install(ctx context.Context, version string, policy *Policy, spec policySpec) (State, error) {
	next := State{Objects: map[string]Written{}}
	for _, kind := range kinds {
		live, err := in.write(ctx, in.stateOf(version, kind), policy.object(version, kind, spec))
		if err != nil {
			return next, err
		}
		next.Objects[kind] = writtenAs(live)
	}
	return next, in.awaitAnswer(ctx, spec.answer)
}

// write gives the object its spec, and nothing else in it: an apply alone would leave a condition that someone has added.
func (in Installation) write(ctx context.Context, state apply.State, object map[string]any) (*unstructured.Unstructured, error) {
	result, err := apply.Update(ctx, in.Client, state, apply.Spec{Object: object, Force: true, NoBaseline: true})
	if err != nil {
		return nil, err
	}
	isForeign := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != kube.DefaultFieldManager }
	if !slices.ContainsFunc(result.Live.GetManagedFields(), isForeign) {
		return result.Live, nil
	}
	whole := maps.Clone(result.Live.Object)
	whole["spec"] = object["spec"]
	return in.Client.Change(ctx, kube.Change{From: result.Live, To: whole}, kube.WriteOptions{})
}

// Remove deletes the binding and the policy, unless the policy has a spared uid, and returns once the server has let go of them.
func (in Installation) Remove(ctx context.Context, spare ...string) ([]run.Warning, error) {
	version, err := servedVersion(ctx, in.Client)
	if failure.Is(err, failure.Gone) {
		return []run.Warning{in.leftBehind()}, nil
	}
	if err != nil {
		return nil, err
	}
	isSpared, err := in.isSpared(ctx, version, spare)
	if isSpared || err != nil {
		return nil, err
	}
	for _, kind := range slices.Backward(kinds) {
		if _, err := apply.Delete(ctx, in.Client, in.stateOf(version, kind), ""); err != nil {
			return nil, err
		}
	}
	err = in.awaitAnswer(ctx, "")
	if failure.IsInconclusive(ctx, err) {
		return nil, err
	}
	return nil, nil // A probe that RBAC or a webhook refuses by now must not keep the values from being given back.
}

func (in Installation) isSpared(ctx context.Context, version string, spare []string) (bool, error) {
	if len(spare) == 0 {
		return false, nil
	}
	live, err := in.Client.Get(ctx, in.stateOf(version, policyKind).Ref)
	if err != nil {
		return false, failure.Unless(err, failure.Gone)
	}
	return slices.Contains(spare, string(live.GetUID())), nil
}

// leftBehind is for a server that has lost its flags. It still stores the policy, and cannot be asked to delete it.
func (in Installation) leftBehind() run.Warning {
	return run.Warning{Summary: "Policy left behind", Detail: fmt.Sprintf("Cluster %q no longer serves %s, so the policy of this patch cannot be deleted. "+
		"It is in force again once the cluster does, as after an upgrade to Kubernetes 1.36. Then run:\n\n"+
		"  kubectl delete mutatingadmissionpolicybinding,mutatingadmissionpolicy %s", in.Client.Name(), policyKind, Name(in.OwnerID))}
}
