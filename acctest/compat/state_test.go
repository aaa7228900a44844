package compat_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/acctest/tools"
)

const (
	namespace   = "samples"
	objectsFile = "objects.json"
	password    = "samplepassword01"
)

// stage starts a cluster that has what a sample needs beside its own objects, and configures w for it.
func stage(t *testing.T, w *harness.Workspace, release string) *sandbox.Sandbox {
	t.Helper()
	cluster := sandbox.New(t, sandbox.Options{Controllers: true, MutatingPolicies: true})
	must(t, standin.SeedHarvester(t.Context(), cluster.Config()))
	cluster.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+namespace+`}}`)
	w.Secret("password", password)
	w.Config(harness.Provider("lab", cluster) + read(t, release, "main.tf"))
	return cluster
}

func read(t *testing.T, release, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(release, name))
	must(t, err)
	return string(content)
}

// collections are where a sample's objects are. Owners come before what they own.
var collections = []string{
	"/api/v1/nodes",
	"/api/v1/namespaces/samples/serviceaccounts",
	"/api/v1/namespaces/samples/configmaps",
	"/api/v1/namespaces/kube-public/configmaps",
	"/api/v1/namespaces/samples/secrets",
	"/api/v1/namespaces/kube-system/secrets",
	"/apis/apps/v1/namespaces/samples/deployments",
	"/apis/rbac.authorization.k8s.io/v1/namespaces/samples/rolebindings",
	"/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
	"/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies",
	"/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicybindings",
}

type stored struct {
	Collection string         `json:"collection"`
	Object     map[string]any `json:"object"`
}

func (s stored) meta() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: s.Object}
}

// objects lists what is in the collections, without what every cluster has.
func objects(t *testing.T, cluster *sandbox.Sandbox, collections []string) (all []stored) {
	t.Helper()
	for _, collection := range collections {
		body, err := cluster.Do(t.Context(), http.MethodGet, collection+"?labelSelector=!kubernetes.io/bootstrapping", nil)
		must(t, err)
		var list struct{ Items []map[string]any }
		must(t, json.Unmarshal(body, &list))
		for _, item := range list.Items {
			if object := (stored{collection, item}); !slices.Contains([]string{"default", "kube-root-ca.crt"}, object.meta().GetName()) {
				all = append(all, object)
			}
		}
	}
	// A companion is named after its owner's uid.
	slices.SortStableFunc(all, func(a, b stored) int { return len(a.meta().GetOwnerReferences()) - len(b.meta().GetOwnerReferences()) })
	return all
}

func recordSample(t *testing.T, release string) {
	w := harness.New(t, tools.Terraform)
	cluster := stage(t, w, release)
	cluster.PublishClusterInfo(t)
	cluster.Apply(t, read(t, release, "scene.yaml")+"---\n{apiVersion: v1, kind: Node, metadata: {name: worker}}")
	w.Apply()
	save(t, w, release, objects(t, cluster, collections))
}

// save writes a sample's state and objects into dir.
func save(t *testing.T, w *harness.Workspace, dir string, all []stored) {
	t.Helper()
	for _, object := range all {
		if object.Object["type"] == "kubernetes.io/service-account-token" {
			delete(object.Object, "data") // Another cluster issues its own.
		}
	}
	encoded, err := json.MarshalIndent(all, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, objectsFile), encoded, 0o644))
	must(t, os.WriteFile(filepath.Join(dir, driver.StateFile), []byte(read(t, w.Dir, driver.StateFile)), 0o644))
}

// substitutes lead from what a sample says to what stands for it today: the uids of its restored objects, since the API
// server takes none from a client, and a later expiry, since the cluster deletes an expired token.
type substitutes []string

var (
	encodedField = regexp.MustCompile(`("(?:private|record|farrier-record|expiration)": ?")([A-Za-z0-9+/=]+)"`)
	expiry       = regexp.MustCompile(`"expires_at": "([^"]+)"`)
)

func (s substitutes) replace(text string) string {
	replacer := strings.NewReplacer(s...)
	return encodedField.ReplaceAllStringFunc(replacer.Replace(text), func(field string) string {
		parts := encodedField.FindStringSubmatch(field)
		decoded, _ := base64.StdEncoding.DecodeString(parts[2])
		return parts[1] + base64.StdEncoding.EncodeToString([]byte(replacer.Replace(string(decoded)))) + `"`
	})
}

func restore(t *testing.T, cluster *sandbox.Sandbox, release string) (renamed substitutes) {
	t.Helper()
	for _, match := range expiry.FindAllStringSubmatch(read(t, release, driver.StateFile), -1) {
		renamed = append(renamed, match[1], time.Now().Add(time.Hour).UTC().Format(time.RFC3339))
	}
	var all []json.RawMessage
	must(t, json.Unmarshal([]byte(read(t, release, objectsFile)), &all))
	for _, text := range all {
		var first, again, created stored
		must(t, json.Unmarshal([]byte(renamed.replace(string(text))), &first))
		first.meta().SetResourceVersion("")
		body, err := cluster.Do(t.Context(), http.MethodPost, first.Collection, first.Object)
		must(t, err)
		must(t, json.Unmarshal(body, &created.Object))
		renamed = append(renamed, string(first.meta().GetUID()), string(created.meta().GetUID()))

		// The record in an annotation has the object's own uid. Ownership is only taken as given in a request of its own.
		must(t, json.Unmarshal([]byte(renamed.replace(string(text))), &again))
		for _, field := range []string{"annotations", "managedFields"} {
			patch := map[string]any{"metadata": map[string]any{field: sandbox.Field(again.meta(), "metadata", field)}}
			_, err = cluster.Do(t.Context(), http.MethodPatch, first.Collection+"/"+first.meta().GetName(), patch)
			must(t, err)
		}
	}
	return renamed
}

func TestWhatAReleaseStoredOpensWholeAndIsGivenBack(t *testing.T) {
	t.Parallel()
	if *record != "" {
		recordSample(t, filepath.Join("testdata", *record))
	}
	for _, release := range releases(t) {
		harness.Run(t, func(t *testing.T, w *harness.Workspace) {
			cluster := stage(t, w, release)
			w.WriteFile(driver.StateFile, restore(t, cluster, release).replace(read(t, release, driver.StateFile)))

			// This cluster has another CA and another signing key, so what Harvester's guest was given is rightly stale.
			w.ExpectPlan(harness.Changes{"farrier_harvester_cloud_provider.prod": harness.Update}).Apply()
			w.Destroy().ExpectText(fmt.Sprint(strings.Count(read(t, release, "main.tf"), `resource "`), " destroyed"))

			var left []string
			for _, object := range objects(t, cluster, collections) {
				if meta := object.meta(); meta.GetName() != "cluster-info" {
					left = append(left, fmt.Sprint(meta.GetName(), meta.GetLabels(), meta.GetAnnotations(), object.Object["data"]))
				}
			}
			cluster.Apply(t, strings.ReplaceAll(read(t, release, "scene.yaml"), "namespace: "+namespace, "namespace: default"))
			var want []string
			for _, kind := range []string{"ConfigMap", "Secret"} {
				for _, meta := range cluster.List(t, "v1", kind, "default") {
					if meta.GetName() != "kube-root-ca.crt" {
						want = append(want, fmt.Sprint(meta.GetName(), meta.GetLabels(), meta.GetAnnotations(), meta.Object["data"]))
					}
				}
			}
			if !slices.Equal(left, want) {
				t.Errorf("%s left\n%q, not\n%q", release, left, want)
			}
		})
	}
}
