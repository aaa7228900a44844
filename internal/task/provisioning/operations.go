package provisioning

import (
	"context"
	"fmt"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/field"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/typed/schema"
)

// Rancher starts a day-2 operation whenever its request in the spec differs from the last one. So a request is written
// once, when the configuration asks for a new one, and is otherwise left as whoever wrote it last has left it.

// operation is one kind of request.
type operation struct {
	// field is its name in rkeConfig and in the control plane's spec and status, and block its name in the configuration.
	field, block string
	noun         string
	// effect is what a plan warns of, if anything.
	effect string
	// done is the last phase of one that succeeds.
	done string
	// isCounter says that the request stays when its block is removed. The nodes skip a generation that they have
	// run, so the next one has to be above it.
	isCounter bool
}

var (
	snapshot = operation{
		field: "etcdSnapshotCreate", block: "etcd_snapshot_create", noun: "etcd snapshot", done: "Finished",
	}
	restore = operation{
		field: "etcdSnapshotRestore", block: "etcd_snapshot_restore", noun: "etcd restore", done: "Finished",
		effect: "The cluster is stopped, and all changes to its objects since the snapshot are lost.",
	}
	certificateRotation = operation{
		field: "rotateCertificates", block: "rotate_certificates", noun: "certificate rotation", done: "Done", isCounter: true,
		effect: "The nodes restart, one after the other.",
	}
	keyRotation = operation{
		field: "rotateEncryptionKeys", block: "rotate_encryption_keys", noun: "encryption key rotation", done: "Done", isCounter: true,
		effect: "The etcd and control-plane nodes restart several times. If it fails, only an etcd restore repairs the cluster, so take a snapshot first.",
	}
	operations = []operation{snapshot, restore, certificateRotation, keyRotation}
)

// OperationPaths are the places of the requests in a cluster.
var OperationPaths = []field.Path{snapshot.path(), restore.path(), certificateRotation.path(), keyRotation.path()}

func (op operation) path() field.Path { return field.Path{"spec", "rkeConfig", op.field} }

// WithoutOperations gives a cluster as the apply engine must see it. The result shares the rest with its argument.
func WithoutOperations(cluster map[string]any) map[string]any {
	config, ok := rke(cluster).(map[string]any)
	if !ok {
		return cluster
	}
	config = maps.Clone(config)
	for _, op := range operations {
		delete(config, op.field)
	}
	spec := maps.Clone(cluster["spec"].(map[string]any))
	cluster = maps.Clone(cluster)
	cluster["spec"], spec["rkeConfig"] = spec, config
	return cluster
}

// Request identifies one run of an operation. Its other fields, such as the services to rotate, only say how it runs.
type Request struct {
	Generation int64 `json:"generation,omitempty"`
	// Name is the snapshot's, in a restore.
	Name string `json:"name,omitempty"`
}

// requestIn reads a request from rkeConfig, or from a control plane's spec or status. It gives nil for one that Rancher
// would ignore.
func (op operation) requestIn(parent any) *Request {
	fields := get(parent, op.field)
	generation, _ := number(fields, "generation")
	request := &Request{Generation: generation, Name: text(fields, "name")}
	switch {
	case fields == nil, op == restore && request.Name == "", op.isCounter && generation == 0:
		return nil
	}
	return request
}

func (r *Request) is(other *Request) bool { return r != nil && other != nil && *r == *other }

// isBehind reports whether r is an earlier run of what other asks for.
func (r *Request) isBehind(other *Request) bool {
	return other != nil && r.Name == other.Name && r.Generation < other.Generation
}

// Progress is how far a request has got.
type Progress struct {
	Request Request `json:"request"`
	// Started says that the request is known to have been written.
	Started bool `json:"started,omitempty"`
	// Failure is the error that it has ended with.
	Failure string `json:"failure,omitempty"`
}

// decision is what a change does about one operation.
type decision int

const (
	// unchanged means that the configuration asks for nothing new.
	unchanged decision = iota
	start
	// follow means that the cluster has the new request already, as after an apply that was killed.
	follow
	undecided
	// The rest start nothing.
	leftOver
	notNewer
	overtaken
	noNodes
)

func (c Change) decide(op operation) decision {
	fields := rke(c.Planned, op.field)
	if c.Live != nil && (get(fields, "generation") == schema.Unknown || get(fields, "name") == schema.Unknown) {
		return undecided
	}
	planned, previous, live := op.requestIn(rke(c.Planned)), op.requestIn(rke(c.Previous)), op.requestIn(rke(c.live()))
	switch {
	case planned == nil, planned.is(previous):
		return unchanged
	case c.Live == nil:
		return leftOver
	case planned.is(live):
		return follow
	case c.Imported && (live == nil || planned.Generation <= live.Generation):
		// The state has the cluster's request and not the configuration's, so only a higher one is surely new.
		return leftOver
	case previous != nil && planned.Generation < previous.Generation:
		return notNewer
	case planned.isBehind(live):
		return overtaken
	case awaitsRegistration(c.live()):
		return noNodes
	}
	return start
}

// checkCounters refuses a raised counter that someone else has raised further.
func (c Change) checkCounters() error {
	for _, op := range operations {
		if c.decide(op) == overtaken {
			live := op.requestIn(rke(c.live())).Generation
			return fmt.Errorf("the generation of %s is %d in Rancher already. Set it to %d to start another %s, or to %d to start none",
				op.block, live, live+1, op.noun, live)
		}
	}
	return nil
}

func (c Change) planOperations(ctx context.Context, client *kube.Client, warn Warn) error {
	if err := c.checkCounters(); err != nil {
		return c.refusal(client, err)
	}
	for _, op := range operations {
		decided := c.decide(op)
		if op == restore && decided == start {
			if err := c.checkSnapshot(ctx, client); err != nil {
				return err
			}
		}
		c.warnOfOperation(op, decided, warn)
	}
	return nil
}

func (c Change) warnOfOperation(op operation, decided decision, warn Warn) {
	name := c.ref().Name
	skip := func(reason string) {
		warn(fmt.Sprintf("No %s is started: %s", op.noun, name),
			fmt.Sprintf("%s starts nothing in cluster %q, because %s. To start one, raise its generation in a later apply.", op.block, name, reason))
	}
	chance := will
	switch decided {
	case leftOver:
		skip("it may be left over from before this cluster was created, imported or moved")
	case notNewer:
		skip("its generation was lowered")
	case noNodes:
		skip("the cluster has no nodes yet")
	case follow:
		skip("Rancher has had this very request")
	case undecided:
		chance = may
		fallthrough
	case start:
		if op.effect != "" {
			warn(fmt.Sprintf("The %s %s start: %s", op.noun, chance, name),
				fmt.Sprintf("This apply %s start the %s of cluster %q. %s%s", chance, op.noun, name, op.effect, c.rewriteNote(op)))
		}
	}
}

func (c Change) rewriteNote(op operation) string {
	const advice = " Afterwards, bring the configuration into line with the cluster, or the next apply changes that back."
	switch text(rke(c.Planned, op.field, "restoreRKEConfig")) {
	case "kubernetesVersion":
		return "\n\nrestore_rke_config makes Rancher rewrite kubernetes_version to the snapshot's." + advice
	case "all":
		return "\n\nrestore_rke_config makes Rancher rewrite the cluster's spec to the snapshot's: the version, the node configuration, chart values, " +
			"registries, the upgrade strategy, the additional manifest, networking, the pod security template and the agents' customizations." + advice
	}
	return ""
}

// checkSnapshot finds a restore that cannot succeed, before it has stopped the cluster.
func (c Change) checkSnapshot(ctx context.Context, client *kube.Client) error {
	ref := kube.Ref{APIVersion: "rke.cattle.io/v1", Kind: "ETCDSnapshot", Namespace: c.Live.GetNamespace(), Name: restore.requestIn(rke(c.Planned)).Name}
	found, err := client.GetCached(ctx, ref)
	switch {
	case failure.Is(err, failure.Gone) && c.rewriteNote(restore) != "":
		return c.refusal(client, fmt.Errorf("restore_rke_config needs %s, which does not exist; correct the name", ref))
	case failure.Is(err, failure.Gone), apierrors.IsForbidden(err):
		return nil // Without the object, Rancher takes the name for that of a file on the node.
	case err == nil && get(found.Object, "status", "missing") == true:
		return c.refusal(client, fmt.Errorf("the file of %s is missing; restore another snapshot", ref))
	}
	return err
}

// operationsToFollow gives the new requests, and those of earlier applies that the configuration still has.
func (c Change) operationsToFollow() map[string]Progress {
	followed := map[string]Progress{}
	for _, op := range operations {
		planned := op.requestIn(rke(c.Planned))
		earlier, isPending := c.Pending.Operations[op.field]
		switch decided := c.decide(op); {
		case decided == start, decided == follow:
			followed[op.field] = Progress{Request: *planned, Started: decided == follow}
		case isPending && planned.is(&earlier.Request):
			followed[op.field] = earlier
		}
	}
	return followed
}
