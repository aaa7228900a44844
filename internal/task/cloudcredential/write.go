package cloudcredential

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
)

// Write creates or updates a credential. The prior state is nil for a create. The result is nil if there is nothing to save.
func Write(ctx context.Context, in *scope.Scope, client *kube.Client, prior *State, spec Spec) (*State, error) {
	if err := requirePermissions(ctx, client); err != nil {
		return nil, err
	}
	if prior == nil {
		// Two new credentials of one name would both find the same Secret's name free.
		unlock, _, err := run.Lock(ctx, client, kube.Ref{Kind: "cloud credential", Name: spec.Name})
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	w := &write{in: in, client: client, prior: prior, spec: spec, own: map[string]string{}}
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	store := w.storeFields
	if spec.Harvester != "" {
		store = w.storeKubeconfig
	}
	if err := store(ctx); err != nil {
		return w.next, err
	}
	err := w.finish(ctx)
	return w.next, err
}

type write struct {
	in     *scope.Scope
	client *kube.Client
	spec   Spec
	// next is nil until there is something to save.
	prior, next *State

	ref kube.Ref
	// before is the Secret as the write found it, or nil.
	before *unstructured.Unstructured
	// own holds the annotations that no argument sets, but for the tokens.
	own map[string]string
	// tokens are those that Farrier has made and not revoked.
	tokens []string
}

// open finds the Secret's name, its creator and what it holds.
func (w *write) open(ctx context.Context) error {
	if w.prior != nil {
		w.ref = w.prior.Secret.Ref
		maps.Copy(w.own, appliedAnnotations(w.prior.Secret.Applied, kube.CreatorAnnotation))
		if err := w.readBefore(ctx); err != nil || w.before != nil {
			return err
		}
	}
	user, err := w.client.Username(ctx)
	w.own[kube.CreatorAnnotation] = user
	if err != nil || w.prior != nil {
		return err
	}
	w.ref, err = chooseName(ctx, w.in.Run, w.client, user, w.spec.Name)
	if err != nil {
		return err
	}
	return w.readBefore(ctx)
}

func (w *write) readBefore(ctx context.Context) (err error) {
	w.before, err = w.client.Get(ctx, w.ref)
	if w.before != nil {
		maps.Copy(w.own, appliedAnnotations(w.before.Object, kube.CreatorAnnotation))
	}
	w.tokens = cmp.Or(w.prior, &State{}).tokensWith(w.before)
	return failure.Unless(err, failure.Gone)
}

// storeKubeconfig writes a Harvester credential, with the kubeconfig that it has or with a new one.
func (w *write) storeKubeconfig(ctx context.Context) error {
	api, harvester, err := w.in.Run.Clusters.InRancher(ctx, w.spec.Harvester)
	if err != nil {
		return err
	}
	held := kubeconfigIn(w.before)
	renew, err := w.mustRenew(ctx, held, harvester.ID)
	if err != nil {
		return err
	}
	if renew {
		return w.renew(ctx, api, harvester.ID)
	}
	maps.Copy(w.own, appliedAnnotations(w.before.Object, expiryAnnotation))
	w.spec = w.spec.withKubeconfig(harvester.ID, held)
	return w.storeFields(ctx)
}

// mustRenew replaces a kubeconfig that is not in order only if the plan has shown that.
func (w *write) mustRenew(ctx context.Context, held rancher.Kubeconfig, clusterID string) (bool, error) {
	heldID := cmp.Or(held.ClusterID, kube.SecretData(w.before)[HarvesterDriver+keyInfix+clusterIDField])
	// An import or a move changes no byte, whatever rotate_when_changed is at first.
	rotates := w.spec.Rotate && w.prior != nil && !w.prior.IsInherited
	if rotates || held.Content == "" || heldID != clusterID {
		return true, nil
	}
	if w.prior != nil && len(w.prior.Drift) == 0 {
		return false, nil
	}
	drift, _, err := checkKubeconfig(ctx, w.in, held)
	// Nothing says that someone's edit has left a kubeconfig at all.
	isUnreadable := held.TokenName == "" && len(w.tokens) > 0
	return drift != "" || isUnreadable, err
}

// renew stores a new kubeconfig, whose token is revoked unless it is in the Secret in the end.
func (w *write) renew(ctx context.Context, api *rancher.Client, clusterID string) error {
	adopts, err := api.AdoptsCredentialTokens(ctx)
	if err != nil {
		return err
	}
	finished, stored := make(chan struct{}), false
	isStored := func(ctx context.Context, made rancher.Kubeconfig) (bool, error) {
		select {
		case <-finished:
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
		if stored {
			return true, nil
		}
		return holds(ctx, w.client, w.ref, made.TokenName)
	}
	made, leaseID, err := api.NewKubeconfig(ctx, clusterID, isStored, &w.in.Run.Leases)
	if err == nil && !adopts {
		err = w.noteExpiry(ctx, made)
	}
	if err == nil {
		w.spec, w.tokens = w.spec.withKubeconfig(clusterID, made), append(w.tokens, made.TokenName)
		err = w.storeFields(ctx)
	}
	stored = err == nil
	close(finished)

	// After an interrupt, the end of the run releases the lease.
	if releaseErr := w.in.Run.Leases.Release(ctx, leaseID); releaseErr != nil && ctx.Err() == nil {
		w.in.Warn("A token may be left", failure.Sentence(releaseErr)+" Nothing holds its secret, and it expires. To end it sooner, "+
			"delete it in Rancher, under Account & API Keys.")
	}
	if stored && adopts {
		awaitAdoption(ctx, w.client, w.ref, made)
	}
	return err
}

func (w *write) noteExpiry(ctx context.Context, made rancher.Kubeconfig) error {
	_, expiresAt, err := checkKubeconfig(ctx, w.in, made)
	if !expiresAt.IsZero() {
		w.own[expiryAnnotation] = strconv.FormatInt(expiresAt.UnixMilli(), 10)
	}
	return err
}

// storeFields writes the Secret as the spec has it.
func (w *write) storeFields(ctx context.Context) error {
	own := maps.Clone(w.own)
	if len(w.tokens) > 0 {
		own[tokensAnnotation] = strings.Join(w.tokens, " ")
	}
	secret := w.spec.secret(w.ref, own)
	secret.Moved = w.in.IsFromOtherProvider()
	var stored *apply.State
	if state := cmp.Or(w.next, w.prior); state != nil {
		stored = &state.Secret
	}
	result, err := apply.Write(ctx, w.client, stored, secret)
	// A create that is saved beside an error is tainted, and its destroy removes whatever bears the owner id.
	partlyCreated := stored == nil && result.Written
	if err == nil || partlyCreated {
		w.next = &State{Secret: result.State, Harvester: w.spec.Harvester}
	}
	return err
}

// finish revokes the tokens that the Secret no longer holds, and fills in the state.
func (w *write) finish(ctx context.Context) (err error) {
	former := kubeconfigIn(w.before)
	current := former
	if content, isWritten := w.spec.WriteOnly[kubeconfigField]; isWritten {
		current = rancher.ParseKubeconfig(content)
	} else if len(w.tokens) > 0 {
		current = rancher.Kubeconfig{}
	}
	if current.TokenName == former.TokenName {
		former = rancher.Kubeconfig{}
	}
	if slices.Contains(w.tokens, current.TokenName) {
		w.next.Token = current.TokenName
	}
	spare := slices.DeleteFunc(slices.Clone(w.tokens), func(name string) bool { return name == current.TokenName })
	if err := retire(ctx, w.in, idOf(w.ref), former, spare); err != nil {
		w.next.Drift = []string{driftPreviousToken}
		return err
	}
	if len(spare) > 0 {
		token := w.next.Token
		w.tokens = strings.Fields(token)
		err = w.storeFields(ctx)
		w.next.Token = token
	}
	w.next.ExpiresAt = w.expiry(ctx, current)
	return err
}

// expiry leaves a failure to the next refresh, since the credential is complete and an error would taint it.
func (w *write) expiry(ctx context.Context, kubeconfig rancher.Kubeconfig) (expiresAt time.Time) {
	if w.spec.Harvester != "" {
		_, expiresAt, _ = checkKubeconfig(ctx, w.in, kubeconfig)
	}
	return expiresAt
}
