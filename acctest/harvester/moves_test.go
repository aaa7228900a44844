package harvester_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestAnotherNameForAClusterIsAnUpdateAndOnlyAnotherClusterAReplacement(t *testing.T) {
	t.Parallel()
	other := sandbox.New(t, sandbox.Options{Controllers: true})
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.9.0")
		l.serve(w)
		second, err := l.AddHarvester(t.Context(), sandbox.Name("second"), other.Config(), "v1.6.0")
		must(t, err)
		other.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+l.namespace+`}}`)
		other.Patch(t, "v1", "ConfigMap", "harvester-system", "vip", `{data: {ip: 127.0.0.11}}`)
		w.Var("second", second.ID)
		w.Canary("password")
		configure := func(whenUnreachable, secretCluster, arguments string) {
			w.Configf(`
provider "farrier" {
  rancher { when_unreachable = %q }
  %s
}
resource "terraform_data" "late" { input = var.late }
resource "farrier_rancher_secret" "a" {
  cluster   = %s
  namespace = var.namespace
  name      = "plain"
  data_wo   = { password = var.password }
}
%s`, whenUnreachable, harness.Cluster("direct", server), secretCluster, cloudProvider(arguments))
		}

		w.Var("late", "")
		configure("fail", `"direct"`, "harvester_cluster = \"direct\"\nrancher_cluster = \"direct\"")
		w.Apply()
		first, revision, plain := l.delivered(w, prodSecret), w.Attr(prod, "revision"), server.Get(t, "v1", "Secret", l.namespace, "plain").GetUID()

		w.Var("late", l.credential) // A new input makes the output unknown.
		configure("fail", `"local"`, "cloud_credential_id = terraform_data.late.output")
		if changes := w.Apply().ExpectWarning("may restart").Changes(); changes[prod] != harness.Update || changes["farrier_rancher_secret.a"] != harness.Update {
			t.Fatalf("planned %v", changes)
		}
		l.expectPresent("prod", all)
		if l.delivered(w, prodSecret) != first || w.Attr(prod, "revision") != revision {
			t.Fatal("the same clusters under other names must keep the kubeconfig")
		}
		if kept := server.Get(t, "v1", "Secret", l.namespace, "plain"); kept == nil || kept.GetUID() != plain {
			t.Fatal("the same cluster under another name must keep the Secret")
		}

		const moved = "harvester_cluster = var.second"
		configure("fail", "var.second", moved)
		w.Try("apply", "-auto-approve", "-refresh=false").ExpectError("is another one than", "nothing was written")
		if other.Get(t, "v1", "ServiceAccount", l.namespace, "prod") != nil || other.Get(t, "v1", "Secret", l.namespace, "plain") != nil {
			t.Fatal("an update has written to the other cluster")
		}
		l.expectPresent("prod", all)
		w.Apply().ExpectWarning("will restart").ExpectChanges(harness.Changes{prod: harness.Replace, restart: harness.Create, "farrier_rancher_secret.a": harness.Replace})
		if l.expectPresent("prod", none); l.delivered(w, prodSecret).CA != other.CA {
			t.Fatal("the kubeconfig is not the other Harvester's")
		}
		if server.Get(t, "v1", "Secret", l.namespace, "plain") != nil || other.Get(t, "v1", "Secret", l.namespace, "plain") == nil {
			t.Fatal("the Secret has not moved")
		}

		// A plan that gave no warning must not restart the nodes, whatever happens before it is applied.
		other.Delete(t, rbac, "RoleBinding", l.namespace, l.namespace+"-prod")
		plan := w.ExpectPlan(sameBytes)
		other.Patch(t, "v1", "ConfigMap", "harvester-system", "vip", `{data: {ip: 127.0.0.12}}`)
		w.Try("apply", plan.File).ExpectError("the plan did not say so")
		if got := l.delivered(w, prodSecret).Server; got != "https://127.0.0.11:6443" {
			t.Fatalf("the server became %s unannounced", got)
		}
		w.Apply().ExpectChanges(newBytes).ExpectText(`- "server"`).ExpectWarning("will restart")
		if got := l.delivered(w, prodSecret).Server; got != "https://127.0.0.12:6443" {
			t.Fatalf("the server is %s", got)
		}

		must(t, second.Disconnect(t.Context()))
		configure("forget", "var.second", moved)
		w.Destroy("-refresh=false").ExpectWarning("Cluster forgotten")
		if left := l.secretsLeft(); len(left) > 0 {
			t.Errorf("destroy left %v on Rancher", left)
		}
	})
}
