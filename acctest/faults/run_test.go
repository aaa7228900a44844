package faults_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/faults"
	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
)

// A run is one configuration, in which many lanes go through their steps side by side.
type run struct {
	t         *testing.T
	w         *harness.Workspace
	namespace string
	order     []*lane
	lanes     map[string]*lane // by name, and by each name and id that the lane has in Rancher
	proxy     *faults.Proxy
	rancher   *standin.Rancher
	// credentials has the name of each cloud credential that a snapshot has seen, so that a companion which outlives one shows.
	credentials map[types.UID]string
}

// newRun puts on the cluster what the lanes start with.
func newRun(t *testing.T, w *harness.Workspace, lanes []*lane) *run {
	r := &run{t: t, w: w, namespace: cluster.Namespace(t), order: lanes, lanes: map[string]*lane{}, rancher: newRancher(t)}
	r.credentials = map[types.UID]string{}
	var existing []string
	tenants := 0
	for _, l := range lanes {
		l.open(r.namespace)
		r.lanes[l.name] = l
		if l.kind.inRancher {
			r.settle(l, tenancy(t, tenants))
			tenants++
		}
		existing = append(existing, l.fill(l.kind.existing))
	}
	documents := strings.ReplaceAll(strings.Join(existing, "\n---\n"), "ORIGINAL", base64.StdEncoding.EncodeToString([]byte(original)))
	_, err := cluster.ApplyYAML(t.Context(), "---\n"+documents)
	must(t, err)

	r.proxy, err = faults.NewProxy(cluster.Config(), r.route)
	must(t, err)
	t.Cleanup(r.proxy.Close)
	r.rancher.Intercept(r.route)

	// Everything that Farrier logs is at this level. The SDK's trace of so many resources takes longer to search than to make.
	w.Setenv("TF_LOG_PROVIDER", "debug")
	// A provider that gave up on a slow answer would never make the request that a fault is waiting for.
	w.Setenv("FARRIER_CONNECT_TIMEOUT", (2 * sandbox.Patience).String())
	w.Var("request", sandbox.SigningRequest(t, "sweep"))
	w.Secret("first", first)
	w.Secret("second", second)
	w.Secret("cluster_token", cluster.Token)
	w.Secret("rancher_token", r.rancher.Admin.Token)
	w.Forbid(original, accountTokenStart)
	return r
}

func (r *run) settle(l *lane, tenancy []string) {
	l.words = append(l.words, tenancy...)
	for i := 1; i < len(tenancy); i += 2 {
		r.lanes[tenancy[i]] = l
	}
}

var wordSeparator = regexp.MustCompile(`[/?=&]`)

// route gives a request to the gate of the lane that its URL names.
func (r *run) route(w http.ResponseWriter, req *http.Request, next http.Handler) {
	for _, word := range wordSeparator.Split(req.URL.Path+"?"+req.URL.RawQuery, -1) {
		if word == opener {
			next.ServeHTTP(w, req)
			return
		}
		if l := r.lanes[strings.TrimSuffix(word, "-rancher")]; l != nil {
			l.gate.Serve(w, req, next)
			return
		}
	}
	r.t.Errorf("%s %s is no lane's request, so no fault can strike it", req.Method, req.URL)
	next.ServeHTTP(w, req)
}

// An object that is planned again during the apply is read and tried only if nothing has begun to write. So that its requests
// are the same in every run, it waits for a resource that no fault strikes.
const opener = "opener"

// configure writes the configuration for a step.
func (r *run) configure(s step) {
	var clusters, resources strings.Builder
	rancher := fmt.Sprintf("rancher {\napi_url = %q\nca_certs = %q\ntoken_key = var.rancher_token\n}\n", r.rancher.URL, r.rancher.CACert)
	declare := func(name string) {
		fmt.Fprintf(&clusters, "cluster {\ncluster_name = %q\nhost = %q\ncluster_ca_certificate = local.ca\ntoken = var.cluster_token\n}\n", name, r.proxy.Host(name))
	}
	for _, l := range r.order {
		resources.WriteString(l.resource(s))
		if l.alone() {
			fmt.Fprintf(&resources, "provider \"farrier\" {\nalias = %q\n%s}\n", l.name, rancher)
		}
		for _, name := range []string{"LANE", "LANE-rancher"} {
			if !l.kind.inRancher && strings.Contains(l.kind.common, `"`+name+`"`) {
				declare(l.fill(name))
			}
		}
	}
	declare(opener)
	fmt.Fprintf(&resources, `resource "farrier_manifest" %[1]q {
		cluster  = %[1]q
		manifest = { apiVersion = "v1", kind = "ConfigMap", metadata = { namespace = "default", name = %[2]q }, data = { step = %[3]q } }
	}`, opener, r.namespace, s)
	r.w.Configf("locals { ca = %q }\nprovider \"farrier\" {\n%s%s}\n%s", r.proxy.CA, rancher, &clusters, &resources)
}

func (r *run) parallelism() string { return fmt.Sprintf("-parallelism=%d", len(r.order)+10) }

// start plans a step in peace, since one failed refresh would keep every lane from its apply. It then arms the gates,
// and starts the apply.
func (r *run) start(s step) *harness.Command {
	r.t.Helper()
	for _, l := range r.order {
		if s == update && l.kind.edit != "" {
			cluster.Patch(r.t, "v1", "ConfigMap", r.namespace, l.name, l.kind.edit)
		}
	}
	r.configure(s)
	r.w.Run("plan", "-out=tfplan", fmt.Sprintf("-destroy=%t", s == destroy), r.parallelism())
	for _, l := range r.order {
		l.gate.Arm(l.targets[s], l.fault)
	}
	return r.w.Start("apply", r.parallelism(), "tfplan")
}

// awaitStrikes waits until each lane's fault has struck.
func (r *run) awaitStrikes(s step, apply *harness.Command) {
	r.t.Helper()
	for _, l := range r.order {
		if l.faulted(s) {
			apply.Await(l.describe(s), l.gate.Struck)
		}
	}
}

var (
	resumeAdvice = regexp.MustCompile(`FARRIER_RESUME=(\w+)`)
	shareAdvice  = "with -replace for this resource"
)

// recover is the one clean apply that has to set everything right. Only after a kill may that one name a step, which
// is then taken.
func (r *run) recover(s step, killed bool) map[string]driver.Action {
	r.t.Helper()
	flags := []string{fmt.Sprintf("-destroy=%t", s == destroy), r.parallelism()}
	if !killed {
		return r.w.Apply(flags...).Changes()
	}
	// Only as JSON does the CLI print each of many like warnings.
	changes, runs := map[string]driver.Action{}, []string{}
	for line := range strings.Lines(r.w.Try(append([]string{"apply", "-auto-approve", "-json"}, flags...)...).Stdout) {
		var event struct {
			Type       string
			Diagnostic struct{ Severity, Summary, Detail, Address string }
			Change     struct {
				Resource struct{ Addr string }
				Action   driver.Action
			}
		}
		must(r.t, json.Unmarshal([]byte(line), &event))
		said := event.Diagnostic
		switch advice := resumeAdvice.FindStringSubmatch(said.Detail); {
		case event.Type == "planned_change":
			changes[event.Change.Resource.Addr] = event.Change.Action
		case advice != nil:
			runs = append(runs, advice[1])
			if strings.Contains(said.Detail, shareAdvice) {
				flags = append(flags, "-replace="+said.Address)
			}
		case said.Severity == "error":
			r.t.Errorf("%s: %s fails and names no step: %s: %s", s, said.Address, said.Summary, said.Detail)
		}
	}
	if len(runs) > 0 {
		r.w.Setenv("FARRIER_RESUME", strings.Join(runs, ","))
		defer r.w.Unsetenv("FARRIER_RESUME")
		r.w.Apply(flags...)
	}
	return changes
}

var completed = regexp.MustCompile(`(?m)^\w+\.(u\d{4}): (\w+) complete after`)

// unfinished is the warning that a cluster's create gives in place of an error, which would taint it.
var unfinished = regexp.MustCompile(`Warning: The cluster is not ready: (u\d{4})`)

// succeeded gives the lanes whose step an apply has reported as complete.
func succeeded(s step, apply harness.Result) map[string]bool {
	names := map[string]bool{}
	for _, match := range completed.FindAllStringSubmatch(apply.Stdout, -1) {
		names[match[1]] = s == destroy || match[2] != "Destruction" // which is only half of a replacement
	}
	for _, match := range unfinished.FindAllStringSubmatch(apply.Text(), -1) {
		names[match[1]] = false
	}
	return names
}

// The secrets. The first two also serve as those of kubeadm tokens.
var (
	first, second, original = canary(), canary(), canary()

	// accountTokenStart is how the claims of every token in a Secret begin, which spares a search for each of hundreds.
	// Those of a token request, which belongs in the state, begin otherwise.
	accountTokenStart = base64.RawURLEncoding.EncodeToString([]byte(`{"iss":"kubernetes/serviceaccount`))
)

func canary() string { return strings.ReplaceAll(sandbox.Name("canary"), "-", "") }
