// Package model_test plays random histories through the engines on a real API server, and checks Farrier's promises
// after each step. Where the fault sweep fails one resource's requests, this brings in the second actor: another
// state, a deposed instance, the object's owner, a hand edit, a restore, a kill.
//
// "go test" plays a few histories, and "make model" many more.
package model_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/base/document"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/engine/redact/redactor"
	"terraform-provider-farrier/internal/run"
)

var (
	histories = flag.Int("histories", 6, "how many histories to play, with the seeds from 1 on")
	steps     = flag.Int("steps", 25, "how many steps a history has")
)

var cluster *sandbox.Sandbox

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard) // A failure is told by its history, not by its requests.
	sandbox.Main(m, sandbox.Options{}, &cluster)
}

// A model is one part of the world, with what should be true of it.
type model interface {
	// actions lists what may happen next. One that cannot happen now does nothing.
	actions() []func()
	check()
	// finish destroys every resource, and checks that nothing is left.
	finish()
}

// A history is one sequence of steps, which its seed decides.
type history struct {
	*testing.T
	*rand.Rand
	namespace string
}

func play(t *testing.T, start func(h *history) model) {
	for seed := 1; seed <= *histories; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := &history{t, rand.New(rand.NewPCG(uint64(seed), 0)), cluster.Namespace(t)}
			m := start(h)
			for range *steps {
				pick(h, m.actions()...)()
				m.check()
			}
			m.finish()
		})
	}
}

func pick[T any](h *history, choices ...T) T { return choices[h.IntN(len(choices))] }

func (h *history) oneIn(n int) bool { return h.IntN(n) == 0 }

func (h *history) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *history) parse(text string, args ...any) map[string]any {
	h.Helper()
	value, err := document.Decode(fmt.Sprintf(text, args...))
	h.must(err)
	return value.(map[string]any)
}

// client is that of a new run, which has seen nothing.
func (h *history) client() *kube.Client {
	client, err := kube.New("lab", cluster.Config())
	h.must(err)
	return client
}

// maybeKilled now and then starts a step in a run that is killed once the server has made one of its first writes. It
// reports whether it did. The caller then runs the step as if nothing had been saved.
func (h *history) maybeKilled(step func(context.Context, *kube.Client)) bool {
	if !h.oneIn(4) {
		return false
	}
	h.killAt(1+h.IntN(3), step)
	return true
}

// killAt starts a step in a run that is killed once the server has made so many of its writes.
func (h *history) killAt(writes int, step func(context.Context, *kube.Client)) {
	ctx, kill := context.WithCancel(h.Context())
	defer kill()
	h.Logf("  (in a run that is killed at write %d)", writes)
	// One write at a time, so that none is on its way at the kill.
	var writing sync.Mutex
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || strings.HasSuffix(request.URL.Path, "reviews") {
				return next.RoundTrip(request)
			}
			writing.Lock()
			defer writing.Unlock()
			if writes == 0 {
				// A killed run cannot tidy up. Unlike an error, a refusal is not tried again.
				return &http.Response{StatusCode: http.StatusBadRequest, Body: http.NoBody, Request: request}, nil
			}
			reply, err := next.RoundTrip(request)
			if err != nil {
				return nil, err
			}
			if writes--; writes > 0 {
				return reply, nil
			}
			reply.Body.Close()
			kill()
			return nil, errors.New("killed")
		})
	})
	client, err := kube.New("lab", config)
	h.must(err)
	step(ctx, client)
}

var environment sync.Mutex

// resume takes the step that Farrier names after a killed create. A whole id means nothing to the other histories.
func (h *history) resume(ownerID string) {
	environment.Lock()
	defer environment.Unlock()
	h.must(os.Setenv(run.ResumeVariable, os.Getenv(run.ResumeVariable)+","+ownerID)) // t.Setenv refuses parallel tests.
}

// canary starts every write-only value.
const canary = "canary"

// expectNoLeak looks in what a data source would store of live, in its annotations, and in what resources have stored.
func (h *history) expectNoLeak(live *unstructured.Unstructured, stored ...any) {
	h.Helper()
	visible, err := (&redactor.Redactor{Client: h.client()}).One(h.Context(), live)
	h.must(err)
	if text := fmt.Sprint(visible, live.GetAnnotations(), stored); strings.Contains(text, canary) {
		h.Fatalf("a write-only value has leaked: %s", text)
	}
}

// expectNoWrite runs a refresh and a plan.
func (h *history) expectNoWrite(get func() *unstructured.Unstructured, plan func()) {
	h.Helper()
	before := get().GetResourceVersion()
	plan()
	if get().GetResourceVersion() != before {
		h.Fatal("a plan has written to the object")
	}
}
