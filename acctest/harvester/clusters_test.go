package harvester_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

// configureBoth gives the resource with its arguments, and a Secret on the cluster that an expression names.
func configureBoth(w *harness.Workspace, whenUnreachable, secretCluster, arguments string) {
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

// addSecondHarvester gives the lab a Harvester on the other server, as var.second.
func (l *lab) addSecondHarvester(w *harness.Workspace) *standin.Cluster {
	l.t.Helper()
	second, err := l.AddHarvester(l.t.Context(), sandbox.Name("second"), other.Config(), "v1.6.0")
	must(l.t, err)
	other.Apply(l.t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+l.namespace+`}}`)
	w.Var("second", second.ID)
	return second
}

const onSecond = "harvester_cluster = var.second"

func TestAnotherNameForAClusterIsAnUpdate(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.9.0")
		l.serve(w)
		w.Canary("password")
		w.Var("late", "")
		configureBoth(w, "fail", `"direct"`, "harvester_cluster = \"direct\"\nrancher_cluster = \"direct\"")
		w.Apply()
		first, revision, plain := l.delivered(w, prodSecret), w.Attr(prod, "revision"), server.Get(t, "v1", "Secret", l.namespace, "plain").GetUID()

		w.Var("late", l.credential) // A new input makes the output unknown.
		configureBoth(w, "fail", `"local"`, "cloud_credential_id = terraform_data.late.output")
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
	})
}

func TestAnotherClusterIsAReplacementThatOnlyAPlanCanAskFor(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.9.0")
		l.serve(w)
		l.addSecondHarvester(w)
		w.Canary("password")
		w.Var("late", "")
		configureBoth(w, "fail", `"local"`, byCredential)
		w.Apply()

		configureBoth(w, "fail", "var.second", onSecond)
		w.Try("apply", "-auto-approve", "-refresh=false").ExpectError("is another one than", "nothing was written")
		if other.Get(t, "v1", "ServiceAccount", l.namespace, "prod") != nil || other.Get(t, "v1", "Secret", l.namespace, "plain") != nil {
			t.Fatal("an update has written to the other cluster")
		}
		l.expectPresent("prod", all)

		w.Apply().ExpectWarning("will restart").ExpectChanges(harness.Changes{prod: harness.Replace, restart: harness.Create, "farrier_rancher_secret.a": harness.Replace})
		l.expectPresent("prod", none)
		if l.delivered(w, prodSecret).CA != other.CA {
			t.Fatal("the kubeconfig is not the other Harvester's")
		}
		if server.Get(t, "v1", "Secret", l.namespace, "plain") != nil || other.Get(t, "v1", "Secret", l.namespace, "plain") == nil {
			t.Fatal("the Secret has not moved")
		}
	})
}

// The address is the whole server's, so this test runs before the parallel ones.
func TestAPlanThatGaveNoWarningRestartsNoNodeWhenHarvestersAddressChanges(t *testing.T) {
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.9.0")
		l.serve(w)
		l.addSecondHarvester(w)
		other.Patch(t, "v1", "ConfigMap", "harvester-system", "vip", `{data: {ip: 127.0.0.11}}`)
		w.Config(cloudProvider(onSecond))
		w.Apply()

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
	})
}

func TestAHarvesterThatIsForgottenLeavesNoSecretOnRancher(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		l := newLab(t, "v1.9.0")
		l.serve(w)
		second := l.addSecondHarvester(w)
		w.Canary("password")
		w.Var("late", "")
		configureBoth(w, "forget", "var.second", onSecond)
		w.Apply()

		must(t, second.Disconnect(t.Context()))
		w.Destroy("-refresh=false").ExpectWarning("Cluster forgotten")
		if left := l.secretsLeft(); len(left) > 0 {
			t.Errorf("destroy left %v on Rancher", left)
		}
	})
}
