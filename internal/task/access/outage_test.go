package access_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/task/access"
)

// unavailable asks for a pause that is longer than any retry budget, so that the client gives up at once.
func unavailable(w http.ResponseWriter) {
	w.Header().Set("Retry-After", "86400")
	http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
}

func TestARunThatFailedOnAnOutageStillRevokesOnceThatIsOver(t *testing.T) {
	r := newRancher(t)
	r.SetVersion("v2.11.0")
	for _, tokens := range []int{1, 0} {
		current := newRun(r, rancher.Config{Username: r.Admin.Username, Password: r.Admin.Password})
		_, _, err := current.Clusters.InRancher(patient(t), "local")
		must(t, err)
		for range tokens {
			_, err := access.ToRancher(patient(t), current, access.Request{TTL: time.Hour})
			must(t, err)
		}
		r.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { unavailable(w) })
		_, _, err = current.Clusters.InRancher(patient(t), "local")
		expectError(t, err, "503")

		r.Intercept(nil)
		if must(t, current.Close(patient(t))); len(r.Tokens()) > 0 {
			t.Errorf("Rancher still has %+v", r.Tokens())
		}
	}
}

func TestAWaitForAClusterOutlastsARestartOfRancher(t *testing.T) {
	r := newRancher(t)
	c := addCluster(t, r, true)
	var probes atomic.Int32
	r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.HasSuffix(req.URL.Path, "/readyz") {
			probes.Add(1)
		}
		if n := probes.Load(); n == 1 || n == 2 {
			unavailable(w)
			return
		}
		next.ServeHTTP(w, req)
	})
	ctx, cancel := context.WithTimeout(retry.WithBudget(t.Context(), time.Minute), sandbox.Patience)
	defer cancel()
	credentials, err := access.ToCluster(ctx, newRun(r, rancher.Config{}), access.Request{Cluster: c.ID, TTL: time.Hour, Wait: true})
	must(t, err)
	must(t, use(t, credentials))
}
