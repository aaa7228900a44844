package kinds

import (
	"maps"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"terraform-provider-farrier/internal/typed/schema"
)

const cpuTarget = "targetCPUUtilizationPercentage"

// Every name is served through autoscaling/v2, which can say all that the other versions can.
var autoscalingKinds = []*Kind{{
	Names:      []string{"horizontal_pod_autoscaler_v2", "horizontal_pod_autoscaler_v2beta2", "horizontal_pod_autoscaler"},
	APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", arguments: autoscalerArguments,
	adjustPlan: func(config, prior, planned schema.Value) {
		// The CPU target is read from the metrics, so it may change with them.
		spec, _ := planned["spec"].(schema.Value)
		const name = "target_cpu_utilization_percentage"
		if spec != nil && schema.Get(config, "spec", name) == nil && !equalAt(prior, planned, "spec", "metric") {
			spec[name] = schema.Unknown
		}
	},
}, {
	Names: []string{"horizontal_pod_autoscaler_v1"}, APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler",
	arguments: func() *schema.Field { return autoscalerArguments().With("spec", schema.Without("behavior", "metric")) },
}}

func autoscalerArguments() *schema.Field {
	return Reflect[autoscalingv2.HorizontalPodAutoscaler]().With("spec", schema.Converted(cpuTargetToMetric, cpuTargetFromMetric),
		schema.Adding(&schema.Field{
			Name: "target_cpu_utilization_percentage", JSON: cpuTarget, Type: schema.Int, Mode: schema.OptionalComputed, ZeroIsUnset: true,
			Description: "The average CPU use to aim for, if there is no metric block.",
		}))
}

func cpuTargetToMetric(spec map[string]any) map[string]any {
	percent := spec[cpuTarget]
	if percent != nil && spec["metrics"] == nil {
		spec["metrics"] = []any{map[string]any{"type": "Resource", "resource": map[string]any{
			"name": "cpu", "target": map[string]any{"type": "Utilization", "averageUtilization": percent},
		}}}
	}
	delete(spec, cpuTarget)
	return spec
}

func cpuTargetFromMetric(spec map[string]any) map[string]any {
	metrics, _ := spec["metrics"].([]any)
	if len(metrics) != 1 || schema.Get(metrics[0], "resource", "name") != "cpu" {
		return spec
	}
	spec = maps.Clone(spec)
	spec[cpuTarget] = schema.Get(metrics[0], "resource", "target", "averageUtilization")
	return spec
}
