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

// Issued is the outcome of Issue. Its Memory is good even beside an error.
type Issued struct {
	Obtained
	Memory Memory
	// Began says that this call may have put the owner id on the account's record, so that there is something to release.
	Began bool
}

// Issue brings an account into the shape that the order asks for, and gives the credential to deliver. That is the
// delivered one unless it is dead, out of date or to be rotated. Issue revokes nothing: Retire does, after delivery.
func (c Cluster) Issue(ctx context.Context, order Order, was Memory, delivered Delivery) (Issued, error) {
	issued := Issued{Memory: was}
	err := c.enrol(ctx, order, &issued, func(account piece, r record, h holding) holding {
		inUse := h.Token
		if said := subjectOf(delivered.credential().Token); said.UID != "" && said.UID == account.uid() {
			inUse = said.Secret
		}
		_, held := r.Holders[order.Owner]
		if !held && inUse != h.Token {
			h.Token, h.Found = inUse, inUse
		}
		known := Memory{Record: r, Imported: was.Imported}
		if account.live != nil && account.uid() == cmp.Or(was.UID, account.uid()) && known.Rotates(order) {
			return h.succeed(order.Account, inUse)
		}
		// Once revoked, the standard Secret only repeats another guest's token.
		outdated := r.Revoked || was.isNew() && r.onlyKeeps(inUse)
		if !held && outdated && inUse == order.standardToken() {
			return holding{}.succeed(order.Account, "")
		}
		return h
	})
	if err != nil {
		return issued, err
	}

	if issued.Obtained, err = c.obtainHeld(ctx, order, issued.Memory); errors.Is(err, errRefused) {
		// Kubernetes never signs a Secret's token again, so a dead one needs a new Secret.
		if _, held := issued.Memory.Record.Holders[order.Owner]; !held {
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

// enrol records the guest's holding as change makes it, and creates a missing account along with the record.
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
		// Any other failure may follow a write whose reply was lost.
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

// unrecorded lets a user who may only call Harvester's endpoint go on, as long as no new token is needed.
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
		if p.condition == missing || s.account.condition == missing && p.condition != sound {
			parts = append(parts, p.part)
		}
	}
	return parts
}

// obtainHeld gives the credential of the guest's token Secret. It writes only if something is lacking.
func (c Cluster) obtainHeld(ctx context.Context, order Order, memory Memory) (Obtained, error) {
	token := cmp.Or(memory.Record.Holders[order.Owner].Token, order.standardToken())
	return c.verified(ctx, order.Account, token, func(s survey) (Credential, error) {
		if err := c.collision(s); err != nil {
			return Credential{}, err
		}
		for i, binding := range s.bindings {
			// From 1.9 Harvester stumbles over a binding whose owner is gone.
			if binding.condition == orphaned && memory.Record.made(binding.part) {
				if err := c.remove(ctx, binding); err == nil {
					s.bindings[i].condition = missing
				} else if !apierrors.IsForbidden(err) {
					return Credential{}, err
				}
			}
		}
		unsure := func(p piece) bool { return p.lacking() || p.condition == hidden }
		ownToken := token != order.standardToken()
		if !unsure(s.account) && !slices.ContainsFunc(s.bindings, unsure) && (ownToken || !unsure(s.token)) && s.token.condition != broken {
			if credential, err := c.read(ctx, order.Request, s); !c.Managed || !apierrors.IsForbidden(err) {
				return credential, err
			}
		}
		return c.provision(ctx, order.Request, s)
	})
}
