package harvester

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/client/kube"
)

// IssueResult is the outcome of Issue. Its State is valid even beside an error.
type IssueResult struct {
	Obtained
	State State
	// MayBeRecorded says that this call may have put the owner id on the account's record, so that there is something to
	// release.
	MayBeRecorded bool
}

// Issue creates or repairs the account's objects as the spec asks, and gives the credential to deliver. That is the
// delivered one unless it is dead, out of date or to be rotated. Issue revokes nothing: Retire does, after delivery.
func (c Cluster) Issue(ctx context.Context, spec Spec, prior State, delivered DeliveredKubeconfig) (IssueResult, error) {
	result := IssueResult{State: prior}
	err := c.register(ctx, spec, &result, func(account objectStatus, r record, e entry) entry {
		return chooseToken(spec, prior, claimsOf(delivered.credential().Token), account, r, e)
	})
	if err != nil {
		return result, err
	}

	result.Obtained, err = c.obtainRecorded(ctx, spec, result.State)
	if errors.Is(err, errRefused) {
		// Kubernetes never signs a Secret's token again, so a dead one needs a new Secret.
		if !result.State.Record.has(spec.Owner) {
			return result, c.deadToken(spec.Account)
		}
		err = c.register(ctx, spec, &result, func(_ objectStatus, _ record, e entry) entry { return e.rotate(spec.Account, e.Previous) })
		if err == nil {
			result.Obtained, err = c.obtainRecorded(ctx, spec, result.State)
		}
	}
	if errors.Is(err, errRefused) {
		err = fmt.Errorf("cluster %q refuses even a new token of %s; check that its API server trusts the key with which its controller manager signs",
			c.Name(), spec.ref())
	}
	return result, err
}

// chooseToken gives the entry e with the token Secret that the resource is to use.
func chooseToken(spec Spec, prior State, delivered tokenClaims, account objectStatus, r record, e entry) entry {
	inUse := e.Token
	if delivered.UID != "" && delivered.UID == account.uid() {
		inUse = delivered.Secret
	}
	isJoining := !r.has(spec.Owner)
	if isJoining && inUse != e.Token {
		e.Token, e.Preexisting = inUse, inUse
	}
	isSameAccount := account.live != nil && (prior.UID == "" || prior.UID == account.uid())
	recorded := State{Record: r, Imported: prior.Imported}
	if isSameAccount && recorded.NeedsRotation(spec) {
		return e.rotate(spec.Account, inUse)
	}
	// Once revoked, the standard Secret only has a copy of another guest's token.
	isOutdated := r.Revoked || prior.isNew() && r.isOnlyPrevious(inUse)
	if isJoining && isOutdated && inUse == spec.standardToken() {
		return entry{}.rotate(spec.Account, "")
	}
	return e
}

// register writes the resource's entry, as change gives it, to the record, and creates a missing account along with the
// record.
func (c Cluster) register(ctx context.Context, spec Spec, result *IssueResult, change func(account objectStatus, r record, e entry) entry) error {
	started := time.Now()
	return c.editRecord(ctx, spec, result.State, func(account objectStatus, r record) (err error) {
		if account.condition == forbidden {
			return c.skipRecord(ctx, spec, &result.State, account)
		}
		if result.State.isNew() {
			r, err = c.handleExisting(r, spec, started)
			if err != nil {
				return err
			}
		}
		e, hasEntry := r.Entries[spec.Owner]
		e.Token = cmp.Or(e.Token, spec.standardToken())
		s, err := readStatus(ctx, c.Get, account, e.Token)
		if err == nil {
			err = c.preflight(ctx, spec.Request, s)
		}
		if err != nil {
			return err
		}
		if len(r.Entries) == 0 {
			r.Created = s.partsToCreate()
		}
		next := change(account, r, e)
		if next.Token != e.Token {
			if err := c.RequirePermissions(ctx, s.token.permissions("get", "create", "patch", "delete")); err != nil {
				return err
			}
		}
		next.Guest, next.Destination, next.Trigger = spec.Guest, spec.Destination, spec.triggerDigest()
		r = r.with(spec.Owner, next)

		account, err = c.save(ctx, account, r)
		// Only a refusal proves that nothing was written. After any other failure, just the reply may have been lost.
		refused := apierrors.IsForbidden(err) || kube.NamespaceMissing(err)
		result.MayBeRecorded = result.MayBeRecorded || !refused
		if apierrors.IsForbidden(err) && !hasEntry {
			return c.skipRecord(ctx, spec, &result.State, account)
		} else if err != nil {
			return err
		}
		result.State.UID, result.State.Record, result.State.Imported = account.uid(), r, false
		return nil
	})
}

// skipRecord goes on without a record for a user who may only call Harvester's endpoint, as long as no new token is
// needed.
func (c Cluster) skipRecord(ctx context.Context, spec Spec, state *State, account objectStatus) error {
	if state.NeedsRotation(spec) || !c.ViaRancher {
		return c.denied(ctx, account, "get", "create", "patch", "delete")
	}
	state.UID, state.Record, state.Imported = account.uid(), record{}, false
	return nil
}

// partsToCreate lists the parts that will be made for the account.
func (s accountStatus) partsToCreate() (parts []string) {
	for _, o := range s.all() {
		isForNewAccount := s.account.condition == missing && o.condition != healthy
		if o.condition == missing || isForNewAccount {
			parts = append(parts, o.part)
		}
	}
	return parts
}

// obtainRecorded gives the credential of the token Secret in the resource's entry. It writes only if an object is, or may
// be, missing or broken.
func (c Cluster) obtainRecorded(ctx context.Context, spec Spec, state State) (Obtained, error) {
	token := cmp.Or(state.Record.Entries[spec.Owner].Token, spec.standardToken())
	return c.verified(ctx, spec.Account, token, func(s accountStatus) (Credential, error) {
		if err := c.checkNameClash(s); err != nil {
			return Credential{}, err
		}
		if err := c.removeOrphans(ctx, &s, state.Record); err != nil {
			return Credential{}, err
		}
		if s.mayNeedProvision(token == spec.standardToken()) {
			return c.provision(ctx, spec.Request, s)
		}
		credential, err := c.readToken(ctx, spec.Request, s)
		if c.ViaRancher && apierrors.IsForbidden(err) {
			// Harvester's endpoint reads under its own identity.
			return c.provision(ctx, spec.Request, s)
		}
		return credential, err
	})
}

// removeOrphans deletes a binding that was made for a deleted account, because from 1.9 Harvester fails on one.
func (c Cluster) removeOrphans(ctx context.Context, s *accountStatus, r record) error {
	for i, binding := range s.bindings {
		if binding.condition != orphaned || !r.created(binding.part) {
			continue
		}
		if err := c.remove(ctx, binding); err == nil {
			s.bindings[i].condition = missing
		} else if !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

// mayNeedProvision leaves out a rotated token's Secret that is merely missing: Harvester's endpoint would not make that,
// and tokenOf does.
func (s accountStatus) mayNeedProvision(isStandardToken bool) bool {
	mayBeAbsent := func(o objectStatus) bool { return o.needsCreate() || o.condition == forbidden }
	needsToken := s.token.condition == broken || isStandardToken && mayBeAbsent(s.token)
	return needsToken || mayBeAbsent(s.account) || slices.ContainsFunc(s.bindings, mayBeAbsent)
}
