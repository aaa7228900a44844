package kubeadm

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

// Spec is what a resource wants of a token of the user's own.
type Spec struct {
	// Token is nil in a plan that does not know it, or that has it in ignore_changes.
	Token        *Token
	TokenUnknown bool
	TTL          time.Duration
	// Renew says that an argument has changed which makes the token valid again.
	Renew bool
	// KeepDiscovery says that the plan has promised the state's endpoint and hash.
	KeepDiscovery bool
	// KeepToken says that the plan has promised not to write the token. Drift since then is for the next plan.
	KeepToken bool
}

// State is what such a resource keeps.
type State struct {
	Issued               IssuedToken
	Endpoint, CACertHash string
	// Revision changes with each write of the token.
	Revision string
	// Versioned says that a version, and not a new value, is the reason to write the token.
	Versioned bool
	Drift     []string
}

// Footprint gives the token's Secret. The state is nil for a create.
func (s *State) Footprint() *scope.Footprint {
	if s == nil {
		return nil
	}
	find := func(ctx context.Context, on *cluster.Cluster) (types.UID, error) {
		revocable, err := s.Issued.Revocable(ctx, on.Client)
		if !revocable {
			return "", cmp.Or(err, failure.New(failure.Gone, "cluster %q does not have the token %s", on.Name(), s.Issued.ID))
		}
		return s.Issued.UID, nil
	}
	return &scope.Footprint{Name: "the token " + s.Issued.ID, UID: s.Issued.UID, Find: find}
}

// PlanCreate warns of a token that Create would refuse. A cluster that cannot be read is for Create to wait for.
func PlanCreate(ctx context.Context, client *kube.Client, spec Spec) []run.Warning {
	if spec.Token == nil {
		return nil
	}
	secret, err := client.GetCached(ctx, secretRef(spec.Token.ID))
	if err != nil {
		return nil
	}
	existing, err := readSecret(client, secret)
	if err != nil || run.Resumes(existing.ownerID) {
		return nil
	}
	refusal := &takenError{cluster: client.Name(), id: spec.Token.ID, ownerID: existing.ownerID}
	return run.UnlessLeaves(existing.ownerID, run.Warning{
		Summary: "Token already exists", Detail: "Unless that token is revoked first, apply will fail: " + refusal.Error(),
	})
}

// NeedsNoWrite reports whether an update can be promised to leave the token as it is. That takes a version, since the
// token itself may be another at apply.
func (s State) NeedsNoWrite(spec Spec) bool { return s.Versioned && !spec.Renew && len(s.Drift) == 0 }

// Plan tells what Update would do. The failure is Gone if this is not the cluster that the state describes.
func (s State) Plan(ctx context.Context, client *kube.Client, spec Spec) (change.Kind, error) {
	kind, err := s.compare(ctx, client, spec)
	if err != nil {
		return change.None, err
	}
	discovery, err := DiscoverCached(ctx, client)
	if err == nil && !s.describes(discovery) {
		err = failure.New(failure.Gone, "the cluster is another")
	}
	return kind, err
}

// compare tells whether the token has to be written. Writing one with another id would have to revoke the former
// first, which takes a replacement.
func (s State) compare(ctx context.Context, client *kube.Client, spec Spec) (change.Kind, error) {
	isStale, err := s.isStale(ctx, client, spec)
	if err != nil || !isStale && !spec.Renew {
		return change.None, err
	}
	if spec.Token == nil || spec.Token.ID == s.Issued.ID {
		return change.Update, nil
	}
	if revocable, err := s.Issued.Revocable(ctx, client); !revocable {
		return change.Update, err
	}
	reason := fmt.Sprintf("cluster %q still has the token %s, and token_wo has another id", client.Name(), s.Issued.ID)
	return change.Replace, &change.ReplacementError{Reason: reason, Attributes: []string{"token_id"}}
}

// isStale reports whether the token has to be written although the other arguments are as before.
func (s State) isStale(ctx context.Context, client *kube.Client, spec Spec) (bool, error) {
	drift, err := s.Issued.Drift(ctx, client)
	switch {
	case err != nil:
		return false, err
	case len(drift) > 0 || len(s.Drift) > 0:
		return true, nil
	case s.Versioned:
		return false, nil
	case spec.Token == nil:
		return spec.TokenUnknown, nil
	}
	same, err := s.Issued.Matches(ctx, client, *spec.Token)
	return !same, err
}

func (s State) describes(discovery Discovery) bool {
	return s.Endpoint == discovery.Endpoint && s.CACertHash == discovery.CACertHashes[0]
}

// Create makes the token valid. Beside an error it gives a state if the token may be valid, so that the resource is
// tainted and the next apply revokes it first.
func Create(ctx context.Context, client *kube.Client, spec Spec) (*State, error) {
	discovery, err := Discover(ctx, client)
	if err != nil {
		return nil, err
	}
	issued, err := Issue(ctx, client, *spec.Token, spec.TTL, IssuedToken{})
	if issued.ID == "" {
		return nil, err
	}
	return &State{Issued: issued, Endpoint: discovery.Endpoint, CACertHash: discovery.CACertHashes[0], Revision: rand.Text()}, err
}

// Update makes the token valid again if it has drifted, if the cluster was rebuilt, or if the spec asks for that.
func (s State) Update(ctx context.Context, client *kube.Client, spec Spec) (*State, error) {
	if spec.KeepToken {
		return &s, nil
	}
	discovery, err := Discover(ctx, client)
	if err != nil {
		return nil, err
	}
	kind, err := s.compare(ctx, client, spec)
	if err != nil {
		return nil, err
	}
	if !s.describes(discovery) {
		// A cluster that only advertises itself otherwise still has the token.
		hasToken, err := s.Issued.Revocable(ctx, client)
		if err != nil {
			return nil, err
		}
		if !hasToken {
			kind = change.Update
		}
	}

	next := State{Issued: s.Issued, Endpoint: s.Endpoint, CACertHash: s.CACertHash, Revision: s.Revision}
	if !spec.KeepDiscovery {
		next.Endpoint, next.CACertHash = discovery.Endpoint, discovery.CACertHashes[0]
	}
	if kind == change.None {
		return &next, nil
	}
	if next.Issued, err = Issue(ctx, client, *spec.Token, spec.TTL, s.Issued); err != nil {
		return nil, err
	}
	next.Revision = rand.Text()
	return &next, nil
}
