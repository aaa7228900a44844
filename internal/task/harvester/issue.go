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

// Issued is the outcome of Issue. Its Memory is valid even beside an error.
type Issued struct {
	Obtained
	Memory Memory
	// Began says that this call may have put the owner id on the account's record, so that there is something to release.
	Began bool
}

// Issue creates or repairs the account's objects as the spec asks, and gives the credential to deliver. That is the
// delivered one unless it is dead, out of date or to be rotated. Issue revokes nothing: Retire does, after delivery.
func (c Cluster) Issue(ctx context.Context, order Order, was Memory, delivered Delivery) (Issued, error) {
	issued := Issued{Memory: was}
	err := c.enrol(ctx, order, &issued, func(account piece, r record, h holding) holding {
		return chooseToken(order, was, subjectOf(delivered.credential().Token), account, r, h)
	})
	if err != nil {
		return issued, err
	}

	issued.Obtained, err = c.obtainHeld(ctx, order, issued.Memory)
	if errors.Is(err, errRefused) {
		// Kubernetes never signs a Secret's token again, so a dead one needs a new Secret.
		if !issued.Memory.Record.has(order.Owner) {
			return issued, c.deadToken(order.Account)
		}
		err = c.enrol(ctx, order, &issued, func(_ piece, _ record, h holding) holding { return h.succeed(order.Account, h.Previous) })
		if err == nil {
			issued.Obtained, err = c.obtainHeld(ctx, order, issued.Memory)
		}
	}
	if errors.Is(err, errRefused) {
		err = fmt.Errorf("cluster %q refuses even a new token of %s; check that its API server trusts the key with which its controller manager signs",
			c.Name(), order.ref())
	}
	return issued, err
}

// chooseToken gives the entry h with the token Secret that the resource is to use.
func chooseToken(order Order, was Memory, delivered subject, account piece, r record, h holding) holding {
	inUse := h.Token
	if delivered.UID != "" && delivered.UID == account.uid() {
		inUse = delivered.Secret
	}
	isJoining := !r.has(order.Owner)
	if isJoining && inUse != h.Token {
		h.Token, h.Found = inUse, inUse
	}
	isSameAccount := account.live != nil && (was.UID == "" || was.UID == account.uid())
	recorded := Memory{Record: r, Imported: was.Imported}
	if isSameAccount && recorded.Rotates(order) {
		return h.succeed(order.Account, inUse)
	}
	// Once revoked, the standard Secret only has a copy of another guest's token.
	isOutdated := r.Revoked || was.isNew() && r.onlyKeeps(inUse)
	if isJoining && isOutdated && inUse == order.standardToken() {
		return holding{}.succeed(order.Account, "")
	}
	return h
}

// enrol writes the resource's entry, as change gives it, to the record, and creates a missing account along with the record.
func (c Cluster) enrol(ctx context.Context, order Order, issued *Issued, change func(account piece, r record, h holding) holding) error {
	started := time.Now()
	return c.editRecord(ctx, order.Account, func() error {
		account, err := findAccount(ctx, c.Get, order.Account)
		if err != nil {
			return err
		}
		if account.condition == hidden {
			return c.unrecorded(ctx, order, &issued.Memory, account)
		}
		r, err := c.recordOf(account, order, issued.Memory)
		if err != nil {
			return err
		}
		if issued.Memory.isNew() {
			if r, err = c.resumed(r, order, started); err != nil {
				return err
			}
		}
		h, held := r.Holders[order.Owner]
		s, err := takeSurvey(ctx, c.Get, account, cmp.Or(h.Token, order.standardToken()))
		if err == nil {
			err = c.preflight(ctx, order.Request, s)
		}
		if err != nil {
			return err
		}
		if len(r.Holders) == 0 {
			r.Made = s.absent()
		}
		h.Token = cmp.Or(h.Token, order.standardToken())
		next := change(account, r, h)
		if next.Token != h.Token {
			if err := c.RequirePermissions(ctx, s.token.rights("get", "create", "patch", "delete")); err != nil {
				return err
			}
		}
		next.Guest, next.Destination, next.Trigger = order.Guest, order.Destination, triggerDigest(order.Account, order.Trigger)
		r = r.with(order.Owner, next)

		account, err = c.save(ctx, account, r)
		// Only a refusal proves that nothing was written. After any other failure, just the reply may have been lost.
		refused := apierrors.IsForbidden(err) || kube.NamespaceMissing(err)
		issued.Began = issued.Began || !refused
		if apierrors.IsForbidden(err) && !held {
			return c.unrecorded(ctx, order, &issued.Memory, account)
		} else if err != nil {
			return err
		}
		issued.Memory.UID, issued.Memory.Record, issued.Memory.Imported = account.uid(), r, false
		return nil
	})
}

// unrecorded goes on without a record for a user who may only call Harvester's endpoint, as long as no new token is needed.
func (c Cluster) unrecorded(ctx context.Context, order Order, memory *Memory, account piece) error {
	if memory.Rotates(order) || !c.Managed {
		return c.denied(ctx, account, "get", "create", "patch", "delete")
	}
	memory.UID, memory.Record, memory.Imported = account.uid(), record{}, false
	return nil
}

// absent lists the parts that will be made for the account.
func (s survey) absent() (parts []string) {
	for _, p := range s.all() {
		isForNewAccount := s.account.condition == missing && p.condition != sound
		if p.condition == missing || isForNewAccount {
			parts = append(parts, p.part)
		}
	}
	return parts
}

// obtainHeld gives the credential of the token Secret in the resource's entry. It writes only if an object is, or may
// be, missing or broken.
func (c Cluster) obtainHeld(ctx context.Context, order Order, memory Memory) (Obtained, error) {
	token := cmp.Or(memory.Record.Holders[order.Owner].Token, order.standardToken())
	return c.verified(ctx, order.Account, token, func(s survey) (Credential, error) {
		if err := c.collision(s); err != nil {
			return Credential{}, err
		}
		if err := c.removeOrphans(ctx, &s, memory.Record); err != nil {
			return Credential{}, err
		}
		if s.mayNeedProvision(token == order.standardToken()) {
			return c.provision(ctx, order.Request, s)
		}
		credential, err := c.read(ctx, order.Request, s)
		if c.Managed && apierrors.IsForbidden(err) {
			// Harvester's endpoint reads under its own identity.
			return c.provision(ctx, order.Request, s)
		}
		return credential, err
	})
}

// removeOrphans deletes a binding that was made for a deleted account, because from 1.9 Harvester fails on one.
func (c Cluster) removeOrphans(ctx context.Context, s *survey, r record) error {
	for i, binding := range s.bindings {
		if binding.condition != orphaned || !r.made(binding.part) {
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
func (s survey) mayNeedProvision(isStandardToken bool) bool {
	mayBeAbsent := func(p piece) bool { return p.lacking() || p.condition == hidden }
	needsToken := s.token.condition == broken || isStandardToken && mayBeAbsent(s.token)
	return needsToken || mayBeAbsent(s.account) || slices.ContainsFunc(s.bindings, mayBeAbsent)
}
