package standin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

// exchange is one line of testdata/rancher-2.15.0.jsonl, recorded from a real Rancher with its secrets replaced.
type exchange struct {
	Case, As string
	Request  struct {
		Method, Path string
		Body         any
	}
	Status  int
	Headers map[string]string
	Body    any
}

// unread names the recorded fields that the stand-in leaves out, because neither Farrier nor the rancher2
// provider reads them. Every other field must be there.
var unread = strings.Fields(`
	createdTS creatorId uuid current customized default source userPrincipal labels annotations links.update
	transitioning transitioningMessage namespaceId createTypes actions pagination.first pagination.last
	metadata.finalizers metadata.generateName metadata.uid metadata.resourceVersion field.cattle.io/projectId
	spec.kind spec.localClusterAuthEndpoint status.hash status.lastUpdateTime status.lastUsedAt
	chartValues dataDirectories machineGlobalConfig machinePoolDefaults upgradeStrategy`)

// cut names the fields that were taken out of some recordings.
var cut = []string{"managedFields", "links", "actions"}

// varying matches the fields whose value depends on the moment or the installation. They keep their type.
var varying = regexp.MustCompile(`(^|\.)(created|creationTimestamp|expiresAt|lastUpdateTime|uid|uuid|resourceVersion|generation|observedGeneration|` +
	`buildDate|goVersion|platform|gitCommit|gitTreeState|serverAddress|total|next|conditions\.\w+\.message|harvestercredentialConfig-kubeconfigContent)$`)

func TestEveryRecordedExchangeGetsTheSameReply(t *testing.T) {
	r := newRancher(t)
	standard, later := r.NewStandardUser(), r.NewStandardUser()
	credential, err := r.AddCloudCredential(t.Context(), "harvester", r.Cluster("local"))
	must(t, err)
	expired := send(t, r, r.Admin.Token, http.MethodPost, "/v3/tokens", map[string]any{"ttl": 60000}).value()
	r.Expire(lookup(expired, "id"))

	callers := map[string]string{
		"anonymous": "", "unknown token": "token-none:none", "standard user": standard.Token,
		"ext token": r.NewExtKey(r.Admin), "expired token": lookup(expired, "token"),
	}
	// The recording's generated names, each followed by the one that plays its part here.
	names := []string{
		"PASSWORD", r.Admin.Password, "user-zj8bj", r.Admin.ID, "u-62tx6", standard.ID, "u-4kt65", later.ID, "u-dmr9m", later.ID, "user-6whjn", r.Admin.ID,
		"cc-jd9tr", strings.TrimPrefix(credential, "cattle-global-data:"),
	}

	egret := addEgret(t, r, callers)
	names = append(names, egret.names...)

	recording, err := os.ReadFile("testdata/rancher-2.15.0.jsonl")
	must(t, err)
	for line := range strings.Lines(string(recording)) {
		var e exchange
		must(t, json.Unmarshal([]byte(strings.NewReplacer(names...).Replace(line)), &e))
		egret.prepare(t, r, e.Case)
		token, known := callers[e.As]
		if !known {
			t.Fatalf("%s: nobody plays %q", e.Case, e.As)
		}
		got := send(t, r, token, e.Request.Method, e.Request.Path, e.Request.Body)

		body := got.value()
		switch e.Case {
		case "deleted cluster":
			callers["standard user"] = later.Token // The first has logged out.
		case "ext token, ttl above the maximum":
			must(t, unstructured.SetNestedField(e.Body.(map[string]any), "ext/token-name:SECRET", "status", "bearerToken"))
		case "provisioning cluster, no nodes yet": // recorded without the webhook, as is the cluster's create
			unstructured.RemoveNestedField(body.(map[string]any), "metadata", "annotations", "field.cattle.io/creatorId")
		case "login":
			callers["login session"] = lookup(body, "token")
		case "create API key":
			callers["API key"] = lookup(body, "token")
		case "create scoped token":
			callers["scoped token"], callers["revoked token"] = lookup(body, "token"), lookup(body, "token")
			names = append(names, lookup(e.Body, "id"), lookup(body, "id"))
		case "create ext token":
			callers["scoped ext token"] = lookup(body, "status", "bearerToken")
			names = append(names, lookup(e.Body, "metadata", "name"), lookup(body, "metadata", "name"))
		case "create provisioning cluster":
			unstructured.RemoveNestedField(body.(map[string]any), "metadata", "annotations")
			sandbox.Eventually(t, "the cluster to get its id", func() bool {
				return sandbox.Field(local.Get(t, "provisioning.cattle.io/v1", "Cluster", "fleet-default", "heron"), "status") != nil
			})
			names = append(names, "c-m-jpwdl97s", r.Cluster("heron").ID)
		}

		if got.status != e.Status || got.header.Get("Content-Type") != e.Headers["Content-Type"] {
			t.Errorf("%s: got %d %q, recorded %d %q", e.Case, got.status, got.header.Get("Content-Type"), e.Status, e.Headers["Content-Type"])
		}
		if _, recorded := e.Headers["X-Api-Schemas"]; recorded != (got.header.Get("X-Api-Schemas") != "") {
			t.Errorf("%s: X-Api-Schemas is %q", e.Case, got.header.Get("X-Api-Schemas"))
		}
		// Of a cluster's sixty fields the stand-in gives a dozen; those must still be right.
		c := comparison{partial: e.Case == "clusters by name" || e.Case == "cluster, agent down"}
		for _, difference := range c.differences("", body, e.Body) {
			t.Errorf("%s: %s", e.Case, difference)
		}
	}
}

// importedCluster is the cluster behind the agent in the later recordings, which was also a Harvester.
type importedCluster struct {
	*standin.Cluster
	names []string
}

func addEgret(t *testing.T, r *standin.Rancher, callers map[string]string) importedCluster {
	t.Helper()
	must(t, standin.SeedHarvester(t.Context(), local.Config()))
	c, err := r.AddCluster(t.Context(), standin.ClusterSpec{
		Name: "egret", Imported: true, Server: local.Config(), Labels: map[string]string{"cattle.io/creator": "norman", "tier": "edge"},
	})
	must(t, err)
	member, owner, account := r.NewStandardUser(), r.NewStandardUser(), local.User(t)
	must(t, c.Grant(t.Context(), member))
	project, err := c.GrantProject(t.Context(), owner)
	must(t, err)
	callers["cluster member"], callers["project owner"], callers["service account"] = member.Token, owner.Token, account.Token
	return importedCluster{c, []string{
		"c-scg5p:p-hdm8s", project, "c-scg5p", c.ID, "u-4tlc9", member.ID, "u-cbstv", owner.ID, "system:serviceaccount:default:default", account.Name,
	}}
}

// prepare does what was done before an exchange was recorded.
func (c importedCluster) prepare(t *testing.T, r *standin.Rancher, exchange string) {
	t.Helper()
	ctx := t.Context()
	switch exchange {
	case "cloud credential made as a Secret":
		local.Apply(t, `
apiVersion: v1
kind: Secret
type: provisioning.cattle.io/cloud-credential
metadata:
  name: cc-avocet
  namespace: cattle-global-data
  annotations:
    field.cattle.io/name: avocet
    provisioning.cattle.io/driver: harvester
    farrier.io/owner: v1:065a7bb7bed6fb9d560f
    management.cattle.io/harvester-token-checksum: 526f601f764d0e7f89fa8da48170dd8a9de2c9a3d1d015c3c2e9e6f59b9e7680
stringData: {harvestercredentialConfig-clusterId: "", harvestercredentialConfig-clusterType: external}
---
{apiVersion: v1, kind: Namespace, metadata: {name: vms}}`)
	case "Harvester, its API server not joined to the agent":
		must(t, c.StartHarvester(ctx, "v1.8.2"))
		must(t, c.StopHarvester(ctx))
	case "Harvester, empty request":
		must(t, c.StartHarvester(ctx, "v1.8.2"))
	case "proxy /v1, agent down":
		must(t, c.Disconnect(ctx))
	case "ext token, ttl above the maximum":
		must(t, c.Connect(ctx))
		r.SetSetting("auth-token-max-ttl-minutes", "30")
	case "service account's token, JWT authentication on":
		must(t, c.EnableJWTAuthentication(ctx))
	case "Harvester 1.9, GET of a missing account":
		must(t, c.StartHarvester(ctx, "v1.9.0"))
	case "deleted cluster":
		must(t, c.Delete(ctx))
	}
}

func lookup(value any, path ...string) string {
	fields, _ := value.(map[string]any)
	found, _, _ := unstructured.NestedString(fields, path...)
	return found
}

type comparison struct {
	partial bool
}

func (c comparison) differences(path string, got, recorded any) (found []string) {
	if reflect.TypeOf(got) != reflect.TypeOf(recorded) {
		return []string{fmt.Sprintf("%s is %#v, recorded %#v", path, got, recorded)}
	}
	switch got := got.(type) {
	case map[string]any:
		recorded := recorded.(map[string]any)
		for key, value := range got {
			if _, ok := recorded[key]; ok {
				found = append(found, c.differences(path+"."+key, value, recorded[key])...)
			} else if !slices.Contains(cut, key) {
				found = append(found, fmt.Sprintf("%s.%s was not recorded", path, key))
			}
		}
		for key := range recorded {
			excused := slices.ContainsFunc(unread, func(name string) bool { return strings.HasSuffix(path+"."+key, "."+name) })
			if _, ok := got[key]; !ok && !excused && !c.partial {
				found = append(found, fmt.Sprintf("%s.%s is missing", path, key))
			}
		}
	case []any:
		if strings.HasSuffix(path, ".conditions") {
			return comparison{partial: true}.differences(path, byType(got), byType(recorded.([]any)))
		}
		if strings.HasSuffix(path, ".finalizers") { // of which the stand-in has some
			recorded = slices.DeleteFunc(recorded.([]any), func(name any) bool { return !slices.Contains(got, name) })
			slices.SortFunc(got, func(a, b any) int { return slices.Index(recorded.([]any), a) - slices.Index(recorded.([]any), b) })
		}
		if len(got) != len(recorded.([]any)) {
			return []string{fmt.Sprintf("%s is %v, recorded %v", path, got, recorded)}
		}
		for i := range got {
			found = append(found, c.differences(path, got[i], recorded.([]any)[i])...)
		}
	default:
		if !varying.MatchString(path) && c.normal(got) != c.normal(recorded) {
			return []string{fmt.Sprintf("%s is %q, recorded %q", path, c.normal(got), c.normal(recorded))}
		}
	}
	return found
}

func byType(conditions []any) map[string]any {
	keyed := map[string]any{}
	for _, condition := range conditions {
		keyed[lookup(condition, "type")] = condition
	}
	return keyed
}

var generated = []struct {
	pattern *regexp.Regexp
	as      string
}{
	{regexp.MustCompile(`(?s)^-----BEGIN CERTIFICATE.*`), "<PEM>"},
	{regexp.MustCompile(`(?s)^apiVersion: v1\n.*server: "?(\S+/k8s/clusters/\w+).*token: "?kubeconfig-user-.*`), "kubeconfig for $1"},
	{regexp.MustCompile(`(?s)(certificate-authority-data: )\S+(\s+server: https://)[\d.]+(.*token: )\S+`), "${1}CA${2}vip${3}SECRET"},
	{regexp.MustCompile(`: RBAC: \[.*`), ""}, // bindings that have outlived their roles
	{regexp.MustCompile(`127\.0\.0\.1:\d+`), "rancher"},
	{regexp.MustCompile(`[a-z0-9]{54}`), "SECRET"},
	{regexp.MustCompile(`SECRET[0-9a-f]{10}`), "CHECKSUM"},
	{regexp.MustCompile(`token-[a-z0-9]{5}\b`), "token-name"},
	{regexp.MustCompile(`(?i)/v3/(cloudcredentials|clusterregistrationtokens)/`), "/v3/collection/"}, // Rancher takes either case
}

// normal hides the parts of a value that are generated, and keeps the words around them.
func (comparison) normal(value any) string {
	text := fmt.Sprint(value)
	for _, g := range generated {
		text = g.pattern.ReplaceAllString(text, g.as)
	}
	return text
}
