package harvester_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestARunKilledAfterAnyWriteIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	l := newLab(t, "v1.7.0")
	// killedAt runs a step whose nth write takes effect without its reply arriving, and reports whether it got that far.
	killedAt := func(n int32, step func(context.Context) error) bool {
		ctx, kill := context.WithCancel(t.Context())
		defer kill()
		var writes atomic.Int32
		l.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			if req.Method == http.MethodGet || strings.HasSuffix(req.URL.Path, "reviews") || writes.Add(1) != n {
				next.ServeHTTP(w, req)
				return
			}
			next.ServeHTTP(httptest.NewRecorder(), req)
			kill()
			<-req.Context().Done()
		})
		defer l.Intercept(nil)
		if err := step(ctx); ctx.Err() == nil {
			must(t, err)
		}
		return ctx.Err() != nil
	}

	for n, killed := int32(1), true; killed; n++ {
		g := l.guest("prod", l.asAdmin)
		killed = killedAt(n, g.try)
		tokens := []string{g.apply()}
		for _, trigger := range []string{"1", "2", "3"} {
			g.rotate(trigger)
			killed = killedAt(n, g.try) || killed
			tokens = append(tokens, g.apply())
			expectAlive(t, "the previous token", tokens[len(tokens)-2])
		}
		expectDead(t, "the first token", tokens[0])
		expectDead(t, "the second token", tokens[1])
		if secrets := len(l.tokens()); secrets != 3 {
			t.Errorf("killed at write %d: %d token Secrets, want the standard one, the previous and the current", n, secrets)
		}

		killed = killedAt(n, func(ctx context.Context) error {
			_, err := g.connect().Release(ctx, g.spec, g.state)
			return err
		}) || killed
		g.destroy()
		l.expectPresent("prod", none)
	}
}
