package provider_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestThePipelineExampleAppliesAReadersPlanToTheCanaryFirst(t *testing.T) {
	t.Parallel()
	clusters := map[string]*sandbox.Sandbox{"canary": cluster, "other": sandbox.New(t, sandbox.Options{})}
	addresses, readers, writers := map[string]map[string]string{}, map[string]string{}, map[string]string{}
	for name, on := range clusters {
		addresses[name] = map[string]string{"host": on.Host, "ca_certificate": on.CA}
		readers[name] = on.User(t, sandbox.Rule{Group: "apps", Resources: []string{"deployments"}, Verbs: []string{"get", "list"}}).Token
		writers[name] = on.Token
	}
	exists := func(t *testing.T, name string) bool {
		return clusters[name].Get(t, "apps/v1", "Deployment", "default", "web") != nil
	}

	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		use := func(tokens map[string]string) {
			if err := w.Driver().SetSecret("tokens", tokens); err != nil {
				t.Fatal(err)
			}
		}
		w.Example("pipeline")
		w.Var("clusters", addresses)
		w.Var("image", "example.com/web:1")
		w.Run("get")
		use(readers)
		plan := w.Plan()
		plan.ExpectWarning(`Not fully checked on cluster "canary"`, `Not fully checked on cluster "other"`)

		use(writers)
		apply := w.Start("apply", plan.File)
		for _, name := range []string{"canary", "other"} {
			apply.Await(name+" has the Deployment", func() bool { return exists(t, name) })
			t.Cleanup(func() { clusters[name].Delete(t, "apps/v1", "Deployment", "default", "web") })
			if name == "canary" && exists(t, "other") {
				t.Fatal("the other cluster did not wait for the canary")
			}
			// No controller runs Deployments here.
			status := `{"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}}`
			if output, err := clusters[name].Kubectl(t, "patch", "deployment", "web", "--subresource=status", "--type=merge", "-p", status); err != nil {
				t.Fatal(output, err)
			}
		}
		apply.Wait().ExpectSuccess()

		use(readers)
		w.ExpectEmptyPlan()
	})
}
