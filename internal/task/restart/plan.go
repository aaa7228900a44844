package restart

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// Plan tells what Run will do. when continues "apply restarts X", and is empty if that is certain.
func (r *Restart) Plan(ctx context.Context, client *kube.Client, target Target, when string) ([]run.Warning, error) {
	if r.Pending == PendingWait {
		detail := fmt.Sprintf("On cluster %q, the last wait failed. This update restarts nothing, and only waits again if there is still a wait block.", client.Name())
		return []run.Warning{{Summary: "Apply waits again", Detail: detail}}, nil
	}
	workloads, err := target.find(ctx, client)
	if err != nil {
		return nil, err
	}
	if len(workloads) == 0 {
		return []run.Warning{describeMissing(client, target)}, nil
	}

	var names []string
	for _, live := range r.remaining(workloads) {
		names = append(names, kube.RefOf(live).String())
	}
	detail := fmt.Sprintf("On cluster %q, apply restarts %s%s.", client.Name(), cmp.Or(strings.Join(names, ", "), "nothing more"), when)
	if len(r.Done) > 0 {
		detail += fmt.Sprintf(" The last apply failed after it had restarted %d, which it does not repeat.", len(r.Done))
	}
	return append([]run.Warning{{Summary: restartSummary, Detail: detail}}, describeHoldUps(client, workloads)...), nil
}

const restartSummary = "Pods will restart"

// PlanUnchecked is for a plan that cannot look at the workloads. subject names them as far as they are known.
func PlanUnchecked(subject, when string) run.Warning {
	return run.Warning{Summary: restartSummary, Detail: fmt.Sprintf("Apply restarts %s%s. This plan cannot tell which workloads there are.", subject, when)}
}

func describeMissing(client *kube.Client, target Target) run.Warning {
	detail := fmt.Sprintf("Cluster %q has no %s.", client.Name(), target)
	if target.Selector == "" {
		detail += " Unless it is there by then, apply fails."
	}
	return run.Warning{Summary: "Nothing to restart", Detail: detail}
}
