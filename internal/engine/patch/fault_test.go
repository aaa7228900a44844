package patch_test

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/engine/patch"
	"terraform-provider-farrier/internal/run"
)

// faulty runs step with the reply to its nth write lost, after the server has acted. If fatal, the process dies
// there. It reports whether step made that many writes.
func faulty(t *testing.T, n int, fatal bool, step func(context.Context, *kube.Client)) bool {
	ctx, die := context.WithCancel(t.Context())
	defer die()
	config, writes := cluster.Config(), 0
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			reply, err := next.RoundTrip(request)
			if err != nil || request.Method == http.MethodGet || !request.URL.Query().Has("fieldManager") && request.Method != http.MethodDelete || request.URL.Query().Has("dryRun") {
				return reply, err
			}
			if writes++; writes != n {
				return reply, nil
			}
			if reply.Body.Close(); fatal {
				die()
			}
			return nil, errors.New("connection reset by peer")
		})
	})
	step(ctx, must(kube.New("lab", config)))
	return writes >= n
}

func TestEveryWriteCanLoseItsReplyOrBeTheLast(t *testing.T) {
	for _, faultIn := range []string{"create", "update", "update, then destroy", "destroy"} {
		for _, fatal := range []bool{false, true} {
			for n, reached := 1, true; reached; n++ {
				g := newTarget(t, configMap)
				first, second := g.spec(`{data: {mode: fast, added: a}}`), g.spec(`{data: {added: b}}`)
				first.WriteOnly, second.WriteOnly = parse(`{data: {theirs: one, gone: soon}}`), parse(`{data: {theirs: two}}`)
				before := g.snapshot()

				// Each step is a run of its own, and one that dies saves nothing.
				var state patch.State
				perform := func(name string, step func(ctx context.Context, client *kube.Client) (patch.State, error)) {
					if name == faultIn {
						var next patch.State
						var err error
						reached = faulty(t, n, fatal, func(ctx context.Context, client *kube.Client) { next, err = step(ctx, client) })
						if !fatal || !reached {
							state = must(next, err)
							return
						} else if name == "update, then destroy" {
							return
						}
						t.Setenv(run.ResumeVariable, next.OwnerID)
					}
					state = must(step(t.Context(), connect()))
				}
				applying := func(spec patch.Spec) func(context.Context, *kube.Client) (patch.State, error) {
					return func(ctx context.Context, client *kube.Client) (patch.State, error) {
						result, err := new(patch.Engine).Apply(ctx, client, state, spec)
						return result.State, err
					}
				}

				perform("create", applying(first))
				g.expect(`{mode: fast, added: a, theirs: one, gone: soon}`, "data")
				if faultIn == "update, then destroy" {
					perform(faultIn, applying(second))
				} else {
					perform("update", applying(second))
					g.expect(`{mode: slow, added: b, theirs: two}`, "data")
					expectDrift(t, state, second)
				}
				perform("destroy", func(ctx context.Context, client *kube.Client) (patch.State, error) {
					_, err := new(patch.Engine).Revert(ctx, client, state)
					return state, err
				})
				if g.expectAsBefore(before); t.Failed() {
					t.Fatalf("with a fault at write %d of %s, fatal %v", n, faultIn, fatal)
				}
			}
		}
	}
}
