package kinds

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/wait"
	"terraform-provider-farrier/internal/typed/schema"
)

// written is an object that has just been created or updated.
type written struct {
	client  *kube.Client
	planned schema.Value
	reply   *unstructured.Unstructured
	// created also holds for an object whose last wait failed.
	created bool
}

// waiter returns the last state of the object that it saw, with any error.
type waiter func(ctx context.Context, w written) (*unstructured.Unstructured, error)

// Wait waits for what planned asks of an object that has just been written, and returns the last state of it that was
// seen, with any error.
func (k *Kind) Wait(ctx context.Context, client *kube.Client, planned schema.Value, reply *unstructured.Unstructured, created bool) (*unstructured.Unstructured, error) {
	if k.wait == nil {
		return reply, nil
	}
	return k.wait(ctx, written{client, planned, reply, created})
}

// Waits reports whether a write is followed by a wait that planned has not turned off.
func (k *Kind) Waits(planned schema.Value) bool {
	for name, value := range planned {
		if strings.HasPrefix(name, "wait_") && value == false {
			return false
		}
	}
	return k.wait != nil
}

// until waits, if asked is set, until pending gives "". Any other text says what the object still lacks.
func (w written) until(ctx context.Context, asked bool, pending func(object map[string]any) (string, error)) (*unstructured.Unstructured, error) {
	if !asked {
		return w.reply, nil
	}
	check := func(object *unstructured.Unstructured) (string, error) { return pending(object.Object) }
	return wait.Spec{Check: check}.Await(ctx, w.client, kube.RefOf(w.reply), w.reply)
}

// pendingUnless gives the result of a check for until.
func pendingUnless(done bool, reason string) (string, error) {
	if done {
		return "", nil
	}
	return reason, nil
}

func inPhase(wanted ...string) func(map[string]any) (string, error) {
	return func(object map[string]any) (string, error) {
		phase, _ := schema.Get(object, "status", "phase").(string)
		reason := fmt.Sprintf("its phase is %q, not %s", phase, strings.Join(wanted, " or "))
		isFinal := slices.Contains([]string{"Failed", "Succeeded", "Lost"}, phase)
		if isFinal && !slices.Contains(wanted, phase) {
			return "", errors.New(reason)
		}
		return pendingUnless(slices.Contains(wanted, phase), reason)
	}
}

func waitForRollout(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	asked := w.planned["wait_for_rollout"] == true
	return wait.Spec{Rollout: asked}.Await(ctx, w.client, kube.RefOf(w.reply), w.reply)
}

func waitForPod(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	var phases []string
	for _, target := range schema.Entries(w.planned["target_state"]) {
		phases = append(phases, fmt.Sprint(target))
	}
	if phases == nil {
		phases = []string{string(corev1.PodRunning)}
	}
	return w.until(ctx, w.created, inPhase(phases...))
}

func waitForVolume(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	return w.until(ctx, w.created, inPhase(string(corev1.VolumeAvailable), string(corev1.VolumeBound), string(corev1.VolumeReleased)))
}

func waitForBinding(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	return w.until(ctx, w.created && w.planned["wait_until_bound"] == true, inPhase(string(corev1.ClaimBound)))
}

func waitForJob(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	asked := w.planned["wait_for_completion"] == true && schema.Get(w.planned, "spec", "suspend") != true
	last, err := w.until(ctx, asked, func(job map[string]any) (string, error) {
		for _, condition := range schema.Entries(schema.Get(job, "status", "conditions")) {
			switch kind := schema.Get(condition, "type"); {
			case schema.Get(condition, "status") != "True":
			case kind == "Complete":
				return "", nil
			case kind == "Failed":
				return "", fmt.Errorf("it has failed: %v", schema.Get(condition, "message"))
			}
		}
		return "it has not completed", nil
	})
	// A job that is removed as soon as it ends may be gone before its end is seen.
	if schema.Get(w.reply.Object, "spec", "ttlSecondsAfterFinished") != nil && errors.Is(err, wait.ErrDeleted) {
		return last, nil
	}
	return last, err
}

func waitForReplicas(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	return w.until(ctx, true, func(controller map[string]any) (string, error) {
		want, _ := schema.Get(controller, "spec", "replicas").(int64)
		have, _ := schema.Get(controller, "status", "fullyLabeledReplicas").(int64)
		return pendingUnless(have == want, fmt.Sprintf("%d of %d replicas exist", have, want))
	})
}

func waitForQuota(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	return w.until(ctx, true, func(quota map[string]any) (string, error) {
		want, _ := schema.Get(quota, "spec", "hard").(map[string]any)
		have, _ := schema.Get(quota, "status", "hard").(map[string]any)
		return pendingUnless(maps.Equal(want, have), "it is not enforced yet")
	})
}

func waitForLoadBalancer(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	hasBalancer := w.reply.GetKind() == "Ingress" || schema.Get(w.planned, "spec", "type") == string(corev1.ServiceTypeLoadBalancer)
	asked := hasBalancer && w.planned["wait_for_load_balancer"] == true && w.planned["status"] == schema.Unknown
	return w.until(ctx, asked, func(object map[string]any) (string, error) {
		return pendingUnless(schema.Get(object, "status", "loadBalancer", "ingress") != nil, "its load balancer has no address")
	})
}

func waitForToken(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	asked := w.planned["type"] == tokenSecret && w.planned["wait_for_service_account_token"] == true
	return w.until(ctx, asked, func(secret map[string]any) (string, error) {
		return pendingUnless(schema.Get(secret, "data", corev1.ServiceAccountTokenKey) != nil, "it has no token")
	})
}

func waitForDefaultServiceAccount(ctx context.Context, w written) (*unstructured.Unstructured, error) {
	if w.planned["wait_for_default_service_account"] != true {
		return w.reply, nil
	}
	_, err := wait.Spec{}.Await(ctx, w.client, kube.Core("ServiceAccount", w.reply.GetName(), "default"), nil)
	return w.reply, err
}
