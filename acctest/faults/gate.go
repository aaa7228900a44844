package faults

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// A Gate stands in the way of one resource's requests. It lets all of them through until it is armed.
type Gate struct {
	anonymise func(path string) string

	mu       sync.Mutex
	tally    tally
	target   Request
	fault    Fault
	down     string // the server that was struck
	failures int

	// passing is read-locked by each request that a server is working on.
	passing sync.RWMutex
}

// NewGate makes a gate. anonymise takes out of a path what differs between two runs of the same work.
func NewGate(anonymise func(path string) string) *Gate {
	return &Gate{anonymise: anonymise, tally: newTally()}
}

// Arm begins a run in which target meets the fault. With the zero Request, none does.
// It first waits for the writes that the last run has left on their way.
func (g *Gate) Arm(target Request, fault Fault) {
	g.passing.Lock()
	defer g.passing.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tally, g.target, g.fault, g.down, g.failures = newTally(), target, fault, "", 0
}

// Disarm begins a run without a fault.
func (g *Gate) Disarm() { g.Arm(Request{}, Fault{}) }

// Requests lists those of this run that can be a target.
func (g *Gate) Requests() []Request {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.tally.requests)
}

// Struck reports whether the target has come, and whatever the server was to do for it is done.
func (g *Gate) Struck() bool {
	g.mu.Lock()
	struck := g.failures > 0
	g.mu.Unlock()
	if struck {
		g.passing.Lock()
		defer g.passing.Unlock()
	}
	return struck
}

// Serve passes a request on to next, or fails it. It is a standin.Interceptor.
func (g *Gate) Serve(w http.ResponseWriter, req *http.Request, next http.Handler) {
	body, err := buffer(req)
	if err != nil {
		return // the client has gone
	}
	if req.URL.Query().Has("watch") {
		if fault, n := g.judge(req, body); n > 0 {
			fault.answer(w, req, n)
		} else {
			next.ServeHTTP(w, req)
		}
		return
	}
	if fault, n := g.pass(w, req, body, next); n > 0 {
		fault.answer(w, req, n)
	}
}

// pass has the server carry out a request that is to reach it, even if the client goes away meanwhile.
func (g *Gate) pass(w http.ResponseWriter, req *http.Request, body []byte, next http.Handler) (fault Fault, n int) {
	g.passing.RLock()
	defer g.passing.RUnlock()
	if fault, n = g.judge(req, body); n > 1 || n == 1 && !fault.Acted {
		return fault, n
	}
	if n == 1 {
		w = httptest.NewRecorder()
	}
	// A reverse proxy given a context that cannot end follows the connection instead.
	ctx, cancel := context.WithCancel(context.WithoutCancel(req.Context()))
	defer cancel()
	next.ServeHTTP(w, req.WithContext(ctx))
	return fault, n
}

// judge tells which of the fault's failures a request is to be, or zero.
func (g *Gate) judge(req *http.Request, body []byte) (Fault, int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	request := g.tally.count(req, body, g.anonymise)
	switch {
	case g.failures == 0 && request == g.target && request != Request{}:
		g.down = serverOf(req)
	case g.failures > 0 && (g.fault.Symptom == Silence || g.fault.Lasts && serverOf(req) == g.down):
	default:
		return Fault{}, 0
	}
	g.failures++
	return g.fault, g.failures
}
