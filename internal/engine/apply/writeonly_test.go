package apply_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/engine/apply"
	"terraform-provider-farrier/internal/engine/redact/redactor"
)

// expectHidden looks in the state, in what a refresh shows, and in what a data source would store.
func (r *resource) expectHidden(secrets ...string) {
	r.Helper()
	ctx, client := r.run()
	seen, err := apply.Read(ctx, client, *r.state())
	r.must(err)
	visible, err := (&redactor.Redactor{Client: client}).One(ctx, seen.Live)
	r.must(err)
	all := fmt.Sprint(string(r.stored), string(seen.State.Encode()), seen.Current, seen.Drift, visible, seen.Live.GetAnnotations()["farrier.io/record"])
	for _, secret := range secrets {
		if strings.Contains(all, secret) {
			r.Fatalf("%q shows in %s", secret, all)
		}
	}
}

func (r *resource) withSecret(spec apply.Spec, version, text string, args ...any) apply.Spec {
	spec.WriteOnly, spec.WriteOnlyVersion = r.yaml(text, args...), version
	return spec
}

func TestWithoutAVersionAWriteOnlyValueIsWrittenWhenItDiffers(t *testing.T) {
	r := newResource(t)
	spec := func(plain, hidden string) apply.Spec {
		return r.withSecret(r.spec(deployment, "", "env: [{name: PLAIN, value: "+plain+"}]"), "",
			"spec: {template: {spec: {containers: [{name: app, env: [{name: KEY, value: %s}]}]}}}", hidden)
	}
	first := r.apply(spec("a", "hunter1")).State.Revision
	r.expect("the revision after another change", r.apply(spec("b", "hunter1")).State.Revision, first)
	r.expectLive(container+".env", []any{r.yaml("{name: PLAIN, value: b}"), r.yaml("{name: KEY, value: hunter1}")})

	r.expectPlan(spec("b", "hunter2"), update)
	second := r.apply(spec("b", "hunter2")).State.Revision
	r.edit("spec: {template: {spec: {containers: [{name: app, env: [{name: PLAIN, value: c}, {name: KEY, value: hunter3}]}]}}}")
	r.expectDrift(container+".env[0].value", "spec.template.spec.containers[name=app].env[name=KEY].value")
	r.expectHidden("hunter")
	if third := r.apply(spec("b", "hunter2")).State.Revision; first == second || second == third {
		t.Errorf("the revisions are %q, %q and %q", first, second, third)
	}

	r.apply(r.spec(deployment, "", ""))
	r.expectLive(container+".env", nil)
	r.expect("the companions", len(cluster.List(t, "v1", "Secret", r.ns)), 0)
}

func TestWithAVersionAFreshValueIsWrittenOnlyForANewVersionOrDrift(t *testing.T) {
	r := newResource(t)
	spec := func(plain, version, hidden string) apply.Spec {
		return r.withSecret(r.spec(configMap, "plain: "+plain), version, "data: {key: %s}", hidden)
	}
	r.apply(spec("a", "1", "hunter1"))
	r.expectPlan(spec("a", "1", "hunter2"), apply.PlanResult{})
	r.apply(spec("b", "1", "hunter3"))
	r.expectLive("data", map[string]any{"plain": "b", "key": "hunter1"})
	r.apply(spec("b", "2", "hunter4"))
	r.expectLive("data.key", "hunter4")

	r.edit("data: {key: null}")
	r.expectDrift("data.key")
	r.apply(spec("b", "2", "hunter5"))
	r.expectLive("data.key", "hunter5")

	cluster.Delete(t, "v1", "Secret", r.ns, cluster.List(t, "v1", "Secret", r.ns)[0].GetName())
	r.expectDrift("data.key")
	r.expectHidden("hunter")
	r.apply(spec("b", "2", "hunter6"))
	r.destroy()
	r.expect("the companions", len(cluster.List(t, "v1", "Secret", r.ns)), 0)
}

func TestAValueThatBecomesWriteOnlyLeavesTheStateEvenIfThatStateIsNotSaved(t *testing.T) {
	r := newResource(t)
	r.apply(r.spec(configMap, "key: public"))
	before := r.stored
	r.apply(r.withSecret(r.spec(configMap, ""), "", "data: {key: hunter2}"))
	r.expectHidden("public", "hunter2")
	r.stored = before
	r.expectHidden("hunter2")
}

func TestAWriteOnlyValueInAListThatIsReplacedWholeStaysHidden(t *testing.T) {
	const widget = `{apiVersion: NS.example.com/v1, kind: Widget, metadata: {name: NS-%v}, users: [{name: a, role: %s}]}`
	r := newResource(t)
	cluster.Apply(t, r.expand(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.NS.example.com},
		spec: {group: NS.example.com, scope: Cluster, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true,
		storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`))
	cluster.Apply(t, r.expand(widget, true, "theirs"))

	for _, adopt := range []bool{false, true} {
		r := r.other()
		for _, role := range []string{"reader", "writer"} {
			spec := r.withSecret(r.spec(widget, adopt, role), "", "users: [{name: a, password: hunter2}]")
			spec.Adopt, spec.CompanionNamespace = adopt, r.ns
			r.apply(spec)
			r.expectLive("users[0]", r.yaml("{name: a, role: %s, password: hunter2}", role))
			r.expectHidden("hunter2")
		}
		if r.destroy(); adopt {
			r.expectLive("users[0]", r.yaml("{name: a, role: theirs}"))
		}
	}
}

func TestMissingRightsForTheRecordAreFoundBeforeTheObjectIsMade(t *testing.T) {
	r := newResource(t)
	r.config = cluster.ConfigFor(cluster.User(t, sandbox.Rule{Namespace: r.ns, Resources: []string{"configmaps"}, Verbs: []string{"*"}}).Token)
	_, err := r.try(r.withSecret(r.spec(configMap, ""), "", "data: {key: hunter2}"))
	r.expectError(err, "kind: Role", "secrets")
	r.expect("the ConfigMaps", len(cluster.List(t, "v1", "ConfigMap", r.ns)), 0)
}

// cutShort runs step as a provider that dies at each of its requests in turn, once the server has acted on it, until
// it gets through. Before each, it starts afresh with a new namespace; after each, mend must put things right.
func cutShort(t *testing.T, prepare func(*resource), step func(*resource) error, mend func(*resource)) {
	for limit, finished := int64(1), false; !finished; limit++ {
		r := &resource{T: t, ns: cluster.Namespace(t), config: cluster.Config()}
		prepare(r)
		var sent atomic.Int64
		r.config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
				if count := sent.Add(1); count <= limit {
					reply, err := next.RoundTrip(request)
					if count < limit || err != nil {
						return reply, err
					}
					reply.Body.Close()
				}
				return nil, failure.New(failure.Unreachable, "killed")
			})
		})
		finished = step(r) == nil
		r.config = cluster.Config()
		mend(r)
	}
}

func TestAWriteThatIsCutShortAnywhereIsFinishedByTheNext(t *testing.T) {
	for _, adopt := range []bool{false, true} {
		for _, step := range []string{"create", "update", "delete"} {
			t.Run(fmt.Sprintf("%s, adopt=%v", step, adopt), func(t *testing.T) {
				t.Parallel()
				spec := func(r *resource, value string) apply.Spec {
					spec := r.withSecret(r.spec(configMap, "plain: "+value), value, "data: {key: %s}", value)
					spec.Adopt = adopt
					return spec
				}
				cutShort(t, func(r *resource) {
					if adopt {
						cluster.Apply(t, r.expand(configMap, "plain: theirs, key: theirs"))
					}
					if step != "create" {
						r.apply(spec(r, "first"))
					}
				}, func(r *resource) error {
					if ctx, client := r.run(); step == "delete" {
						return deleteObject(ctx, client, *r.state())
					}
					result, err := r.try(spec(r, "second"))
					if err != nil && result.Written && step == "create" {
						// The resource is tainted, so the next run destroys it, knowing only its attributes.
						attributes := spec(r, "second")
						attributes.Owner = result.State.Owner
						r.stored = apply.Recover(attributes, result.State.UID).Encode()
					}
					return err
				}, func(r *resource) {
					if step == "create" && r.stored != nil {
						r.destroy()
						r.stored = nil
					}
					if step != "delete" {
						r.apply(spec(r, "second"))
						r.expectLive("data", map[string]any{"plain": "second", "key": "second"})
					}
					if r.destroy(); adopt {
						r.expectLive("data", map[string]any{"plain": "theirs", "key": "theirs"})
						r.expectLive("metadata.annotations", nil)
					} else if r.live() != nil {
						t.Fatal("the object is still there")
					}
					r.expect("the companions", len(cluster.List(t, "v1", "Secret", r.ns)), 0)
				})
			})
		}
	}
}
