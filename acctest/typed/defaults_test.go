package typed_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
)

// surprises has every argument for which hashicorp's provider and Farrier 0.2.0 send a value of their own. A line that
// starts with "#set" spells that value out, and one that starts with "#new" belongs to an entry in front of the others.
const surprises = `
resource "farrier_stateful_set_v1" "it" {
  cluster          = "lab"
  wait_for_rollout = false
  metadata {
    name      = "it"
    namespace = var.ns
    labels    = { edit = var.edit }
  }
  spec {
    #set revision_history_limit = 0
    service_name = "db"
    selector { match_labels = { app = "db" } }
    template {
      metadata { labels = { app = "db" } }
      spec {
        #set automount_service_account_token = true
        security_context { run_as_non_root = true }
        #new container {
        #new   name  = "first"
        #new   image = "example.com/first:1"
        #new   security_context { run_as_user = 1 }
        #new }
        container {
          name  = "db"
          image = "example.com/db:1"
          security_context {
            #set run_as_non_root            = false
            #set allow_privilege_escalation = true
            #set read_only_root_filesystem  = false
            run_as_user = 1
          }
        }
      }
    }
  }
}

resource "farrier_replication_controller_v1" "it" {
  cluster = "lab"
  metadata {
    name      = "it"
    namespace = var.ns
    labels    = { edit = var.edit }
  }
  spec {
    replicas = 0
    selector = { app = "old" }
    template {
      metadata { labels = { app = "old" } }
      spec {
        #set termination_grace_period_seconds = 0
        security_context {
          #set run_as_non_root = false
          run_as_user = 1
        }
        container {
          name  = "old"
          image = "example.com/old:1"
        }
      }
    }
  }
}

resource "farrier_job_v1" "it" {
  cluster             = "lab"
  wait_for_completion = false
  metadata {
    name      = "it"
    namespace = var.ns
    labels    = { edit = var.edit }
  }
  spec {
    #set completions = 1
    parallelism = 3
    template {
      metadata {}
      spec {
        container {
          name  = "worker"
          image = "example.com/worker:1"
        }
      }
    }
  }
}

resource "farrier_cron_job_v1" "it" {
  cluster = "lab"
  metadata {
    name      = "it"
    namespace = var.ns
    labels    = { edit = var.edit }
  }
  spec {
    schedule = "0 3 * * *"
    job_template {
      metadata {}
      spec {
        #set backoff_limit           = 6
        #set backoff_limit_per_index = 0
        #set max_failed_indexes      = 0
        completion_mode = "Indexed"
        template {
          metadata {}
          spec {
            container {
              name  = "nightly"
              image = "example.com/nightly:1"
            }
          }
        }
      }
    }
  }
}

resource "farrier_horizontal_pod_autoscaler_v2" "it" {
  cluster = "lab"
  metadata {
    name      = "it"
    namespace = var.ns
    labels    = { edit = var.edit }
  }
  spec {
    max_replicas = 3
    scale_target_ref {
      api_version = "apps/v1"
      kind        = "StatefulSet"
      name        = "it"
    }
    behavior {
      scale_down {
        #set stabilization_window_seconds = 0
        select_policy = "Min"
        policy {
          type           = "Pods"
          value          = 1
          period_seconds = 60
        }
      }
    }
  }
}

resource "farrier_endpoint_slice_v1" "it" {
  cluster      = "lab"
  address_type = "IPv4"
  metadata {
    name      = "it"
    namespace = var.ns
    labels    = { edit = var.edit }
  }
  #new endpoint {
  #new   addresses = ["192.0.2.1"]
  #new   condition { terminating = false }
  #new }
  endpoint {
    addresses = ["192.0.2.4"]
    condition {
      #set ready   = false
      #set serving = false
      terminating = true
    }
  }
  port {
    name         = "db"
    port         = 5432
    app_protocol = "postgresql"
  }
}
`

// surprising gives each of those arguments' place in its object, the value that was sent, and Kubernetes' own.
var surprising = []struct {
	apiVersion, kind, path string
	sent, own              any
}{
	{"apps/v1", "StatefulSet", "spec.revisionHistoryLimit", int64(0), int64(10)},
	{"apps/v1", "StatefulSet", "spec.template.spec.automountServiceAccountToken", true, nil},
	{"apps/v1", "StatefulSet", "spec.template.spec.containers.N.securityContext.runAsNonRoot", false, nil},
	{"apps/v1", "StatefulSet", "spec.template.spec.containers.N.securityContext.allowPrivilegeEscalation", true, nil},
	{"apps/v1", "StatefulSet", "spec.template.spec.containers.N.securityContext.readOnlyRootFilesystem", false, nil},
	{"v1", "ReplicationController", "spec.template.spec.terminationGracePeriodSeconds", int64(0), int64(30)},
	{"v1", "ReplicationController", "spec.template.spec.securityContext.runAsNonRoot", false, nil},
	{"batch/v1", "Job", "spec.completions", int64(1), nil},
	{"batch/v1", "CronJob", "spec.jobTemplate.spec.backoffLimitPerIndex", int64(0), nil},
	{"batch/v1", "CronJob", "spec.jobTemplate.spec.maxFailedIndexes", int64(0), nil},
	{"autoscaling/v2", "HorizontalPodAutoscaler", "spec.behavior.scaleDown.stabilizationWindowSeconds", int64(0), nil},
	{"discovery.k8s.io/v1", "EndpointSlice", "endpoints.N.conditions.ready", false, nil},
	{"discovery.k8s.io/v1", "EndpointSlice", "endpoints.N.conditions.serving", false, nil},
}

func uncommented(config, marker string) string { return strings.ReplaceAll(config, marker, "") }

// expectSent requires the values that were sent, in the list entries at that index.
func expectSent(t *testing.T, ns, index string) {
	t.Helper()
	for _, s := range surprising {
		path := strings.Replace(s.path, ".N.", "."+index+".", 1)
		expect(t, s.kind+" "+path, field(t, lab, s.apiVersion, s.kind, ns, "it", path), s.sent)
	}
}

// expectKubernetesOwn requires Kubernetes' defaults, at the paths that contain part.
func expectKubernetesOwn(t *testing.T, ns, part string) {
	t.Helper()
	for _, s := range surprising {
		if path := strings.Replace(s.path, ".N.", ".0.", 1); strings.Contains(path, part) {
			expect(t, s.kind+" "+path, field(t, lab, s.apiVersion, s.kind, ns, "it", path), s.own)
		}
	}
}

func inNewNamespace(t *testing.T, w *harness.Workspace) string {
	ns := lab.Namespace(t)
	w.Var("ns", ns)
	w.Var("edit", "first")
	return ns
}

func TestAnOmittedArgumentIsLeftToKubernetesAndAWrittenZeroIsSent(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, silent := inNewNamespace(t, w), harness.Provider("lab", lab)+surprises
		w.Config(silent)
		w.Apply()
		expectKubernetesOwn(t, ns, "")

		w.Config(uncommented(silent, "#set"))
		w.Apply()
		expectSent(t, ns, "0")

		w.Config(silent)
		w.Apply()
		expectKubernetesOwn(t, ns, "")
		w.ExpectEmptyPlan()
	})
}

// expectKeptThroughAnUpdate edits the labels and adds list entries in front, which alone get Kubernetes' defaults.
func expectKeptThroughAnUpdate(t *testing.T, w *harness.Workspace, ns, config string) {
	t.Helper()
	w.Var("edit", "second")
	w.Config(uncommented(config, "#new"))
	expectOnlyUpdates(t, w.Apply())
	expectSent(t, ns, "1")
	expectKubernetesOwn(t, ns, ".0.")
	w.ExpectEmptyPlan()
}

func hashicorpsSurprises() string {
	return asHashicorps(regexp.MustCompile(`cluster += "lab"`).ReplaceAllString(surprises, ""))
}

func movedSurprises() string {
	config := hashicorp(lab) + harness.Provider("lab", lab) + surprises
	for _, match := range regexp.MustCompile(`"farrier_(\w+)"`).FindAllStringSubmatch(surprises, -1) {
		config += fmt.Sprintf("moved {\n from = kubernetes_%[1]s.it\n to = farrier_%[1]s.it\n}\n", match[1])
	}
	return config
}

func applyWithoutWrites(t *testing.T, w *harness.Workspace) {
	t.Helper()
	writes := w.Requests(lab, func() { w.Apply() }).Writes()
	if len(writes) > 0 {
		t.Errorf("the apply wrote: %v", writes)
	}
}

func TestAMovedObjectKeepsWhatHashicorpsProviderSent(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := inNewNamespace(t, w)
		w.Config(hashicorp(lab) + hashicorpsSurprises())
		w.Apply()

		config := movedSurprises()
		w.Config(config)
		applyWithoutWrites(t, w)
		expectSent(t, ns, "0")
		expectKeptThroughAnUpdate(t, w, ns, config)
	})
}

func TestAnUpgradedObjectKeepsWhatTheEarlierReleaseSent(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns, config := inNewNamespace(t, w), harness.Provider("lab", lab)+surprises
		w.Config(uncommented(config, "#set"))
		w.Apply()
		forgetWhatWasKept(t, w)

		w.Config(config)
		w.ExpectEmptyPlan()
		expectKeptThroughAnUpdate(t, w, ns, config)
	})
}

// forgetWhatWasKept makes the state one of 0.2.0's, which stored a value in the same way whether or not it was configured.
func forgetWhatWasKept(t *testing.T, w *harness.Workspace) {
	t.Helper()
	stored, err := os.ReadFile(filepath.Join(w.Dir, driver.StateFile))
	if err != nil {
		t.Fatal(err)
	}
	state, kept := string(stored), regexp.MustCompile(`,"kept":{[^}]*}|"kept":{[^}]*},?`)
	for _, instance := range w.State().Resources {
		earlier := kept.ReplaceAll(instance.Private, nil)
		state = strings.Replace(state, base64.StdEncoding.EncodeToString(instance.Private), base64.StdEncoding.EncodeToString(earlier), 1)
	}
	w.WriteFile(driver.StateFile, state)
}

func TestNoDefaultOverridesAnAccountsRefusalToMountItsToken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := inNewNamespace(t, w)
		lab.Patch(t, "v1", "ServiceAccount", ns, "default", `{automountServiceAccountToken: false}`)
		w.Config(harness.Provider("lab", lab) + `
resource "farrier_default_service_account_v1" "it" {
  cluster = "lab"
  metadata { namespace = var.ns }
  image_pull_secret { name = "pull" }
}

resource "farrier_pod_v1" "it" {
  cluster      = "lab"
  target_state = ["Pending"]
  metadata {
    name      = "it"
    namespace = farrier_default_service_account_v1.it.metadata[0].namespace
  }
  spec {
    container {
      name  = "app"
      image = "example.com/app:1"
    }
  }
}`)
		w.Apply()
		expect(t, "the account's choice", field(t, lab, "v1", "ServiceAccount", ns, "default", "automountServiceAccountToken"), false)
		expect(t, "the pod's volumes", field(t, lab, "v1", "Pod", ns, "it", "spec.volumes"), nil)
		w.ExpectEmptyPlan()
	})
}

func TestNoDefaultSpoilsAWindowsPod(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		inNewNamespace(t, w)
		w.Config(harness.Provider("lab", lab) + `
resource "farrier_pod_v1" "it" {
  cluster      = "lab"
  target_state = ["Pending"]
  metadata {
    name      = "it"
    namespace = var.ns
  }
  spec {
    os { name = "windows" }
    container {
      name  = "app"
      image = "example.com/app:1"
      security_context { run_as_non_root = true }
    }
  }
}`)
		w.Apply()
		w.ExpectEmptyPlan()
	})
}

func TestAValueThatWasConfiguredAtAMoveCanBeWithdrawn(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		ns := inNewNamespace(t, w)
		// hashicorp's provider refuses the limit that it would send by itself.
		spelt := strings.NewReplacer("#set revision_history_limit = 0", "revision_history_limit = 5", "#set", "")
		w.Config(hashicorp(lab) + spelt.Replace(hashicorpsSurprises()))
		w.Apply()
		w.Config(spelt.Replace(movedSurprises()))
		applyWithoutWrites(t, w)

		w.Config(movedSurprises())
		w.Apply()
		expectKubernetesOwn(t, ns, "")
		w.ExpectEmptyPlan()
	})
}
