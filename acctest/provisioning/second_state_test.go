package provisioning_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/harness"
)

func TestACreateThatFindsItsNameTakenLeavesThatClusterItsHarvesterToken(t *testing.T) {
	t.Parallel()
	harness.Run(t, func(t *testing.T, w *harness.Workspace) {
		g := newHarvesterGuest(t, w)
		w.Config(g.withBlock("adopt = true", ""))
		w.Apply()
		token := g.token()

		w.Run("state", "rm", clusterAddress)
		w.ApplyError("add a moved block")
		if !g.isKept(token) || g.token() != token {
			t.Error("the running cluster has lost its token")
		}
	})
}

// killOnceCreated leaves a cluster that no state has, and sets FARRIER_RESUME for it.
func (c runningCluster) killOnceCreated() {
	c.t.Helper()
	c.Intercept(func(reply http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.Method == http.MethodGet && liveCluster(c.t, c.name) != nil {
			<-req.Context().Done()
			return
		}
		next.ServeHTTP(reply, req)
	})
	apply := c.w.Start("apply", "-auto-approve")
	apply.Await("the cluster", func() bool { return liveCluster(c.t, c.name) != nil })
	apply.KillChildren()
	apply.Wait()
	c.Intercept(nil)
	c.followResumeAdvice()
}

func (c runningCluster) followResumeAdvice() {
	c.t.Helper()
	_, advice, _ := strings.Cut(c.w.ApplyError("FARRIER_RESUME=").Text(), "FARRIER_RESUME=")
	c.w.Setenv("FARRIER_RESUME", strings.Fields(advice)[0])
}

// refuseWrites answers each write of the cluster as Rancher's webhook does one that it denies.
func (c runningCluster) refuseWrites() {
	c.Intercept(func(reply http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.Method == http.MethodGet || !strings.HasSuffix(req.URL.Path, "/clusters/"+c.name) {
			next.ServeHTTP(reply, req)
			return
		}
		reply.Header().Set("Content-Type", "application/json")
		reply.WriteHeader(http.StatusBadRequest)
		_, _ = io.WriteString(reply, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 400, "message": "the webhook denied the request"}`)
	})
}

func TestAResumedCreateThatFailsLeavesTheRunningClusterItsCloudProviderConfig(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]func(harvesterGuest) string{
		"the block": func(g harvesterGuest) string { return g.withBlock("", "") },
		"config_wo": func(g harvesterGuest) string {
			g.w.Canary("inline")
			return g.text(`machine_selector_config { config_wo = { cloud-provider-config = var.inline } }`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			harness.Run(t, func(t *testing.T, w *harness.Workspace) {
				g := newHarvesterGuest(t, w)
				w.Config(config(g))
				g.killOnceCreated()
				onNodes := func() string {
					plan, err := g.NodePlan(t.Context(), g.name)
					must(t, err)
					return plan.CloudProviderConfig
				}
				before, tokens := onNodes(), len(server.List(t, "v1", "Secret", g.namespace))

				g.refuseWrites()
				w.ApplyError("the webhook denied the request").ExpectWarning("A Secret stays with its cluster")
				if onNodes() != before || len(server.List(t, "v1", "Secret", g.namespace)) != tokens {
					t.Fatal("the running cluster has lost its config or its token")
				}

				g.Intercept(nil)
				g.followResumeAdvice()
				w.Apply()
				if onNodes() != before {
					t.Error("the nodes have got another config")
				}
				w.Destroy()
				g.expectGone()
			})
		})
	}
}
