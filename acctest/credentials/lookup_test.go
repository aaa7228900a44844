package credentials_test

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/rancher"
)

// connect reaches r as its administrator, unless config says who else.
func connect(t *testing.T, r *standin.Rancher, config rancher.Config) *rancher.Client {
	t.Helper()
	if config.APIURL, config.CACerts = r.URL, r.CACert; config.Username == "" {
		config.TokenKey = cmp.Or(config.TokenKey, r.Admin.Token)
	}
	client, err := rancher.New(config)
	must(t, err)
	return client
}

func TestA404AboutTheRouteDoesNotSayThatAClusterIsGone(t *testing.T) {
	t.Parallel()
	r := fork(t)
	r.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, `{"type": "error", "status": 404, "code": "NotFound", "message": "failed to find schema"}`)
	})
	for _, config := range []rancher.Config{{}, {Username: r.Admin.Username, Password: r.Admin.Password}} {
		for _, name := range []string{"c-m-abcdefgh", "prod"} {
			if _, err := connect(t, r, config).FindCluster(t.Context(), name); !failure.Is(err, failure.Unreachable) || !strings.Contains(err.Error(), "check api_url") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
	r.Intercept(nil)
	if _, err := connect(t, r, rancher.Config{}).ClusterByID(t.Context(), "c-m-abcdefgh"); !failure.Is(err, failure.Gone) {
		t.Errorf("Rancher's word on the cluster itself gave %v", err)
	}
}

func TestAListThatStartsOverGivesEachClusterOnce(t *testing.T) {
	t.Parallel()
	r, group := fork(t), labels.Set{"group": sandbox.Name("paged")}
	for range 2 {
		addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("paged"), Labels: group})
	}
	r.SetPageSize(1)
	var deleted sync.Once
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		// The last page, which is that of local, is asked for by a marker that has gone.
		if req.URL.Query().Get("marker") == "local" {
			deleted.Do(func() { req.URL.RawQuery = "marker=gone" })
		}
		next.ServeHTTP(w, req)
	})
	if found, err := connect(t, r, rancher.Config{}).Clusters(t.Context(), group.AsSelector()); err != nil || len(found) != 2 {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestAStandardUserIsToldWhatRanchers403MayMean(t *testing.T) {
	t.Parallel()
	r := fork(t)
	client := connect(t, r, rancher.Config{TokenKey: "\uFEFF" + r.NewStandardUser().Token + "\r\n"})
	if _, err := client.FindCluster(t.Context(), "fleet-default/mistyped"); !failure.Is(err, failure.Gone) || !strings.Contains(err.Error(), "has no such cluster") {
		t.Errorf("got %v", err)
	}
	own, err := client.FindCluster(t.Context(), "local")
	if must(t, err); own.CheckConnected() != nil {
		t.Errorf("Rancher's own cluster, which this user may not see: %v", own.CheckConnected())
	}
}
