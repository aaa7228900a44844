package harvester

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
)

// An API server's caches, and Harvester's, take a moment to learn of a new token. This many tries span some seconds.
const verifyAttempts = 7

// Request asks for an account's credential.
type Request struct {
	Account
	// Role must exist, and is CloudProviderRole unless set. As with Harvester, it does not change what is bound.
	Role string
	// Server replaces the VIP's URL.
	Server string
}

func (r Request) role() string { return cmp.Or(r.Role, CloudProviderRole) }

// Obtained is a credential that the cluster has not refused.
type Obtained struct {
	Credential
	// Unchecked says what could not be checked.
	Unchecked []string
}

// Obtain gives the credential that Harvester's endpoint would, and makes whichever of its objects are missing or broken.
func (c Cluster) Obtain(ctx context.Context, request Request) (Obtained, error) {
	return c.verifiedStandard(ctx, request, func(s accountStatus) (Credential, error) {
		if err := c.preflight(ctx, request, s); err != nil {
			return Credential{}, err
		}
		return c.provision(ctx, request, s)
	})
}

// Lookup is Obtain that only reads.
func (c Cluster) Lookup(ctx context.Context, request Request) (Obtained, error) {
	return c.verifiedStandard(ctx, request, func(s accountStatus) (Credential, error) {
		if err := c.checkNameClash(s); err != nil {
			return Credential{}, err
		}
		for _, o := range s.all() {
			if o.needsCreate() {
				return Credential{}, fmt.Errorf("cluster %q: %s is missing or belongs to a deleted account, and create is false; "+
					"make it, or leave create on", c.Name(), o.ref)
			}
		}
		credential, err := c.readToken(ctx, request, s)
		if !c.ViaRancher || !failure.Is(err, failure.Forbidden) {
			return credential, err
		}
		credential, fetchErr := c.fetch(ctx, request)
		if fetchErr != nil {
			return Credential{}, fmt.Errorf("%w\n\nHarvester 1.9 and later can read it for any member, but: %s", err, fetchErr.Error())
		}
		return credential, nil
	})
}

// readToken gives the credential of a token Secret that exists.
func (c Cluster) readToken(ctx context.Context, request Request, s accountStatus) (Credential, error) {
	server, err := c.address(ctx, c.Get, request.Server)
	if err != nil {
		return Credential{}, err
	}
	return c.tokenOf(ctx, s, server)
}

func (c Cluster) verifiedStandard(ctx context.Context, request Request, source func(accountStatus) (Credential, error)) (Obtained, error) {
	obtained, err := c.verified(ctx, request.Account, request.standardToken(), source)
	if errors.Is(err, errRefused) {
		err = c.deadToken(request.Account)
	}
	return obtained, err
}

func (c Cluster) deadToken(account Account) error {
	return fmt.Errorf("cluster %q refuses the token of %s, as it does once the key that signed it is retired; "+
		"delete the Secret %s, and the next run that may create it gets a new one", c.Name(), account.ref(), account.standardToken())
}

// verified takes a credential from source until the cluster accepts one, and gives errRefused if it will not.
func (c Cluster) verified(ctx context.Context, account Account, token string, source func(accountStatus) (Credential, error)) (obtained Obtained, err error) {
	attempts := 0
	err = retry.OnLater(ctx, func() error {
		obtained, err = c.attempt(ctx, account, token, source)
		attempts++
		if errors.Is(err, errRefused) && attempts < verifyAttempts {
			// This does not wrap errRefused, so that the token does not count as dead if the wait is cut short.
			return retry.Later(fmt.Errorf("cluster %q does not accept the token of %s yet", c.Name(), account.ref()))
		}
		return err
	})
	return obtained, err
}

func (c Cluster) attempt(ctx context.Context, account Account, token string, source func(accountStatus) (Credential, error)) (Obtained, error) {
	found, err := findAccount(ctx, c.Get, account)
	if err != nil {
		return Obtained{}, err
	}
	s, err := readStatus(ctx, c.Get, found, token)
	if err != nil {
		return Obtained{}, err
	}
	credential, err := source(s)
	if err != nil {
		return Obtained{}, err
	}

	// The token of a deleted account lingers in Harvester's cache, and goes on working for ten seconds.
	if s.account.condition == missing {
		if s.account, err = findAccount(ctx, c.Get, account); err != nil {
			return Obtained{}, err
		}
	}
	if s.account.isOtherThan(claimsOf(credential.Token).UID) {
		return Obtained{}, errRefused
	}
	obtained := Obtained{Credential: credential}
	if err := c.verify(ctx, credential.Token); errors.Is(err, errRefused) || ctx.Err() != nil {
		return Obtained{}, cmp.Or(context.Cause(ctx), err)
	} else if err != nil {
		obtained.Unchecked = append(obtained.Unchecked, describeUntried(err))
	}
	for _, binding := range s.bindings {
		// Only Harvester's endpoint makes a binding that the user cannot see.
		if binding.condition == forbidden && !c.ViaRancher {
			obtained.Unchecked = append(obtained.Unchecked, c.mayNotRead(binding.ref))
		}
	}
	return obtained, nil
}
