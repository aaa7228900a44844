package harvester

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
)

// Release takes the resource's own holding off the account. The last to leave removes what was made for the first, and what was
// there before stays. The warnings name what should have gone and could not.
func (c Cluster) Release(ctx context.Context, order Order, was Memory) (warnings []string, err error) {
	err = c.editRecord(ctx, order.Account, func() error {
		warnings, err = c.release(ctx, order, was)
		return err
	})
	return warnings, err
}

// release deletes the account, or its record, last, so that a run that dies leaves the next one all it needs.
func (c Cluster) release(ctx context.Context, order Order, was Memory) (warnings []string, err error) {
	account, err := findAccount(ctx, c.Get, order.Account)
	if err != nil {
		return nil, err
	}
	r, err := c.recordOf(account, order, was)
	if err != nil {
		return nil, err
	}
	if account.condition == missing {
		// Its ClusterRoleBinding has outlived it, and is of no use to the other holders either.
		r = record{Made: was.Record.Made}.with(order.Owner, holding{})
	}
	h, held := r.Holders[order.Owner]
	if !held {
		if account.live != nil && (was.Imported || was.Record.Holders != nil || was.Origin == "") {
			return nil, nil
		}
		return []string{fmt.Sprintf("%s, its token and its bindings stay on cluster %q, because the provider's user may not manage them. "+
			"If nothing else uses them, have an administrator delete the account and the ClusterRoleBinding %s.", account.ref, c.Name(), order.bindingName())}, nil
	}

	s, err := takeSurvey(ctx, c.Get, account, order.standardToken())
	if err != nil {
		return nil, err
	}
	r = r.without(order.Owner)
	goes := func(p piece) bool {
		return len(r.Holders) == 0 && (r.made(p.part) || r.made(accountPart) && p.ref.Namespace != "")
	}
	for _, name := range slices.Concat(h.Retiring, []string{h.Previous, h.Token}) {
		// An account that stays keeps the token that it came with, and the one that its standard Secret gives out.
		kept := name == h.Found && !goes(account) || name == repeats(s.token.live) && !goes(s.token)
		if name == "" || name == order.standardToken() || r.uses(name) || kept {
			continue
		}
		if err := c.removeToken(ctx, s, name); err != nil {
			return nil, err
		}
	}
	for _, p := range s.dependents() {
		if !goes(p) || p.condition == missing || p.condition == foreign {
			continue
		}
		if err := c.remove(ctx, p); apierrors.IsForbidden(err) && p.part == clusterRoleBindingPart {
			warnings = append(warnings, fmt.Sprintf("%s stays on cluster %q, because the provider's user may not delete it. Have an administrator do so.", p.ref, c.Name()))
		} else if err != nil && (!apierrors.IsForbidden(err) || !goes(account)) {
			return nil, err
		}
	}
	switch {
	case account.condition == missing:
	case goes(account):
		err = c.removeAccount(ctx, account)
	default:
		_, err = c.save(ctx, account, r)
	}
	return warnings, err
}

// removeAccount gives a Conflict if the account has changed since it was read, as when another state has joined it.
func (c Cluster) removeAccount(ctx context.Context, account piece) error {
	options := kube.OnlyUID(account.uid())
	options.Preconditions.ResourceVersion = new(account.live.GetResourceVersion())
	_, err := c.Delete(ctx, account.ref, options)
	return failure.Unless(err, failure.Gone)
}
