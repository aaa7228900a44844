package bundle

import (
	"context"
	"net/http"
	"strings"
	"testing"
)

func TestAHandoverThatTheOldBundleHasMissedIsMadeByALaterApply(t *testing.T) {
	s := newSite(t)
	from := s.apply(nil, s.spec("from", configMap("a", "1"), configMap("moves", "1")))
	uid, wanted := s.uid("ConfigMap", "moves"), s.spec("to", configMap("moves", "2"))

	// The old bundle depends on the new one, so it runs only after that has succeeded. The first time, it fails.
	to := s.apply(nil, wanted)
	_, err := s.newRun().apply(t.Context(), to, wanted)
	s.expectError(err, "apply again")

	r := s.newRun()
	to, err = r.apply(t.Context(), to, wanted)
	s.must(err)
	_, err = r.apply(t.Context(), from, s.spec("from", configMap("a", "1")))
	s.must(err)
	if drift := s.read(to).Drift; s.uid("ConfigMap", "moves") != uid || len(drift) > 0 {
		t.Errorf("the object was made anew, or has the drift %q", drift)
	}
}

func TestAnObjectMovesFromABundleThatHasLostItsInventory(t *testing.T) {
	s := newSite(t)
	from := s.apply(nil, s.spec("from", configMap("a", "1"), configMap("moves", "1")))
	uid := s.uid("ConfigMap", "moves")
	lab.Delete(t, "v1", "Secret", s.namespace, "farrier-bundle-from")

	r := s.newRun()
	to, err := r.apply(t.Context(), nil, s.spec("to", configMap("moves", "2")))
	s.must(err)
	_, err = r.apply(t.Context(), from, s.spec("from", configMap("a", "1")))
	s.must(err)
	if drift := s.read(to).Drift; s.uid("ConfigMap", "moves") != uid || len(drift) > 0 {
		t.Errorf("the object was made anew, or has the drift %q", drift)
	}
}

func TestAnInterruptedHandoverDoesNotAdviseATakeover(t *testing.T) {
	s := newSite(t)
	s.apply(nil, s.spec("from", configMap("moves", "1")))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	_, err := s.newRunWith(func(request *http.Request) error {
		if strings.HasSuffix(request.URL.Path, "/farrier-bundle-from") {
			interrupt()
		}
		return nil
	}).apply(ctx, nil, s.spec("to", configMap("moves", "2")))
	s.expectError(err, "context canceled")
}
