package partial_test

import (
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestMistakesAreFoundWithoutACluster(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		w.Config(providers() + ours(`
resource "X_env" "it" {
  ON
  api_version = "apps/v1"
  kind        = "Deployment"
  metadata { name = "app" }
  env { name = "A" }
  env { name = "A" }
}
resource "X_annotations" "it" {
  ON
  api_version   = "v1"
  kind          = "Node"
  field_manager = " "
  metadata { name = "a" }
}
resource "X_secret_v1_data" "it" {
  ON
  metadata { name = "app" }
  data    = { a = "1" }
  data_wo = { a = "2" }
}
resource "X_default_service_account_v1" "it" {
  ON
  metadata { name = "other" }
}
resource "X_certificate_signing_request_v1" "it" {
  ON
  metadata {}
  spec { request = "x" }
}
data "X_service_v1" "it" {
  ON
  metadata {}
}
ephemeral "X_token_request_v1" "it" {
  ON
}`, ""))
		w.PlanError("Set exactly one of container and init_container", "env appears twice with the same name",
			"Set at least one of annotations and template_annotations", "field_manager must not be blank", `both have the key "a"`,
			`metadata.name can only be "default"`, "metadata.name or generate_name must be set", "metadata.name must be set", "A metadata block is required")
	})
}
