package standin

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

const restoreField = "etcdSnapshotRestore"

// syncControlPlane mirrors the cluster into the RKEControlPlane, whose appliedSpec says what every node has.
func (w *world) syncControlPlane(ctx context.Context, c *Cluster, source *unstructured.Unstructured, now stage, isUnplannable bool) error {
	config, _ := field(source.Object, "spec", "rkeConfig").(object)
	spec := maps.Clone(config)
	delete(spec, "machinePools")
	delete(spec, "machinePoolDefaults")
	for _, name := range []string{"kubernetesVersion", "agentEnvVars", "localClusterAuthEndpoint"} {
		if value := field(source.Object, "spec", name); value != nil {
			spec[name] = value
		}
	}
	plane, err := w.local.setSpec(ctx, controlPlanes, "RKEControlPlane", c.Namespace, c.Name, spec)
	if err != nil || isUnplannable {
		return err
	}

	status := object{}
	before, _ := plane.Object["status"].(object)
	maps.Copy(status, before)
	ready := w.condition("Ready", "True")
	if now == settled {
		status["appliedSpec"] = plane.Object["spec"]
	} else {
		ready = w.condition("Ready", "Unknown")
		ready["message"] = c.rollout.progress
	}
	status["observedGeneration"], status["conditions"] = plane.GetGeneration(), []any{ready}
	activity := c.rollout.activity
	if c.link().server != nil {
		advanceOperations(spec, status, now, c.askedTroubles().failOperations, &activity)
	}
	if activity.Snapshots > c.rollout.activity.Snapshots && status["etcdSnapshotCreatePhase"] != "Failed" {
		if err := w.keepSnapshot(ctx, c, source, activity.Snapshots); err != nil {
			return err
		}
	}
	if err := w.local.setStatus(ctx, controlPlanes, plane, status); err != nil {
		return err
	}
	c.rollout.activity = activity
	return nil
}

// advanceOperations starts each request that differs from the status, and ends it with the rollout.
func advanceOperations(spec, status object, now stage, fail bool, activity *Activity) {
	for _, op := range []struct {
		field, first, last string
		count              *int
	}{
		{"etcdSnapshotCreate", "Started", "Finished", &activity.Snapshots},
		{restoreField, "Shutdown", "Finished", &activity.Restores},
		{"rotateEncryptionKeys", "Prepare", "Done", &activity.KeyRotations},
	} {
		phase := op.field + "Phase"
		if spec[op.field] == nil || op.field == restoreField && text(spec, op.field, "name") == "" {
			delete(status, op.field)
			delete(status, phase)
			continue
		}
		if digest(spec[op.field]) != digest(status[op.field]) {
			status[op.field], status[phase] = spec[op.field], op.first
		}
		if now == settled && status[phase] == op.first {
			*op.count++
			status[phase] = op.last
			if fail {
				status[phase] = "Failed"
			}
		}
	}
	generation := field(spec, "rotateCertificates", "generation")
	if now == settled && generation != nil && generation != cmp.Or(status["certificateRotationGeneration"], any(int64(0))) {
		activity.CertificateRotations++
		status["certificateRotationGeneration"] = generation
	}
}

// SnapshotName names the cluster's nth snapshot, from 1.
func (c *Cluster) SnapshotName(n int) string { return fmt.Sprintf("%s-on-demand-%d-local", c.Name, n) }

func (w *world) keepSnapshot(ctx context.Context, c *Cluster, source *unstructured.Unstructured, n int) error {
	if c.rollout.snapshots == nil {
		c.rollout.snapshots = map[string]object{}
	}
	c.rollout.snapshots[c.SnapshotName(n)], _ = source.DeepCopy().Object["spec"].(object)
	_, err := w.local.setSpec(ctx, etcdSnapshots, "ETCDSnapshot", c.Namespace, c.SnapshotName(n), object{"clusterName": c.Name})
	return err
}

// restoreSpec puts back what restoreRKEConfig asks for, until the restore has started.
func (w *world) restoreSpec(ctx context.Context, c *Cluster, source *unstructured.Unstructured) error {
	request, _ := field(source.Object, "spec", "rkeConfig", restoreField).(object)
	saved, mode := c.rollout.snapshots[text(request, "name")], text(request, "restoreRKEConfig")
	if saved == nil || mode == "" || mode == "none" {
		return nil
	}
	plane, err := w.local.get(ctx, controlPlanes, c.Namespace, c.Name)
	if err != nil || digest(field(plane.Object, "status", restoreField)) == digest(request) {
		return err
	}
	spec := source.Object["spec"].(object)
	spec["kubernetesVersion"] = saved["kubernetesVersion"]
	if mode != "all" {
		return nil
	}
	config := spec["rkeConfig"].(object)
	for _, name := range []string{"machineGlobalConfig", "machineSelectorConfig", "chartValues", "registries", "additionalManifest", "networking"} {
		delete(config, name)
		if value := field(saved, "rkeConfig", name); value != nil {
			config[name] = runtime.DeepCopyJSONValue(value)
		}
	}
	return nil
}
