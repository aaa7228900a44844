package harvester

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/base/failure"
)

// Further names of drift, beside those of the four objects.
const (
	serverDrift    = "server"
	caDrift        = "cluster_ca_certificate"
	namespaceDrift = "namespace"
	recordDrift    = "record"
	retiredDrift   = "retired_token"
)

// Findings is how Harvester compares with what was delivered.
type Findings struct {
	Memory Memory
	Drift  []string
	// NewBytes says that repairing the drift delivers another kubeconfig.
	NewBytes bool
	// Unsure says that an apply may do so, because something that decides the kubeconfig cannot be seen yet or at all.
	Unsure bool
	// Doubts say what could not be checked. None of them counts as drift.
	Doubts []string
}

func (f *Findings) note(drift string, newBytes bool) {
	if !slices.Contains(f.Drift, drift) {
		f.Drift = append(f.Drift, drift)
	}
	f.NewBytes = f.NewBytes || newBytes
}

// Inspect finds drift, and writes nothing.
func (c Cluster) Inspect(ctx context.Context, order Order, was Memory, delivered Delivery) (Findings, error) {
	found := Findings{Memory: was}
	credential := delivered.credential()
	if credential.Token != "" {
		// A run may have died between delivering a kubeconfig and saving its state.
		found.Memory = was.noting(origin(credential, delivered.Text), false)
	}

	account, err := findAccount(ctx, c.GetCached, order.Account)
	if err != nil {
		return found, err
	}
	if account.condition == missing {
		found.note(accountPart, true)
		return found, nil
	}
	r, err := c.recordOf(account, order, was)
	if err != nil {
		return found, err
	}
	said := subjectOf(credential.Token)
	h, held := r.Holders[order.Owner]
	s, err := takeSurvey(ctx, c.GetCached, account, cmp.Or(h.Token, said.Secret, order.standardToken()))
	if err != nil {
		return found, err
	}
	if s.predecessor(cmp.Or(said.UID, was.UID)) {
		found.note(accountPart, true)
		return found, nil
	}
	if account.live != nil {
		found.Memory.UID, found.Memory.Record, found.Memory.Imported = account.uid(), r, was.Imported && !held
		annotationLost := held && account.live.GetAnnotations()[RecordAnnotation] == ""
		holdingLacks := !held && (was.Imported || was.Record.Holders != nil)
		if annotationLost || holdingLacks {
			found.note(recordDrift, false)
		}
	}

	for _, p := range s.all() {
		if p.condition == hidden {
			found.Doubts = append(found.Doubts, c.mayNotRead(p.ref))
			found.Unsure = found.Unsure || p.role == ""
		} else if p.lacking() || p.condition == foreign {
			// Kubernetes signs the same token for a new Secret of the same name, if its key is RSA and unchanged.
			found.note(p.part, false)
			found.Unsure = found.Unsure || p.part == tokenPart
		}
	}
	if err := c.inspectRetired(ctx, &found, s, r, h); err != nil {
		return found, err
	}
	return found, c.inspectCredential(ctx, &found, order, s, delivered)
}

// Lacks reports whether the account of the memory is known not to be here. It tells one cluster under two names from
// two clusters.
func (c Cluster) Lacks(ctx context.Context, account Account, memory Memory) (bool, error) {
	found, err := findAccount(ctx, c.GetCached, account)
	return err == nil && found.condition != hidden && memory.UID != "" && found.uid() != memory.UID, err
}

// Holds gives the uid of the account on which the resource has a holding to release. The failure is Gone if it has none.
func (c Cluster) Holds(ctx context.Context, order Order, memory Memory) (types.UID, error) {
	account, err := findAccount(ctx, c.GetCached, order.Account)
	if err != nil {
		return "", err
	}
	r, err := c.recordOf(account, order, memory)
	if _, held := r.Holders[order.Owner]; err == nil && !held {
		err = failure.New(failure.Gone, "cluster %q: this resource holds nothing of %s", c.Name(), account.ref)
	}
	return account.uid(), err
}

func (c Cluster) inspectRetired(ctx context.Context, found *Findings, s survey, r record, h holding) error {
	if len(h.Retiring) > 0 {
		found.note(retiredDrift, false)
	}
	if !r.Revoked {
		return nil
	}
	standard, err := s.findToken(ctx, c.GetCached, s.name().standardToken())
	if err == nil && s.revived(standard) {
		found.note(retiredDrift, false)
	}
	return err
}

// inspectCredential compares before it tries the token, because a dead one still works for ten seconds.
func (c Cluster) inspectCredential(ctx context.Context, found *Findings, order Order, s survey, delivered Delivery) error {
	held := delivered.credential()
	current := held
	if s.token.condition == sound {
		current = credentialIn(s.token.live, held.Server)
	}
	server, err := c.address(ctx, c.GetCached, order.Server)
	switch _, none := errors.AsType[*noAddressError](err); {
	case none, apierrors.IsForbidden(err):
		found.Doubts, found.Unsure = append(found.Doubts, err.Error()), true
	case err != nil:
		return err
	default:
		current.Server = server
	}

	if held.Token != "" {
		compare := func(drift, is, was string) {
			if is != was {
				found.note(drift, true)
			}
		}
		compare(tokenPart, current.Token, held.Token)
		compare(caDrift, current.CA, held.CA)
		compare(serverDrift, current.Server, held.Server)
		compare(namespaceDrift, order.Namespace, held.Namespace)
	} else {
		// Nodes keep their file while the Secret is gone, so putting the same kubeconfig back restarts nothing.
		text, next, err := found.Memory.Deliver(current, delivered)
		if err != nil {
			return err
		}
		found.NewBytes = found.NewBytes || !found.Unsure && next.Revision != found.Memory.Revision
		if !delivered.Edited && delivered.Text != "" && delivered.Text != text {
			found.note(tokenPart, true)
		}
	}

	if current.Token == "" || slices.Contains(found.Drift, tokenPart) {
		return nil
	}
	if err := c.verify(ctx, current.Token); errors.Is(err, errRefused) {
		found.note(tokenPart, true)
	} else if err != nil {
		found.Doubts = append(found.Doubts, untried(err))
	}
	return nil
}
