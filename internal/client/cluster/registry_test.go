package cluster_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNamesResolveThroughRancher(t *testing.T) {
	local := sandbox.New(t, sandbox.Options{})
	root, err := standin.Start(t.Context(), local.Config())
	must(t, err)
	defer root.Close()
	add := func(t *testing.T, namespace, name string) *standin.Cluster {
		added, err := root.AddCluster(t.Context(), standin.ClusterSpec{Namespace: namespace, Name: name, Server: local.Config()})
		must(t, err)
		return added
	}
	// Each call is another run of the provider.
	run := func(r *standin.Rancher, declared ...string) *cluster.Registry {
		config := cluster.Config{
			Declared: map[string]cluster.Declared{},
			Rancher:  &cluster.Rancher{Config: rancher.Config{APIURL: r.URL + "/v3/", TokenKey: r.Admin.Token + "\n", CACerts: r.CACert}},
		}
		for _, name := range declared {
			config.Declared[name] = cluster.Declared{Connection: cluster.Connection{Kubeconfig: local.Kubeconfig(local.Token)}}
		}
		return cluster.NewRegistry(config)
	}
	prod := add(t, "", "prod")
	bound := cluster.ID("rancher:" + prod.ID)

	t.Run("by name, by namespace and name, and by id", func(t *testing.T) {
		for _, name := range []string{"prod", "fleet-default/prod", prod.ID} {
			on, err := run(root).Resolve(t.Context(), name, "")
			must(t, err)
			if _, err := on.Get(t.Context(), kube.Core("Namespace", "", "kube-system")); err != nil || on.ID != bound {
				t.Errorf("%s is %s: %v", name, on.ID, err)
			}
		}
	})

	t.Run("a binding never falls from one kind to the other", func(t *testing.T) {
		if on, err := run(root, "prod").Resolve(t.Context(), "prod", bound); err != nil || on.ID != bound {
			t.Errorf("a new block took over a Rancher cluster's resources: %v, %v", on, err)
		}
		_, err := run(root).Resolve(t.Context(), "prod", "declared:prod")
		if _, ok := errors.AsType[*cluster.UndeclaredError](err); !ok {
			t.Errorf("Rancher took over a removed block's resources: %v", err)
		}
	})

	t.Run("an ambiguous name lists the ids, across pages", func(t *testing.T) {
		first, second := add(t, "", "twin"), add(t, local.Namespace(t), "twin")
		r := root.Fork()
		defer r.Close()
		r.SetPageSize(1)
		_, err := run(r).Resolve(t.Context(), "twin", "")
		if !failure.Is(err, failure.Refused) || !strings.Contains(err.Error(), first.ID) || !strings.Contains(err.Error(), second.ID) {
			t.Error(err)
		}
	})

	t.Run("a rebuilt cluster is gone, and its name leads to the new one", func(t *testing.T) {
		old := add(t, "", "phoenix")
		must(t, old.Delete(t.Context()))
		if _, err := run(root).ByID(t.Context(), "phoenix", cluster.ID("rancher:"+old.ID)); !failure.Is(err, failure.Gone) {
			t.Errorf("the old one: %v", err)
		}
		rebuilt := add(t, "", "phoenix")
		on, err := run(root, "phoenix").Resolve(t.Context(), "phoenix", cluster.ID("rancher:"+old.ID))
		if err != nil || on.ID != cluster.ID("rancher:"+rebuilt.ID) {
			t.Errorf("the new one: %v, %v", on, err)
		}
	})

	t.Run("a 404 from before Rancher says nothing", func(t *testing.T) {
		r := root.Fork()
		defer r.Close()
		r.Intercept(func(w http.ResponseWriter, request *http.Request, _ http.Handler) { http.NotFound(w, request) })
		for name, id := range map[string]cluster.ID{"prod": "", "fleet-default/prod": "", prod.ID: bound} {
			if _, err := run(r).ByID(retry.WithBudget(t.Context(), 0), name, id); !failure.Is(err, failure.Unreachable) {
				t.Errorf("%s: %v", name, err)
			}
		}
	})

	t.Run("a login is logged out, and an API key is left alone", func(t *testing.T) {
		for _, version := range []string{"v2.12.3", "v2.15.0"} {
			r := root.Fork()
			defer r.Close()
			r.SetVersion(version)
			login := cluster.NewRegistry(cluster.Config{Rancher: &cluster.Rancher{
				Config: rancher.Config{APIURL: r.URL, Username: r.Admin.Username, Password: r.Admin.Password, CACerts: r.CACert},
			}})
			for _, registry := range []*cluster.Registry{login, run(r), run(r)} {
				_, err := registry.Resolve(t.Context(), "prod", "")
				must(t, errors.Join(err, registry.Logout(t.Context())))
			}
			if len(r.Issued()) != 1 || len(r.Tokens()) != 0 {
				t.Errorf("%s: issued %v, left %v", version, r.Issued(), r.Tokens())
			}
		}
	})
}

func TestAnUnknownBlockHidesOnlyWhatItCouldDeclare(t *testing.T) {
	registry := cluster.NewRegistry(cluster.Config{MoreUnknown: true, Declared: map[string]cluster.Declared{
		"known": {Connection: cluster.Connection{Host: new("https://known.invalid")}}, "pending": {Unknown: true},
	}})
	_, err := registry.Resolve(t.Context(), "known", "")
	must(t, err)
	for _, name := range []string{"pending", "other"} {
		if _, err := registry.Resolve(t.Context(), name, ""); !failure.Is(err, failure.Unknown) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
