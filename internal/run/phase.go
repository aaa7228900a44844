package run

// Phase is what a run can tell of itself from the calls that it has had. The protocol does not say whether a plan is
// the one that the user will see, or the one that the CLI makes again just before each change of an apply.
type Phase int32

// The phases. A run only ever goes on to a later one.
const (
	// Fresh means that no resource with a state has come up, so all that was planned so far is new.
	Fresh Phase = iota
	// Unrefreshed means that a resource with a state was planned without a refresh: this is an apply, or a plan with
	// -refresh=false. Such a plan must not turn an update into a replacement, or a known value into an unknown one.
	Unrefreshed
	// Refreshed means that a resource was refreshed, so this is the plan that the user sees.
	Refreshed
)

// Phase gives the latest phase that the run has reached.
func (r *Run) Phase() Phase { return Phase(r.phase.Load()) }

// Reach notes that the run is in this phase, unless it is in a later one.
func (r *Run) Reach(phase Phase) {
	for was := r.Phase(); was < phase; was = r.Phase() {
		r.phase.CompareAndSwap(int32(was), int32(phase))
	}
}
