// Package faults makes one chosen request fail on its way to an API server or to the Rancher stand-in.
//
// Its tests are the sweep: every request of a create, an update and a destroy of each kind of resource fails in every
// way, through the real CLI. "go test" runs a sample, and "make faults" all of it.
package faults

import (
	"encoding/json"
	"io"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// A Symptom is what the client gets in place of its reply.
type Symptom string

// The symptoms.
const (
	Reset       Symptom = "a reset"
	Throttled   Symptom = "429"
	Internal    Symptom = "500"
	Unavailable Symptom = "503"
	Page        Symptom = "an HTML error page"
	Expired     Symptom = "an expired credential"
	// Silence lasts until the client goes away, which lets a test end it at a known request.
	Silence Symptom = "no reply"
)

// A Fault is one way for a request to fail.
type Fault struct {
	Symptom Symptom
	// Acted lets the server carry the request out first.
	Acted bool
	// Lasts fails every later request to that server too, so that no retry can hide the fault.
	Lasts bool
}

func (f Fault) String() string {
	text := string(f.Symptom)
	if f.Acted {
		text += " after the server acted"
	}
	if f.Lasts {
		text += ", lasting"
	}
	return text
}

// A lasting fault has to end a run without the help of a short timeout, which a slow machine would reach before the
// chosen request. So after the first retry it asks for a pause that no timeout allows, and then the credential expires,
// which also ends the waits that sit out an outage.
const (
	failuresBeforePause  = 2
	failuresBeforeExpiry = 12
)

// answer gives the nth failure of a fault, counted from one.
func (f Fault) answer(w http.ResponseWriter, req *http.Request, n int) {
	symptom := f.Symptom
	switch {
	case symptom == Silence:
		_, _ = io.Copy(io.Discard, req.Body) // the server notices a client's leaving only after the body
		<-req.Context().Done()
		return
	case n > failuresBeforeExpiry:
		symptom = Expired
	case n > failuresBeforePause:
		w.Header().Set("Retry-After", "86400")
		if symptom == Reset {
			symptom = Page
		}
	}

	switch symptom {
	case Throttled:
		refuse(w, http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests, "Too many requests, please try again later.")
	case Internal:
		refuse(w, http.StatusInternalServerError, metav1.StatusReasonUnknown, "etcdserver: request timed out")
	case Unavailable:
		refuse(w, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, "the server is currently unable to handle the request")
	case Expired:
		refuse(w, http.StatusUnauthorized, metav1.StatusReasonUnauthorized, "Unauthorized")
	case Page:
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusBadGateway)
		_, _ = io.WriteString(w, "<html><body><h1>502 Bad Gateway</h1></body></html>")
	default:
		panic(http.ErrAbortHandler) // net/http resets the stream
	}
}

func refuse(w http.ResponseWriter, code int, reason metav1.StatusReason, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message,
	})
}
