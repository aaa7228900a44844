package harvester

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Further names of drift, beside those of the four objects.
const (
	serverDrift    = "server"
	caDrift        = "cluster_ca_certificate"
	namespaceDrift = "namespace"
	recordDrift    = "record"
	retiredDrift   = "retired_token"
)

// Findings is how Harvester compares with the delivered kubeconfig.
type Findings struct {
	Memory Memory
	Drift  []string
	// NewBytes says that repairing the drift changes the kubeconfig, which restarts the guest's nodes.
	NewBytes bool
	// Unsure says that an apply may do so, because something that decides the kubeconfig cannot be seen yet or at all.
	Unsure bool
	// Doubts says what could not be checked. None of it counts as drift.
	Doubts []string
}

func (r *Findings) addDrift(drift string) {
	if !slices.Contains(r.Drift, drift) {
		r.Drift = append(r.Drift, drift)
	}
}

// addKubeconfigDrift is for drift whose repair changes the kubeconfig.
func (r *Findings) addKubeconfigDrift(drift string) {
	r.addDrift(drift)
	r.NewBytes = true
}

// Inspect finds drift, and writes nothing.
func (c Cluster) Inspect(ctx context.Context, order Order, was Memory, delivered Delivery) (Findings, error) {
	found := Findings{Memory: was}
	credential := delivered.credential()
	if credential.Token != "" {
		// A run may have been killed between delivering a kubeconfig and saving its state.
		found.Memory = was.noting(origin(credential, delivered.Text), false)
	}

	account, err := findAccount(ctx, c.GetCached, order.Account)
	if err != nil {
		return found, err
	}
	if account.condition == missing {
		found.addKubeconfigDrift(accountPart)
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
	if s.account.isOtherThan(cmp.Or(said.UID, was.UID)) {
		found.addKubeconfigDrift(accountPart)
		return found, nil
	}
	if account.live != nil {
		found.Memory.UID, found.Memory.Record, found.Memory.Imported = account.uid(), r, was.Imported && !held
		isAnnotationLost := held && account.live.GetAnnotations()[RecordAnnotation] == ""
		isEntryMissing := !held && (was.Imported || was.Record.Holders != nil)
		if isAnnotationLost || isEntryMissing {
			found.addDrift(recordDrift)
		}
	}

	for _, p := range s.all() {
		switch {
		case p.condition == hidden:
			found.Doubts = append(found.Doubts, c.mayNotRead(p.ref))
			found.Unsure = found.Unsure || !p.isBinding()
		case p.lacking(), p.condition == foreign:
			// Kubernetes signs the same token for a new Secret of the same name, if its key is RSA and unchanged.
			found.addDrift(p.part)
			found.Unsure = found.Unsure || p.part == tokenPart
		}
	}
	if err := c.inspectRetired(ctx, &found, s, r, h); err != nil {
		return found, err
	}
	return found, c.inspectCredential(ctx, &found, order, s, delivered)
}

func (c Cluster) inspectRetired(ctx context.Context, found *Findings, s survey, r record, h holding) error {
	if len(h.Retiring) > 0 {
		found.addDrift(retiredDrift)
	}
	if !r.Revoked {
		return nil
	}
	standard, err := s.findToken(ctx, c.GetCached, s.name().standardToken())
	if err == nil && s.revived(standard) {
		found.addDrift(retiredDrift)
	}
	return err
}

// inspectCredential compares before it tries the token, because a dead one still works for ten seconds.
func (c Cluster) inspectCredential(ctx context.Context, found *Findings, order Order, s survey, delivered Delivery) error {
	stored := delivered.credential()
	current := stored
	if s.token.condition == sound {
		current = credentialIn(s.token.live, stored.Server)
	}
	server, err := c.address(ctx, c.GetCached, order.Server)
	switch {
	case hasNoAddress(err), apierrors.IsForbidden(err):
		found.Doubts, found.Unsure = append(found.Doubts, err.Error()), true
	case err != nil:
		return err
	default:
		current.Server = server
	}

	if stored.Token != "" {
		compare := func(drift, want, have string) {
			if want != have {
				found.addKubeconfigDrift(drift)
			}
		}
		compare(tokenPart, current.Token, stored.Token)
		compare(caDrift, current.CA, stored.CA)
		compare(serverDrift, current.Server, stored.Server)
		compare(namespaceDrift, order.Namespace, stored.Namespace)
	} else if err := found.compareWithLastDelivery(current, delivered); err != nil {
		return err
	}

	if current.Token == "" || slices.Contains(found.Drift, tokenPart) {
		return nil
	}
	if err := c.verify(ctx, current.Token); errors.Is(err, errRefused) {
		found.addKubeconfigDrift(tokenPart)
	} else if err != nil {
		found.Doubts = append(found.Doubts, untried(err))
	}
	return nil
}

// compareWithLastDelivery is for a Secret on Rancher that is gone, edited or unusable. Nodes keep their file while the
// Secret is gone, so putting the same kubeconfig back restarts nothing.
func (r *Findings) compareWithLastDelivery(current Credential, delivered Delivery) error {
	text, next, err := r.Memory.Deliver(current, delivered)
	if err != nil {
		return err
	}
	if !r.Unsure && next.Revision != r.Memory.Revision {
		r.NewBytes = true
	}
	isUnusable := delivered.Text != "" && !delivered.Edited
	if isUnusable && delivered.Text != text {
		r.addKubeconfigDrift(tokenPart)
	}
	return nil
}
