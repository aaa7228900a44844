package scope

import (
	"errors"
	"fmt"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/run"
)

// warnOnce keeps a warning about a cluster from being repeated for each of its resources.
func (s *Scope) warnOnce(key, summary, detail string) {
	if s.Run.FirstTime(key) {
		s.Warn(summary, detail)
	}
}

func (s *Scope) warnUndeclared() {
	s.warnOnce("undeclared "+s.Prior.Name, "Cluster not declared",
		fmt.Sprintf("Cluster %q is no longer in the provider block, so its resources were not refreshed.", s.Prior.Name))
}

func (s *Scope) warnSkipped(err error) {
	s.warnOnce("unreachable "+s.Prior.Name, "Cluster skipped",
		failure.Sentence(err)+"\n\nAs when_unreachable says, its resources keep their state and show no drift.")
}

func (s *Scope) warnForgotten(err error) {
	s.warnOnce("forgotten "+s.Prior.Name, "Cluster forgotten",
		failure.Sentence(err)+"\n\nAs when_unreachable is \"forget\", its resources leave the state, and whatever they did stays on the cluster.")
}

func (s *Scope) warnLeftBehind() {
	s.warnOnce("left "+s.Prior.Name, "Left behind",
		fmt.Sprintf("Cluster %q is no longer in the provider block, so what moves away from it is not removed there.", s.Prior.Name))
}

// warnNotServed is no error, since that would stop the very apply that serves the kind again.
func (s *Scope) warnNotServed(err error) {
	stored, _ := errors.AsType[*kube.MaybeStoredError](err)
	s.warnOnce("not served "+stored.Cluster+" "+stored.Error(), "Kind not served",
		failure.Sentence(err)+"\n\nThe resources of that kind keep their state and show no drift.")
}

// warnMissing is for a plan that does not find the state's object.
func (s *Scope) warnMissing(on *cluster.Cluster, made *Footprint) {
	switch {
	case s.IsFromOtherProvider():
		s.Warn("Moved object not found",
			fmt.Sprintf("Cluster %q does not have the %s of the moved state, so apply will create one there. "+
				"If the object is on another cluster, correct the cluster argument first.", on.Name(), made.Name))
	case s.Run.Phase() != run.Refreshed:
		// This explains the error that the CLI is about to give if the object was deleted after a saved plan. Where that
		// plan could not see the cluster, nothing is wrong, and the provider cannot tell which it is.
		s.warnOnce("lost "+s.Next.Name, "Object not found",
			fmt.Sprintf("Cluster %q no longer has %s, so it has to be created again. If the plan did not foresee that, "+
				"the CLI stops here and reports an inconsistent plan. Nothing was written then: plan again.", s.Next.Name, made.Name))
	}
}
