package standin

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Rancher's controllers pass a cluster's spec on to its control plane and machine deployments, and its planner to the
// nodes. The stand-in goes through the same stages, on a timer.

type stage int

const (
	// stale means that nothing shows the change yet, so Ready is as it was.
	stale stage = iota
	working
	settled
)

const noNodesMessage = "waiting for at least one control plane, etcd, and worker node to be registered"

// Activity counts what has happened to a cluster's nodes since they came up.
type Activity struct {
	// Restarts counts the rollouts that restarted nodes, and Replaced those that replaced a pool's machines.
	Restarts int
	Replaced map[string]int

	Snapshots, Restores, CertificateRotations, KeyRotations int
}

// troubles are what a test has asked to go wrong, and are guarded by world.mu.
type troubles struct {
	stall                       string
	failOperations, holdRemoval bool
}

// rollout is how far a cluster's nodes have got, and is guarded by world.reconciling.
type rollout struct {
	// wanted and applied are digests of all that decides the nodes. since is when wanted last changed.
	wanted, applied string
	since           time.Time
	// stamp changes with whatever restarts the nodes, and poolStamps with what restarts those of one pool.
	stamp      string
	poolStamps map[string]string
	// templates has the machine template of each pool's machines, and deployed the pools that have a deployment.
	templates map[string]string
	deployed  map[string]bool
	// refusal and progress are the messages of the conditions RKECluster and Ready.
	refusal, progress string
	snapshots         map[string]object
	deleted           time.Time
	activity          Activity
}

// PlayRollouts makes each stage of a rollout last for step, in this Rancher and its forks. It also makes a cluster stall
// where Rancher's would, as on a missing machine config or Secret. Without it, nodes take any spec at once.
func (r *Rancher) PlayRollouts(step time.Duration) {
	r.world.reconciling.Lock()
	defer r.world.reconciling.Unlock()
	r.world.step = step
}

// HoldNodes keeps the nodes on the spec that they have, as during a rolling restart, or lets them catch up.
func (c *Cluster) HoldNodes(ctx context.Context, held bool) error {
	return c.change(ctx, func() { c.held = held })
}

// Stall makes the cluster unready with this message, whether or not it has a change to roll out. "" ends that.
func (c *Cluster) Stall(ctx context.Context, message string) error {
	return c.change(ctx, func() { c.troubles.stall = message })
}

// FailOperations makes snapshots and key rotations fail, and restores stall, as 2.15 has no failed phase for those.
func (c *Cluster) FailOperations(ctx context.Context, fail bool) error {
	return c.change(ctx, func() { c.troubles.failOperations = fail })
}

// HoldRemoval keeps a machine of the deleted cluster from going, or lets it.
func (c *Cluster) HoldRemoval(ctx context.Context, held bool) error {
	return c.change(ctx, func() { c.troubles.holdRemoval = held })
}

// Activity says what the finished rollouts have done.
func (c *Cluster) Activity() Activity {
	c.world.reconciling.Lock()
	defer c.world.reconciling.Unlock()
	activity := c.rollout.activity
	activity.Replaced = maps.Clone(activity.Replaced)
	return activity
}

// AwaitRollout waits until the nodes have all that was written so far, and Activity has counted it.
func (c *Cluster) AwaitRollout(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		_, err := c.world.reconcile(ctx, c.Namespace, c.Name)
		c.world.reconciling.Lock()
		defer c.world.reconciling.Unlock()
		return c.rollout.wanted == c.rollout.applied, err
	})
}

func (c *Cluster) askedTroubles() troubles {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	return c.troubles
}

// syncNodes takes the cluster's rollout one stage further, if that is due. It may update source.
func (w *world) syncNodes(ctx context.Context, c *Cluster, source *unstructured.Unstructured) error {
	r := &c.rollout
	if field(source.Object, "spec", "rkeConfig") == nil {
		return nil
	}
	pools, refusal, err := w.readPools(ctx, source)
	if err != nil {
		return err
	}
	if err := w.completeSpec(ctx, c, source, pools); err != nil {
		return err
	}
	plan, planErr := w.nodePlan(ctx, source)
	if w.step == 0 {
		refusal, planErr = "", nil
	}
	if r.refusal = refusal; refusal != "" {
		return nil
	}

	wanted := digest(source.Object["spec"], plan, templatesOf(pools))
	if wanted != r.wanted {
		r.wanted, r.since = wanted, time.Now()
	}
	now := w.stageOf(c, source, planErr != nil)
	if now == stale {
		return nil
	}
	if err := w.syncDeployments(ctx, c, pools, now); err != nil {
		return err
	}
	if err := w.syncControlPlane(ctx, c, source, now, planErr != nil); err != nil {
		return err
	}
	if now == settled {
		r.settle(source, plan, pools)
	}
	return nil
}

// stageOf also sets the message of Ready, and arranges for the next stage.
func (w *world) stageOf(c *Cluster, source *unstructured.Unstructured, isUnplannable bool) stage {
	r, l, asked := &c.rollout, c.link(), c.askedTroubles()
	elapsed := time.Since(r.since)
	isRestoreStuck := asked.failOperations && field(source.Object, "spec", "rkeConfig", restoreField) != nil
	switch {
	case l.server == nil:
		r.progress = noNodesMessage
	case asked.stall != "":
		r.progress = asked.stall
	case r.wanted == r.applied:
		r.progress = ""
		return settled
	case r.applied != "" && elapsed < w.step:
		w.reconcileAfter(c, w.step-elapsed)
		return stale
	case isUnplannable && r.applied != "":
		// The planner's errors reach no condition.
	case isRestoreStuck:
		r.progress = "waiting for etcd restore"
	case l.held, !l.connected(), isUnplannable:
		r.progress = "configuring bootstrap node(s): waiting for plan to be applied"
		if w.step == 0 {
			r.progress = "" // Ready stays stale, which lets rancher2's update end early
		}
	case elapsed < 2*w.step:
		w.reconcileAfter(c, 2*w.step-elapsed)
		r.progress = "configuring bootstrap node(s): waiting for probes"
	default:
		r.progress = ""
		return settled
	}
	return working
}

func (w *world) reconcileAfter(c *Cluster, delay time.Duration) {
	time.AfterFunc(delay, func() { w.reconcileSoon(c.Namespace, c.Name) })
}

// reconcileSoon is for events other than the cluster's own. It tries again after a failure, until the controller stops.
func (w *world) reconcileSoon(namespace, name string) {
	ctx := w.running
	if _, err := w.reconcile(ctx, namespace, name); err != nil && ctx.Err() == nil {
		time.AfterFunc(200*time.Millisecond, func() { w.reconcileSoon(namespace, name) })
	}
}

// followInputs reconciles the clusters that a machine config or a Secret may matter to, whenever one changes.
func (w *world) followInputs(ctx context.Context, inputs resource) {
	watcher, err := w.local.in(inputs, "fleet-default").Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		input, ok := event.Object.(*unstructured.Unstructured)
		if !ok {
			return
		}
		for _, name := range w.clustersAffectedBy(input) {
			w.reconcileSoon(input.GetNamespace(), name)
		}
	}
}

func (w *world) clustersAffectedBy(input *unstructured.Unstructured) []string {
	if input.GetKind() == "Secret" {
		return strings.FieldsFunc(input.GetAnnotations()[authorizedAnnotation], func(r rune) bool { return r == ',' })
	}
	if owner := metav1.GetControllerOf(input); owner != nil {
		return []string{owner.Name}
	}
	w.reconciling.Lock()
	defer w.reconciling.Unlock()
	waiting := w.find(func(c *Cluster) bool { return strings.Contains(c.rollout.refusal, input.GetName()) })
	if waiting == nil {
		return nil
	}
	return []string{waiting.Name}
}

// settle counts what the rollout that has just ended did to the nodes.
func (r *rollout) settle(source *unstructured.Unstructured, plan NodePlan, pools []machinePool) {
	stamp, poolStamps := restartStamp(source, plan), map[string]string{}
	restarts := r.applied != "" && stamp != r.stamp
	for _, p := range pools {
		poolStamps[p.name] = digest(p.spec["labels"], p.spec["taints"], p.spec["etcdRole"] == true, p.spec["controlPlaneRole"] == true, p.spec["workerRole"] == true)
		if r.poolStamps[p.name] == "" {
			continue
		}
		restarts = restarts || r.poolStamps[p.name] != poolStamps[p.name]
		if r.templates[p.name] != p.template {
			if r.activity.Replaced == nil {
				r.activity.Replaced = map[string]int{}
			}
			r.activity.Replaced[p.name]++
		}
	}
	if restarts {
		r.activity.Restarts++
	}
	r.applied, r.stamp, r.poolStamps, r.templates = r.wanted, stamp, poolStamps, templatesOf(pools)
}

// restartStamp covers the release and the nodes' files. Of a Secret, the content counts and the name does not.
func restartStamp(source *unstructured.Unstructured, plan NodePlan) string {
	spec, _ := source.DeepCopy().Object["spec"].(object)
	config, _ := spec["rkeConfig"].(object)
	settings := map[string]object{"": {}}
	global, _ := config["machineGlobalConfig"].(object)
	maps.Copy(settings[""], global)
	for _, entry := range entries(config, "machineSelectorConfig") {
		selector := ""
		if len(entries(entry, "machineLabelSelector", "matchExpressions")) > 0 || field(entry, "machineLabelSelector", "matchLabels") != nil {
			selector = digest(entry["machineLabelSelector"])
		}
		values, _ := entry["config"].(object)
		for key, value := range values {
			if settings[selector] == nil {
				settings[selector] = object{}
			}
			settings[selector][key] = value
		}
	}
	for _, values := range settings {
		delete(values, "cloud-provider-config")
		delete(values, "revision") // which stands here for all the keys that RKE2 does not know
	}
	rest := object{
		"registries": config["registries"], "etcd": config["etcd"], "generation": config["provisionGeneration"],
		"endpoint": field(spec, "localClusterAuthEndpoint", "enabled"),
	}
	return digest(spec["kubernetesVersion"], settings, withoutZeros(rest), plan)
}

func withoutZeros(fields object) object {
	kept := object{}
	for key, value := range fields {
		if inner, ok := value.(object); ok {
			value = withoutZeros(inner)
		}
		if !slices.Contains([]string{"<nil>", "", "false", "0", "[]", "map[]"}, fmt.Sprint(value)) {
			kept[key] = value
		}
	}
	return kept
}

func digest(values ...any) string {
	encoded, _ := json.Marshal(values) // plain values always encode
	return fmt.Sprintf("%x", sha256.Sum256(encoded))[:8]
}

// clusterConditions gives those of the provisioning cluster.
func (w *world) clusterConditions(c *Cluster) []any {
	r := c.rollout
	conditions := []any{w.condition("Created", "True")}
	for _, kind := range []string{"Updated", "Provisioned", "Ready"} {
		condition := w.condition(kind, progress(c.link()))
		if r.progress != "" {
			condition = w.condition(kind, "Unknown")
			condition["message"] = r.progress
		}
		conditions = append(conditions, condition)
	}
	if r.refusal != "" {
		refused := w.condition("RKECluster", "False")
		refused["reason"], refused["message"] = "Error", r.refusal
		conditions = append(conditions, refused)
	}
	return conditions
}

// awaitMachines reports whether a deleted cluster still has a machine, and then says so in its status.
func (w *world) awaitMachines(ctx context.Context, c *Cluster, source *unstructured.Unstructured) (bool, error) {
	if c.rollout.deleted.IsZero() {
		c.rollout.deleted = time.Now()
	}
	left := w.step - time.Since(c.rollout.deleted)
	if left > 0 {
		w.reconcileAfter(c, left)
	} else if !c.askedTroubles().holdRemoval {
		return false, nil
	}
	removed := w.condition("Removed", "Unknown")
	removed["message"] = fmt.Sprintf("waiting for machine [%s-machine] to delete", c.Name)
	status := object{"clusterName": c.ID, "conditions": append(w.clusterConditions(c), removed), "ready": c.link().server != nil}
	return true, w.local.setStatus(ctx, provisioningClusters, source, status)
}

func (s *apiServer) setStatus(ctx context.Context, res resource, obj *unstructured.Unstructured, status object) error {
	if reflect.DeepEqual(status, obj.Object["status"]) {
		return nil
	}
	obj.Object["status"] = status
	_, err := s.in(res, obj.GetNamespace()).UpdateStatus(ctx, obj, metav1.UpdateOptions{FieldManager: rancherManager})
	return err
}

// setSpec creates or updates an object that is derived from a cluster.
func (s *apiServer) setSpec(ctx context.Context, res resource, kind, namespace, name string, spec object) (*unstructured.Unstructured, error) {
	obj, err := s.ensure(ctx, res, kind, object{"metadata": object{"namespace": namespace, "name": name}, "spec": spec})
	if err != nil || digest(obj.Object["spec"]) == digest(spec) {
		return obj, err
	}
	obj.Object["spec"] = spec
	return s.in(res, namespace).Update(ctx, obj, metav1.UpdateOptions{FieldManager: rancherManager})
}
