package apply_test

import "testing"

// Only the CLI knows which configured values are marked sensitive.
func TestAnAdoptionQuotesNoLineThatIsConfiguredToo(t *testing.T) {
	r := newResource(t)
	cluster.Apply(t, r.expand(configMap, `file: "password=hunter2\nlevel=info\n", mode: old`))
	spec := r.spec(configMap, `file: "password=hunter2\nlevel=debug\n", mode: new`)
	spec.Adopt = true
	plan, err := r.plan(spec)
	r.must(err)
	r.expect("the overwritten values", plan.Overwritten, []string{`data.file = "(as configured)\nlevel=info\n"`, `data.mode = "old"`})
}
