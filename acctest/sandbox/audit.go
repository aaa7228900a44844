package sandbox

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// ProviderAgent is in the user agent of every request that Farrier makes.
const ProviderAgent = "terraform-provider-farrier"

const auditFile = "audit.log"

// The policy keeps the stage RequestReceived, which the server writes before it
// acts. So a request that has been answered is in the log, and readers need not wait.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
- level: None
  users: [system:apiserver, system:kube-controller-manager]
- level: Metadata
`

// A Request is an entry of the audit log.
type Request struct {
	Verb        string // get, list, watch, create, update, patch, delete, ...
	URI         string
	User        string // the impersonated one, if any
	UserAgent   string
	Namespace   string
	Resource    string // empty for discovery
	Subresource string
	Name        string // may be empty for a create
}

func (r Request) String() string { return r.Verb + " " + r.URI }

// IsWrite reports whether the request could change the cluster. Dry runs and reviews cannot.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb) &&
		!strings.Contains(r.URI, "dryRun=") && !strings.HasSuffix(r.Resource, "reviews")
}

// Requests are entries of the audit log, oldest first.
type Requests []Request

// Where keeps the requests that keep accepts.
func (rs Requests) Where(keep func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !keep(r) })
}

// By keeps the requests whose user agent contains agent.
func (rs Requests) By(agent string) Requests {
	return rs.Where(func(r Request) bool { return strings.Contains(r.UserAgent, agent) })
}

// In keeps the requests for one namespace.
func (rs Requests) In(namespace string) Requests {
	return rs.Where(func(r Request) bool { return r.Namespace == namespace })
}

// Writes keeps the requests that could change the cluster.
func (rs Requests) Writes() Requests { return rs.Where(Request.IsWrite) }

// A Mark is a place in the audit log. The zero Mark is its start.
type Mark int64

// Mark returns the present end of the audit log.
func (s *Sandbox) Mark(t testing.TB) Mark {
	t.Helper()
	info, err := os.Stat(filepath.Join(s.Dir, auditFile))
	if err != nil {
		t.Fatal(err)
	}
	return Mark(info.Size())
}

// Since returns the authenticated requests that arrived after mark, the control plane's own excepted.
// Tests that share a sandbox narrow them with By or In.
func (s *Sandbox) Since(t testing.TB, mark Mark) Requests {
	t.Helper()
	requests, err := s.Audit(mark)
	if err != nil {
		t.Fatal(err)
	}
	return requests
}

type auditEvent struct {
	AuditID, Stage, Verb, RequestURI, UserAgent string

	User, ImpersonatedUser struct{ Username string }
	ObjectRef              struct{ Namespace, Resource, Subresource, Name string }
}

// Audit is Since for commands.
func (s *Sandbox) Audit(mark Mark) (Requests, error) {
	file, err := os.Open(filepath.Join(s.Dir, auditFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()

	// A mark may fall inside a line. Starting one byte early makes the first line one to drop in either case.
	if _, err := file.Seek(max(0, int64(mark)-1), io.SeekStart); err != nil {
		return nil, err
	}
	var requests Requests
	positions := map[string]int{}
	for lines, drop := bufio.NewReader(file), mark > 0; ; drop = false {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return requests, nil
		} else if err != nil {
			return nil, err
		}
		if drop {
			continue
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, err
		}
		if event.Stage == "RequestReceived" {
			positions[event.AuditID] = len(requests)
			requests = append(requests, event.request())
		} else if i, ok := positions[event.AuditID]; ok {
			requests[i] = event.request() // later stages add a new object's name and the impersonated user
		}
	}
}

func (e auditEvent) request() Request {
	user := e.User.Username
	if e.ImpersonatedUser.Username != "" {
		user = e.ImpersonatedUser.Username
	}
	return Request{
		Verb: e.Verb, URI: e.RequestURI, User: user, UserAgent: e.UserAgent,
		Namespace: e.ObjectRef.Namespace, Resource: e.ObjectRef.Resource, Subresource: e.ObjectRef.Subresource, Name: e.ObjectRef.Name,
	}
}
