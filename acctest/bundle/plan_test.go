package bundle_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
)

func TestAnUpgradeShowsEachChangedFieldAndNoSecret(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		before, after := rand.Text(), rand.Text()
		s.Forbid(before, after)
		s.configure(s.bundle("app", ""))
		s.input("app", widget("a", "size: 1"), widgetCRD("size: {type: integer, description: a long story}"),
			deployment("web", "web:1", 1), secret("login", before), configMap("old", "1"), configMap("same", "unchanged-value"))
		s.Apply()
		s.ExpectEmptyPlan().ExpectNoWarnings()
		expectAbsent(t, "the state", s.stateText(), "a long story")

		s.input("app", widget("a", "size: 1, colour: red"), widgetCRD("size: {type: integer, description: a long story}, colour: {type: string}"),
			deployment("web", "web:2", 1), secret("login", after), configMap("new", "2"), configMap("same", "unchanged-value"))
		plan := s.ExpectPlan(updatesApp)
		plan.ExpectText(`"spec.template.spec.containers[name=web].image" = "web:1" -> "web:2"`, `+ "spec.colour" = "red"`,
			`"data.password" = "(secret)" -> (known after apply)`, `"(a schema of 2 fields,`, `-> "(a schema of 3 fields,`,
			s.text(`+ "ConfigMap NS/new"`), s.text(`- "ConfigMap NS/old"`))
		plan.ExpectWarning("Objects will be pruned", s.text("ConfigMap NS/old"))
		expectAbsent(t, "the plan", plan.Text(), "unchanged-value", "data.user", "a long story")

		writes := s.written(func() { plan.Apply() })
		expectAbsent(t, "the writes", strings.Join(writes, " "), "configmaps/same")
		s.expectGone("ConfigMap", "old")
		expect(t, "the password", s.field("Secret", "login", "data", "password"), base64.StdEncoding.EncodeToString([]byte(after)))
		s.ExpectEmptyPlan()
	})
}

func TestAPlanShowsTheOneEntryThatALongListGains(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		release := func(count int) {
			var rules, env []string
			for i := range count {
				rules = append(rules, fmt.Sprintf(`{apiGroups: [""], resources: [things%d], verbs: [get, list, watch]}`, i))
				env = append(env, fmt.Sprintf("{name: SETTING_%d, value: x}", i))
			}
			s.input("app", "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: web}, rules: ["+strings.Join(rules, ", ")+"]}",
				strings.Replace(deployment("web", "web:1", 1), "ports:", "env: ["+strings.Join(env[280:], ", ")+"], ports:", 1))
		}
		s.configure(s.bundle("app", ""))
		release(300)
		s.Apply()
		release(301)
		plan := s.ExpectPlan(updatesApp)
		plan.ExpectText(`+ "things300"`, `+ "SETTING_300"`)
		expectAbsent(t, "the plan", plan.Text(), "things290", "SETTING_290")
	})
}

func TestDriftReadsAsAChangeDoesAndOnlyItIsRepaired(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		password, stranger := rand.Text(), rand.Text()
		s.Forbid(password, stranger)
		s.configure(s.bundle("app", ""))
		s.input("app", deployment("web", "web:1", 2), secret("login", password), configMap("lost", "1"), configMap("same", "1"))
		s.Apply()

		s.patch("Deployment", "web", `{"spec":{"replicas":5}}`)
		s.patch("Secret", "login", fmt.Sprintf(`{"stringData":{"password":%q}}`, stranger))
		s.delete("ConfigMap", "lost")
		plan := s.ExpectPlan(updatesApp)
		plan.ExpectText(`"spec.replicas" = "5" -> "2"`, `"data.password" = "(secret, drifted)" -> "(secret)"`, s.text(`+ "ConfigMap NS/lost"`),
			s.text("ConfigMap NS/lost: missing"))
		writes := s.written(func() { plan.Apply() })
		expectAbsent(t, "the writes", strings.Join(writes, " "), "configmaps/same")
		expect(t, "replicas", s.field("Deployment", "web", "spec", "replicas"), int64(2))
		s.ExpectEmptyPlan()
	})
}

func TestWriteOnlyContentShowsWhichFieldsChangeAndNoValue(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		s.Canary("value")
		content := `content_wo = [
			{ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "a", labels = { l = var.value } }, data = { key = var.value, other = "x" } },
		]`
		reader := fmt.Sprintf(`data "farrier_config_map_v1" "a" {
			cluster = "lab"
			metadata {
				name      = "a"
				namespace = %q
			}
			depends_on = [farrier_bundle.app]
		}`, s.namespace)
		s.configure(s.bundle("app", content), reader)
		s.Apply()
		s.configure(s.bundle("app", content))
		s.Apply()

		value := s.Canary("value")
		plan := s.ExpectPlan(updatesApp)
		plan.ExpectText(`"data.key" = "(secret)" -> (known after apply)`)
		expectAbsent(t, "the plan", plan.Text(), "data.other")
		plan.Apply()
		expect(t, "the value", s.field("ConfigMap", "a", "data", "key"), value)

		s.patch("ConfigMap", "a", `{"metadata":{"annotations":{"farrier.io/write-only":null}},"data":{"other":"y"}}`)
		s.Apply().ExpectText(`"data.other" = "(secret, drifted)" -> "(secret)"`)
		s.ExpectEmptyPlan()

		s.Secret("value", "not a label "+rand.Text())
		s.PlanError("content_wo[0]", "metadata.labels")
	})
}

func TestAVersionKeepsRandomValuesEvenThroughARepair(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		render := func() string {
			password := rand.Text()
			s.Forbid(password)
			s.Secret("chart", s.text(secret("login", password), configMap("checksum", password)))
			return password
		}
		s.configure(s.bundle("app", "content_wo = var.chart\ncontent_wo_version = 1"))
		first := render()
		s.Apply()
		render()
		s.ExpectEmptyPlan()

		s.delete("ConfigMap", "checksum")
		s.Apply()
		expect(t, "the repaired value", s.field("ConfigMap", "checksum", "data", "key"), first)

		s.configure(s.bundle("app", "content_wo = var.chart\ncontent_wo_version = 2"))
		plan := s.ExpectPlan(updatesApp)
		atApply := render()
		plan.Apply()
		expect(t, "the new value", s.field("ConfigMap", "checksum", "data", "key"), atApply)
	})
}

func TestAFileThatChangedSinceASavedPlanStopsTheApply(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		s.configure(s.bundle("app", ""))
		s.input("app", secret("login", "planned"))
		plan := s.Plan()
		s.input("app", secret("login", "planned"), configMap("slipped-in", "1"))
		s.Try("apply", plan.File).ExpectError("inconsistent final plan", "slipped-in")
		s.expectGone("Secret", "login", "farrier-bundle-app")
		s.Apply()

		s.input("app", secret("login", "rotated"))
		plan = s.Plan()
		s.input("app", secret("login", "slipped in"))
		s.Try("apply", plan.File).ExpectError("files_digest")
		expect(t, "the password", s.field("Secret", "login", "data", "password"), base64.StdEncoding.EncodeToString([]byte("planned")))
	})
}

func TestABadInputIsRefusedAtPlanWithItsPlace(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		s.configure(s.bundle("app", ""))
		s.input("app", configMap("a", "1"))
		s.Apply()

		s.input("app", "# nothing is left")
		s.PlanError("no object")
		s.input("app", configMap("a", "1"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, dta: {}}")
		s.PlanError("app.yaml:3", "dta")

		s.input("app", configMap("a", "1"))
		s.input("other", configMap("a", "2"))
		s.configure(s.bundle("app", ""), s.bundle("other", ""))
		s.PlanError(s.text("ConfigMap NS/a is in bundle"), "take it out of one")
	})
}

func TestAnOverlayIsPlannedWithoutItsClusterAndMovesToAnother(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		s.input("base/objects", configMap("a", "from-the-base"))
		s.WriteFile("base/kustomization.yaml", "resources: [objects.yaml]")
		s.WriteFile("prod/kustomization.yaml", "resources: [../base]\nnamePrefix: prod-")
		configure := func(cluster string) {
			s.Configf(`provider "farrier" {
				%s%s}
				resource "terraform_data" "cluster" { input = "lab" }
				resource "farrier_bundle" "app" {
					cluster          = %s
					name             = "app"
					namespace        = %q
					kustomize        = "prod"
					create_namespace = true
				}`, harness.Cluster("lab", lab), harness.Cluster("second", second), cluster, s.namespace)
		}
		configure("terraform_data.cluster.output")
		plan := s.Plan()
		plan.ExpectText(s.text("ConfigMap NS/prod-a"), "from-the-base")
		plan.Apply()
		s.uid("ConfigMap", "prod-a")

		configure(`"second"`)
		s.Apply().ExpectChanges(harness.Changes{"farrier_bundle.app": harness.Replace})
		s.expectGone("ConfigMap", "prod-a")
		expect(t, "on the second cluster", sandbox.Field(second.Get(t, "v1", "ConfigMap", s.namespace, "prod-a"), "data", "key"), "from-the-base")
	})
}

func TestAReadOnlyIdentityPlansAReplacementThatAnotherApplies(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		s.Config(fmt.Sprintf(`provider "farrier" {
			cluster {
				cluster_name           = "lab"
				host                   = %q
				cluster_ca_certificate = %q
				token                  = var.token
			}
		}
		`, lab.Host, lab.CA) + s.bundle("app", ""))
		s.Secret("token", lab.Token)
		s.input("app", job("migrate", "app:1", ""))
		s.Apply()
		first := s.uid("Job", "migrate")

		s.Secret("token", lab.User(t, sandbox.Rule{Namespace: s.namespace, Group: "*", Resources: []string{"*"}, Verbs: []string{"get"}}).Token)
		s.input("app", job("migrate", "app:2", ""))
		plan := s.ExpectPlan(updatesApp)
		plan.ExpectWarning("Objects will be replaced", s.text("Job.batch NS/migrate: the server cannot change spec.template"))
		plan.ExpectText(fmt.Sprintf(`"(uid, new if replaced)" = %q -> (known after apply)`, first))

		s.Secret("token", lab.Token)
		plan.Apply()
		if s.uid("Job", "migrate") == first {
			t.Error("the Job was not replaced")
		}
		s.ExpectEmptyPlan()
	})
}

func TestAnEditedFileIsAChangeWhileTheClusterIsSkipped(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		s.configure(s.bundle("app", ""))
		s.input("app", configMap("a", "1"), configMap("drifted", "1"), secret("login", "same"))
		s.Apply()
		s.patch("ConfigMap", "drifted", `{"data": {"key": "2"}}`)
		s.Apply("-refresh-only")

		s.Configf(`provider "farrier" {
			cluster {
				cluster_name     = "lab"
				host             = %q
				when_unreachable = "skip"
			}
		}
		%s`, sandbox.DeadHost(t), s.bundle("app", ""))
		s.ExpectEmptyPlan().ExpectWarning("Cluster skipped")
		s.input("app", configMap("a", "edited"), configMap("drifted", "1"), secret("login", "same"))
		s.ExpectPlan(updatesApp).ExpectText(`"1" -> "edited"`)
	})
}

func TestARenameAndADestroyWithoutTheFilesNameTheWayOut(t *testing.T) {
	run(t, func(t *testing.T, s site) {
		s.configure(s.bundle("app", ""))
		s.input("app", configMap("a", "1"))
		s.Apply()
		s.configure(strings.Replace(s.bundle("app", ""), `name = "app"`, `name = "renamed"`, 1))
		s.Plan().ExpectWarning("deleted and made again", "create_before_destroy")

		if err := os.Remove(filepath.Join(s.Dir, "app.yaml")); err != nil {
			t.Fatal(err)
		}
		s.DestroyError("cannot read app.yaml", "-refresh=false")
		s.Destroy("-refresh=false")
		s.expectGone("ConfigMap", "a")
	})
}
