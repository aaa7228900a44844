package credentials_test

import (
	"net/http"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
)

func TestBehindRancherAnOutageCountsOnlyForWhatHasIt(t *testing.T) {
	t.Parallel()
	r, ctx := fork(t), retry.WithBudget(t.Context(), 0)
	c := addCluster(t, r, standin.ClusterSpec{Name: sandbox.Name("partial"), Server: local.Config()})
	client := connect(t, r, rancher.Config{TokenKey: r.Admin.Token})
	proxy, err := client.Proxy(c.Name, c.ID)
	must(t, err)
	r.Intercept(func(reply http.ResponseWriter, request *http.Request, next http.Handler) {
		if strings.Contains(request.URL.Path, "/apis/metrics.k8s.io/") {
			http.Error(reply, "service unavailable", http.StatusServiceUnavailable)
			return
		}
		next.ServeHTTP(reply, request)
	})
	metrics := kube.Ref{APIVersion: "metrics.k8s.io/v1beta1", Kind: "NodeMetrics", Name: "a"}

	if _, err := proxy.Get(ctx, metrics); err == nil || failure.Down(err) {
		t.Errorf("one API took the cluster down: %v", err)
	}
	must(t, c.Disconnect(ctx))
	if _, err := proxy.Get(ctx, metrics); !failure.Dead(err) {
		t.Errorf("a disconnected cluster is not dead: %v", err)
	}
	client.AcceptsServiceAccountToken(ctx, c.ID, r.Admin.Token)
	if _, err := client.ClusterByID(ctx, c.ID); err != nil {
		t.Errorf("one cluster took Rancher down: %v", err)
	}
}
