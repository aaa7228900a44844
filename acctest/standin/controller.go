package standin

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

const (
	idAnnotation          = "provisioning.cattle.io/management-cluster-name"
	displayNameAnnotation = "provisioning.cattle.io/management-cluster-display-name"

	// rancherManager is the field manager of most controllers, and of whatever a user writes through /v1.
	rancherManager = "rancher"
)

// startController registers the local cluster, then follows provisioning clusters until stop is called.
func (w *world) startController(ctx context.Context) (stop func(), err error) {
	_, err = w.local.ensure(ctx, provisioningClusters, "Cluster", object{
		"metadata": object{"name": "local", "namespace": "fleet-local", "annotations": object{idAnnotation: "local"}},
		"spec":     object{},
	})
	if err != nil {
		return nil, err
	}
	if _, err := w.reconcile(ctx, "fleet-local", "local"); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	w.running = ctx
	var followers wait.Group
	followers.Start(func() { wait.UntilWithContext(ctx, w.follow, 200*time.Millisecond) })
	for _, inputs := range []resource{secrets, configsOf(drivers[0]), configsOf(drivers[1])} {
		followers.Start(func() {
			wait.UntilWithContext(ctx, func(ctx context.Context) { w.followInputs(ctx, inputs) }, time.Second)
		})
	}
	return func() { cancel(); followers.Wait() }, nil
}

// follow returns at the first failure. The next watch starts with every cluster, so nothing is missed.
func (w *world) follow(ctx context.Context) {
	// Without a version, the API server would wait for progress reports that an old etcd does not send.
	watcher, err := w.local.in(provisioningClusters, "").Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return
	}
	defer watcher.Stop()
	w.mu.Lock()
	known := slices.Clone(w.clusters)
	w.mu.Unlock()
	for _, c := range known { // it may have been deleted between two watches
		if _, err := w.reconcile(ctx, c.Namespace, c.Name); err != nil {
			return
		}
	}
	for event := range watcher.ResultChan() {
		obj, ok := event.Object.(*unstructured.Unstructured)
		if !ok {
			return
		}
		if _, err := w.reconcile(ctx, obj.GetNamespace(), obj.GetName()); err != nil {
			return
		}
	}
}

// reconcile does for one provisioning cluster what Rancher's controllers do. It returns nil for one that is gone.
func (w *world) reconcile(ctx context.Context, namespace, name string) (c *Cluster, err error) {
	w.reconciling.Lock()
	defer w.reconciling.Unlock()
	err = retry.RetryOnConflict(wait.Backoff{Steps: 50, Duration: 10 * time.Millisecond}, func() error {
		c = w.find(func(c *Cluster) bool { return c.Namespace == namespace && c.Name == name })
		obj, err := w.local.get(ctx, provisioningClusters, namespace, name)
		gone := apierrors.IsNotFound(err)
		if err != nil && !gone {
			return err
		}
		deleting := !gone && obj.GetDeletionTimestamp() != nil
		replaced := c != nil && !gone && c.uid != obj.GetUID()
		if c != nil && deleting && !replaced {
			if waiting, err := w.awaitMachines(ctx, c, obj); waiting || err != nil {
				return err
			}
		}
		if c != nil && (gone || deleting) || replaced {
			if err := w.dismantle(ctx, c); err != nil {
				return err
			}
			c = nil
		}
		if gone {
			return nil
		}
		if deleting {
			return w.finalize(ctx, obj)
		}
		if c == nil {
			if c, err = w.establish(ctx, obj); err != nil {
				return err
			}
		}
		if err := w.syncManagement(ctx, c, obj); err != nil {
			return err
		}
		if err := w.ownMachineConfigs(ctx, obj); err != nil {
			return err
		}
		if err := w.syncNodes(ctx, c, obj); err != nil {
			return err
		}
		return w.syncProvisioning(ctx, c, obj)
	})
	if err != nil {
		return nil, fmt.Errorf("reconciling cluster %s/%s: %w", namespace, name, err)
	}
	return c, nil
}

func (w *world) establish(ctx context.Context, obj *unstructured.Unstructured) (*Cluster, error) {
	c := &Cluster{
		ID:        cmp.Or(obj.GetAnnotations()[idAnnotation], "c-m-"+randomName(8)),
		Namespace: obj.GetNamespace(), Name: obj.GetName(), RegistrationToken: randomName(54),
		world: w, uid: obj.GetUID(), imported: field(obj.Object, "spec", "rkeConfig") == nil,
	}
	if err := w.createRegistration(ctx, c); err != nil {
		return nil, err
	}
	return c, w.add(c)
}

func (w *world) dismantle(ctx context.Context, c *Cluster) error {
	if err := w.local.delete(ctx, managementClusters, "", c.ID); err != nil {
		return err
	}
	if err := w.local.delete(ctx, registrationTokens, c.ID, "default-token"); err != nil {
		return err
	}
	if err := w.local.delete(ctx, controlPlanes, c.Namespace, c.Name); err != nil {
		return err
	}
	if err := w.deleteDeployments(ctx, c, nil); err != nil {
		return err
	}
	w.forget(c)
	return nil
}

func (w *world) syncManagement(ctx context.Context, c *Cluster, source *unstructured.Unstructured) error {
	obj, err := w.local.ensure(ctx, managementClusters, "Cluster", object{
		"metadata": object{"name": c.ID},
		"spec":     object{"displayName": displayName(source), "fleetWorkspaceName": c.Namespace},
	})
	if err != nil {
		return err
	}
	l, want := c.link(), obj.DeepCopy()
	connected := truth(l.connected() || l.unnoticed)
	ready := w.condition("Ready", "Unknown")
	if l.server != nil {
		ready = w.condition("Ready", connected)
	}
	if ready["status"] == "False" {
		ready["reason"], ready["message"] = "Disconnected", "Cluster agent is not connected"
	}
	conditions, provider := []any{w.condition("SystemProjectCreated", "True"), ready}, source.GetLabels()["provider.cattle.io"]
	if !c.imported {
		conditions, provider = append(conditions, w.condition("Updated", progress(l))), "rke2"
	}
	if l.server != nil {
		conditions = append(conditions, w.condition("Provisioned", "True"))
	}
	if c.ID != "local" { // which has no agent
		conditions = append(conditions, w.condition("Connected", connected))
	}
	want.SetLabels(source.GetLabels())
	want.Object["status"] = object{"provider": provider, "conditions": conditions}
	if reflect.DeepEqual(want, obj) {
		return nil
	}
	_, err = w.local.in(managementClusters, "").Update(ctx, want, metav1.UpdateOptions{})
	return err
}

func (w *world) syncProvisioning(ctx context.Context, c *Cluster, obj *unstructured.Unstructured) (err error) {
	client := w.local.in(provisioningClusters, c.Namespace)
	if obj.GetAnnotations()[displayNameAnnotation] == "" {
		if err := unstructured.SetNestedField(obj.Object, c.Name, "metadata", "annotations", displayNameAnnotation); err != nil {
			return err
		}
		spellOutStructs(obj.Object)
		if obj, err = client.Update(ctx, obj, metav1.UpdateOptions{FieldManager: rancherManager}); err != nil {
			return err
		}
	}
	if obj, err = w.addFinalizers(ctx, obj); err != nil {
		return err
	}
	l := c.link()
	status := object{
		"clusterName": c.ID, "fleetWorkspaceName": c.Namespace, "observedGeneration": obj.GetGeneration(),
		"conditions": w.clusterConditions(c),
	}
	if l.server != nil {
		status["ready"] = true // and so it stays, whatever happens to the agent
	}
	if reflect.DeepEqual(status, obj.Object["status"]) {
		return nil
	}
	obj.Object["status"] = status
	_, err = client.UpdateStatus(ctx, obj, metav1.UpdateOptions{FieldManager: rancherManager})
	return err
}

// spellOutStructs adds some of the empty structs that a cluster gets when a controller writes its Go type back.
func spellOutStructs(cluster object) {
	add := func(parent any, name string) {
		if fields, ok := parent.(object); ok && fields[name] == nil {
			fields[name] = object{}
		}
	}
	add(cluster["spec"], "localClusterAuthEndpoint")
	add(field(cluster, "spec", "rkeConfig"), "dataDirectories")
	add(field(cluster, "spec", "rkeConfig"), "machinePoolDefaults")
}

func displayName(provisioning *unstructured.Unstructured) string {
	return cmp.Or(provisioning.GetAnnotations()[displayNameAnnotation], provisioning.GetName())
}

func (w *world) condition(kind, status string) object {
	condition := object{"type": kind, "status": status, "lastUpdateTime": timestamp(w.started)}
	if status == "Unknown" {
		condition["reason"], condition["message"] = "Waiting", noNodesMessage
	}
	return condition
}

func progress(l link) string {
	if l.server == nil {
		return "Unknown"
	}
	return "True"
}

func truth(b bool) string {
	if b {
		return "True"
	}
	return "False"
}
