package harvester

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// Order is what a resource wants for one guest cluster.
type Order struct {
	Request
	Guest string
	// Owner is the resource's owner id, and the key of its entry in the account's record.
	Owner string
	// FormerOwner is the FormerKey of an entry that the resource takes over, as after an import, or empty.
	FormerOwner string
	// Destination is what DestinationOf gives for the Secret that gets the kubeconfig. Only Issue needs it.
	Destination string
	// Trigger is rotate_when_changed, and Rotate says that it has changed.
	Trigger      map[string]string
	Rotate       bool
	KeepPrevious bool
}

// FormerKey gives the key of the entry that goes with a Secret's owner id. 0.2.0 drew no ids, and kept each entry
// under the name of its guest.
func FormerKey(secretOwner, guest string) string {
	if secretOwner == "" || run.IsDrawn(secretOwner) {
		return secretOwner
	}
	return guest
}

// DestinationOf identifies a Secret on a Rancher. It is a digest, so that Harvester's users do not learn where that is.
func DestinationOf(rancher *cluster.Cluster, secret kube.Ref) string {
	return digest(rancher.ID, rancher.Server(), secret.Namespace, secret.Name)
}

// Memory is what a resource keeps between runs. It holds no token and nothing computed from a token's secret part.
type Memory struct {
	// UID is the account's, and empty if that may not be read.
	UID types.UID `json:"uid,omitempty"`
	// Record is a copy of the one on the account, for when that is gone.
	Record record `json:"record,omitzero"`
	// Imported says that no apply has taken the account over yet.
	Imported bool `json:"imported,omitempty"`
	// Origin identifies the kubeconfig that was delivered, and Revision changes whenever another is.
	Origin   string `json:"origin,omitempty"`
	Revision string `json:"revision,omitempty"`
}

// PreviousActive reports whether a token from before the last rotation is being kept alive.
func (m Memory) PreviousActive(order Order) bool {
	return m.Record.inherited(order).Holders[order.Owner].Previous != ""
}

// MadeAccount reports whether the account was made for this resource alone, so that no node can have its token yet.
func (m Memory) MadeAccount() bool { return m.Record.made(accountPart) && len(m.Record.Holders) == 1 }

// isNew reports whether the resource is being created.
func (m Memory) isNew() bool { return m.Origin == "" && !m.Imported }

// Rotates reports whether the spec calls for a rotation that has not begun yet.
func (m Memory) Rotates(order Order) bool {
	h, held := m.Record.inherited(order).Holders[order.Owner]
	if !held {
		return order.Rotate && !m.Imported
	}
	return order.Rotate && h.Trigger != triggerDigest(order.Account, order.Trigger)
}

func triggerDigest(account Account, trigger map[string]string) string {
	if len(trigger) == 0 {
		return ""
	}
	return digest(account, trigger)
}

// Delivery is the kubeconfig in Rancher's Secret.
type Delivery struct {
	// Text is empty if the Secret or its key is gone.
	Text string
	// Edited says that Text is not known to be what was written.
	Edited bool
}

// credential gives the zero value for a kubeconfig that is absent or cannot be trusted.
func (d Delivery) credential() Credential {
	if d.Edited {
		return Credential{}
	}
	credential, _ := ParseCredential(d.Text) // One that does not parse has no token, and so counts as drift.
	return credential
}

// Deliver gives the text that Rancher's Secret must hold, and the state once it does. An imported
// kubeconfig that differs only in its formatting stays as it is, since new bytes restart the guest's nodes.
func (m Memory) Deliver(credential Credential, delivered Delivery) (string, Memory, error) {
	text, err := credential.Kubeconfig()
	if delivered.credential() == credential {
		text = delivered.Text
	}
	rewritten := delivered.Text != "" && delivered.Text != text
	return text, m.noting(origin(credential, text), rewritten), err
}

// noting gives a new revision to a kubeconfig of another origin, and to one whose text was rewritten.
func (m Memory) noting(origin string, rewritten bool) Memory {
	if rewritten || origin != m.Origin {
		m.Origin, m.Revision = origin, digest(m.Revision, origin)
	}
	return m
}

// origin tells kubeconfigs apart by their public parts alone: a token is a function of its subject and of a key that
// only Harvester has.
func origin(credential Credential, text string) string {
	ours, _ := credential.Kubeconfig() // If that fails, the text is not ours.
	return digest(subjectOf(credential.Token), credential.Server, credential.CA, text == ours)
}

func digest(values ...any) string {
	encoded, _ := json.Marshal(values) // Plain values always encode.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8])
}
