package kinds

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"terraform-provider-farrier/internal/typed/schema"
)

var rolloutArgument = boolArgument("wait_for_rollout", true, "Wait until the pods are up to date and available.")

var workloadKinds = []*Kind{{
	Names: withV1("pod"), APIVersion: "v1", Kind: "Pod", wait: waitForPod,
	arguments: func() *schema.Field {
		return Reflect[corev1.Pod]().With("spec.active_deadline_seconds", schema.Mutable).
			With("spec.node_name", schema.OptionalComputed).With("spec.service_account_name", schema.OptionalComputed)
	},
	waitArgument: &schema.Field{
		Name: "target_state", Collection: schema.List,
		Description: "The phases that end the wait for a new pod. The default is `Running`.",
	},
}, {
	Names: withV1("deployment"), APIVersion: "apps/v1", Kind: "Deployment", wait: waitForRollout, waitArgument: rolloutArgument,
	arguments: Reflect[appsv1.Deployment],
}, {
	Names: []string{"daemon_set_v1", "daemonset"}, APIVersion: "apps/v1", Kind: "DaemonSet", wait: waitForRollout, waitArgument: rolloutArgument,
	arguments: Reflect[appsv1.DaemonSet],
}, {
	Names: withV1("stateful_set"), APIVersion: "apps/v1", Kind: "StatefulSet", wait: waitForRollout, waitArgument: rolloutArgument, ReadTimeout: true,
	arguments: func() *schema.Field {
		return Reflect[appsv1.StatefulSet]().With("spec.volume_claim_template.metadata.namespace", schema.ImpliedDefault(metav1.NamespaceDefault))
	},
	replaceIfRemoved: removedValue("pod_management_policy", string(appsv1.ParallelPodManagement)),
}, {
	Names: withV1("replication_controller"), APIVersion: "v1", Kind: "ReplicationController", wait: waitForReplicas,
	Propagation: metav1.DeletePropagationForeground,
	arguments: func() *schema.Field {
		return Reflect[corev1.ReplicationController]().With("spec.template.spec.termination_grace_period_seconds", computedLegacyZero)
	},
}, {
	Names: withV1("job"), APIVersion: "batch/v1", Kind: "Job", wait: waitForJob, Propagation: metav1.DeletePropagationForeground,
	arguments:     func() *schema.Field { return Reflect[batchv1.Job]().With("spec", jobSpec) },
	waitArgument:  boolArgument("wait_for_completion", true, "Wait until the job has completed."),
	dropGenerated: dropJobSelector, replaceIfRemoved: removedValue("completion_mode", string(batchv1.IndexedCompletion)),
}, {
	Names: withV1("cron_job"), APIVersion: "batch/v1", Kind: "CronJob",
	arguments: func() *schema.Field { return Reflect[batchv1.CronJob]().With("spec.job_template.spec", jobSpec) },
}}

// removedValue makes a replaceIfRemoved for one argument of the spec and a value that the server would not have chosen.
func removedValue(name, value string) func(config, prior schema.Value, private schema.PrivateState) []string {
	return func(config, prior schema.Value, private schema.PrivateState) []string {
		removed := private.Configured("spec."+name) && schema.Get(config, "spec", name) == nil
		if removed && schema.Get(prior, "spec", name) == value {
			return []string{name}
		}
		return nil
	}
}

// jobSpec adjusts the spec of a Job, alone or in a CronJob.
var jobSpec schema.Edit = func(spec *schema.Field) {
	*spec = *spec.With("template.spec.restart_policy", schema.Default("Never"))
	spec.ToJSON = func(object map[string]any) map[string]any {
		// The server takes these only for an indexed job.
		for _, name := range []string{"backoffLimitPerIndex", "maxFailedIndexes"} {
			if object["completionMode"] != string(batchv1.IndexedCompletion) && object[name] == int64(0) {
				delete(object, name)
			}
		}
		return object
	}
}

// dropJobSelector drops the selector and the labels by which the server ties a Job to its pods.
func dropJobSelector(job schema.Value) {
	spec, _ := job["spec"].(schema.Value)
	if spec["manual_selector"] == true {
		return
	}
	delete(spec, "selector")
	for _, object := range []any{job, spec["template"]} {
		metadata, _ := schema.Get(object, "metadata").(schema.Value)
		labels, _ := metadata["labels"].(map[string]any)
		maps.DeleteFunc(labels, func(key string, _ any) bool {
			key = strings.TrimPrefix(key, "batch.kubernetes.io/")
			return key == "controller-uid" || key == "job-name"
		})
		if len(labels) == 0 {
			delete(metadata, "labels")
		}
	}
}
