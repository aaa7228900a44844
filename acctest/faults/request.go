package faults

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// A Request names one request of a run in a way that holds for every run of the same work. Its place in the sequence
// would not, since some requests are concurrent and some are polls.
type Request struct {
	// Line is the method and the path, without the names that differ from run to run.
	Line string
	// N counts the requests with this line, from one.
	N int
	// Writes says that it matters whether the server has acted on it.
	Writes bool
}

func (r Request) String() string { return fmt.Sprintf("%s #%d", r.Line, r.N) }

// ToRancher reports whether the request is for Rancher's own API.
func (r Request) ToRancher() bool { return strings.Contains(r.Line, " "+rancherAPI+"/") }

const rancherAPI = "/v3"

var serverPrefix = regexp.MustCompile(`^(` + rancherAPI + `|/k8s/clusters/[^/]+|` + declaredPrefix + `[^/]+)`)

// serverOf tells apart the servers behind one address.
func serverOf(req *http.Request) string { return serverPrefix.FindString(req.URL.Path) }

func writes(req *http.Request) bool {
	return req.Method != http.MethodGet && !req.URL.Query().Has("dryRun") && !strings.HasSuffix(req.URL.Path, "reviews")
}

// isTrialCreate recognises the dry run of a create by its resourceVersion, which no object has.
func isTrialCreate(req *http.Request, body []byte) bool {
	return req.URL.Query().Has("dryRun") && bytes.Contains(body, []byte(strconv.Quote(strconv.FormatInt(math.MaxInt64, 10))))
}

// A tally names the requests of one run.
type tally struct {
	requests []Request
	counts   map[string]int
	wrote    bool
	// asked has the reads whose repetition is a matter of timing.
	asked, lookups map[string]bool
}

func newTally() tally {
	return tally{counts: map[string]int{}, asked: map[string]bool{}, lookups: map[string]bool{}}
}

// count gives the zero Request for one that a run of the same work may not make: a poll for the effect of a write, a
// lookup in Rancher that the provider has forgotten meanwhile, or the dry run of a create, which it leaves out once
// any other resource has begun to write.
func (t *tally) count(req *http.Request, body []byte, anonymise func(string) string) Request {
	exact := fmt.Sprintf("%s %s %s", req.Method, req.RequestURI, body)
	switch {
	case writes(req):
		t.wrote = true
		clear(t.asked)
	case t.asked[exact], t.lookups[exact], isTrialCreate(req, body):
		return Request{}
	case serverOf(req) == rancherAPI:
		t.lookups[exact] = true
	case t.wrote:
		t.asked[exact] = true
	}

	line := req.Method + " " + anonymise(req.URL.Path)
	if req.URL.Query().Has("dryRun") {
		line += " (dry run)"
	}
	t.counts[line]++
	t.requests = append(t.requests, Request{Line: line, N: t.counts[line], Writes: writes(req)})
	return t.requests[len(t.requests)-1]
}

// buffer reads the body, and leaves a copy in its place.
func buffer(req *http.Request) ([]byte, error) {
	body, err := io.ReadAll(req.Body)
	req.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}
