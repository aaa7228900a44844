// Package rancher_test has the Rancher tests that need nothing but Rancher's own API. They run against the stand-in, and
// with -real against the Rancher that the environment names. They make no machines, and remove all that they make.
package rancher_test

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/harness"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
)

var (
	isReal = flag.Bool("real", false, "run against the Rancher of RANCHER_URL, as the administrator of RANCHER_TOKEN_KEY")

	local *sandbox.Sandbox
)

func TestMain(m *testing.M) {
	flag.Parse()
	log.SetOutput(io.Discard) // The clients log every request.
	// A busy Rancher can take long to make a user, and a request that is repeated would make a second one.
	if err := os.Setenv("FARRIER_CONNECT_TIMEOUT", "2m"); err != nil {
		panic(err)
	}
	if !*isReal {
		sandbox.Main(m, sandbox.Options{Controllers: true}, &local)
	}
	if os.Getenv("RANCHER_URL") == "" || os.Getenv("RANCHER_TOKEN_KEY") == "" {
		fmt.Fprintln(os.Stderr, "Set RANCHER_URL, and RANCHER_TOKEN_KEY to an administrator's API key. For a private CA, also set RANCHER_CA_CERTS to its PEM text.")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

var administrator = sync.OnceValues(func() (rancher.Config, error) {
	if *isReal {
		return rancher.Config{APIURL: os.Getenv("RANCHER_URL"), TokenKey: os.Getenv("RANCHER_TOKEN_KEY"), CACerts: os.Getenv("RANCHER_CA_CERTS")}, nil
	}
	r, err := standin.Start(context.Background(), local.Config())
	if err != nil {
		return rancher.Config{}, err
	}
	return rancher.Config{APIURL: r.URL, TokenKey: r.Admin.Token, CACerts: r.CACert}, nil
})

// uniqueName makes it plain whose an object is, should a test be killed before it has cleaned up.
func uniqueName() string { return sandbox.Name("farrier-test") }

// account is a user of the Rancher under test.
type account struct {
	*rancher.Client
	t *testing.T
	// ctx outlasts the test, for its cleanup.
	ctx    context.Context
	id     string
	config rancher.Config
}

func connect(t *testing.T, config rancher.Config) account {
	t.Helper()
	client, err := rancher.New(config)
	must(t, err)
	return account{Client: client, t: t, ctx: context.WithoutCancel(t.Context()), config: config}
}

func newAdmin(t *testing.T) account {
	t.Helper()
	config, err := administrator()
	must(t, err)
	return connect(t, config)
}

// use has both providers run as this user.
func (a account) use(w *harness.Workspace) {
	w.Forbid(a.config.TokenKey)
	w.Setenv("FARRIER_CONNECT_TIMEOUT", "2m")
	w.Setenv("RANCHER_URL", a.config.APIURL)
	w.Setenv("RANCHER_TOKEN_KEY", a.config.TokenKey)
	w.Setenv("RANCHER_CA_CERTS", a.config.CACerts)
}

// local connects afresh to Rancher's own cluster.
func (a account) local() *kube.Client {
	a.t.Helper()
	client, err := a.Proxy("local", "local")
	must(a.t, err)
	return client
}

// post gives the id of what it has made.
func (a account) post(path string, body map[string]any) string {
	a.t.Helper()
	var made struct{ ID string }
	must(a.t, a.Do(a.ctx, rancher.Request{Method: http.MethodPost, Path: path, Body: body}, &made))
	return made.ID
}

// newStandardUser makes a user for this test. Its tokens and its bindings go with it.
func (a account) newStandardUser() account {
	a.t.Helper()
	name, password := uniqueName(), rand.Text()
	a.t.Cleanup(func() { a.removeUser(name) })
	id := a.post("/v3/users", map[string]any{"username": name, "password": password, "enabled": true})
	a.post("/v3/globalrolebindings", map[string]any{"userId": id, "globalRoleId": "user"})

	var session struct{ Token string }
	login := rancher.Request{Method: http.MethodPost, Path: "/v3-public/localProviders/local?action=login", Body: map[string]any{"username": name, "password": password}}
	must(a.t, a.Do(a.ctx, login, &session))
	config := a.config
	config.TokenKey = session.Token
	user := connect(a.t, config)
	user.id = id
	user.awaitRightToCreate("provisioning.cattle.io", "clusters")
	return user
}

// removeUser goes by the name, since the reply with the id may have been lost.
func (a account) removeUser(name string) {
	a.t.Helper()
	var users struct {
		Data []struct{ ID, Username string }
	}
	must(a.t, a.Get(a.ctx, "/v3/users?username="+name, &users))
	for _, user := range users.Data {
		if user.Username == name {
			must(a.t, a.Do(a.ctx, rancher.Request{Method: http.MethodDelete, Path: "/v3/users/" + user.ID}, nil))
		}
	}
}

// newProject makes a project in Rancher's own cluster for this test, and gives its id.
func (a account) newProject(owner account) string {
	a.t.Helper()
	id := a.post("/v3/projects", map[string]any{"clusterId": "local", "name": uniqueName()})
	a.t.Cleanup(func() {
		must(a.t, a.Do(a.ctx, rancher.Request{Method: http.MethodDelete, Path: "/v3/projects/" + id}, nil))
	})
	// Rancher makes the namespace for the project's bindings a moment after the project.
	sandbox.Eventually(a.t, "the project to take an owner", func() bool {
		binding := map[string]any{"projectId": id, "userId": owner.id, "roleTemplateId": "project-owner"}
		return a.Do(a.ctx, rancher.Request{Method: http.MethodPost, Path: "/v3/projectroletemplatebindings", Body: binding}, nil) == nil
	})
	owner.awaitRightToCreate("", "namespaces")
	return id
}

func (a account) awaitRightToCreate(group, resource string) {
	a.t.Helper()
	sandbox.Eventually(a.t, "the right to create "+resource, func() bool {
		return a.local().RequirePermissions(a.ctx, kube.Permissions{Group: group, Resource: resource, Verbs: []string{"create"}}) == nil
	})
}

// get gives an object of Rancher's own cluster, or nil.
func (a account) get(ref kube.Ref) *unstructured.Unstructured {
	a.t.Helper()
	object, err := a.local().Get(a.ctx, ref)
	must(a.t, failure.Unless(err, failure.Gone))
	return object
}

// remove deletes an object if it exists, and waits until it is gone.
func (a account) remove(ref kube.Ref) {
	a.t.Helper()
	_, err := a.local().Delete(a.ctx, ref, metav1.DeleteOptions{})
	must(a.t, failure.Unless(err, failure.Gone))
	a.awaitGone(ref)
}

func (a account) awaitGone(ref kube.Ref) {
	a.t.Helper()
	sandbox.Eventually(a.t, ref.String()+" to go", func() bool { return a.get(ref) == nil })
}

// reserve names an object, and removes it when the test ends, however that does.
func (a account) reserve(apiVersion, kind, namespace string) kube.Ref {
	ref := kube.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: uniqueName()}
	a.t.Cleanup(func() { a.remove(ref) })
	return ref
}

func (a account) reserveCluster() kube.Ref {
	return a.reserve("provisioning.cattle.io/v1", "Cluster", "fleet-default")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
