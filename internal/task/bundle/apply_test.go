package bundle

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/patch"
)

var errRefused = errors.New("refused")

// ended is the context of a step that must not wait.
func (s site) ended() context.Context {
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	return ctx
}

func TestACreateDoesNotTakeOverABundleThatItsRunIsDestroying(t *testing.T) {
	s := newSite(t)
	spec := s.spec("app", configMap("a", "1"))
	old := s.apply(nil, spec)
	spec.Adopt = true

	var r cliRun
	var once sync.Once
	r = s.newRunWith(func(request *http.Request) error {
		if request.Method == http.MethodDelete {
			once.Do(func() {
				_, err := (&writer{client: r.client, spec: spec}).takeName(s.ended(), nil)
				s.expectError(err, "another resource is still working on")
			})
		}
		return nil
	})
	s.must(r.destroy(t.Context(), old, DeleteOptions{}))
	s.expectGone("ConfigMap", "a")
	_, err := r.apply(t.Context(), nil, spec)
	s.must(err)
}

func TestADestroyLeavesABundleThatItsRunIsTakingOver(t *testing.T) {
	s := newSite(t)
	spec := s.spec("app", configMap("a", "1"))
	old, uid := s.apply(nil, spec), s.uid("ConfigMap", "a")
	spec.Adopt = true

	var r cliRun
	var once sync.Once
	r = s.newRunWith(func(request *http.Request) error {
		if isWriteOf(request, "farrier-bundle-app") {
			once.Do(func() {
				s.expectError(r.destroy(s.ended(), old, DeleteOptions{}), "another resource is still working on")
			})
		}
		return nil
	})
	_, err := r.apply(t.Context(), nil, spec)
	s.must(err)
	s.expectError(r.destroy(t.Context(), old, DeleteOptions{}), "farrier-bundle-app")
	if s.uid("ConfigMap", "a") != uid {
		t.Error("the object was made anew")
	}
}

func TestAFailedCreateThatTookOverAWorkingBundleDoesNotTearItDown(t *testing.T) {
	s := newSite(t)
	s.apply(nil, s.spec("app", configMap("a", "1")))
	uid := s.uid("ConfigMap", "a")

	spec := s.spec("app", configMap("a", "1"), configMap("Invalid_Name", "1"))
	spec.Adopt = true
	tainted, err := s.newRun().apply(t.Context(), nil, spec)
	s.expectError(err, "Invalid_Name")
	s.destroy(s.read(tainted), DeleteOptions{HasSuccessor: true})
	state := s.apply(nil, s.spec("app", configMap("a", "1")))
	if s.uid("ConfigMap", "a") != uid {
		t.Error("the object was made anew")
	}

	s.destroy(s.read(state), DeleteOptions{HasSuccessor: true})
	s.expectGone("ConfigMap", "a")
}

func sealed(password string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: sealed}, immutable: true, stringData: {password: %s}}", password)
}

func (s site) expectPassword(want string) {
	s.Helper()
	if got := kube.SecretData(s.get("Secret", "sealed"))["password"]; got != want {
		s.Errorf("the password is %q, want %q", got, want)
	}
}

func TestAReplacementThatAKilledApplyHasMadeCanBeTakenBack(t *testing.T) {
	s := newSite(t)
	state := s.apply(nil, s.spec("app", sealed("one")))

	var saves atomic.Int64
	_, err := s.newRunWith(func(request *http.Request) error {
		if isWriteOf(request, "farrier-bundle-app") && saves.Add(1) > 1 {
			return errRefused
		}
		return nil
	}).apply(t.Context(), state, s.spec("app", sealed("two")))
	s.expectError(err, "farrier-bundle-app")
	s.expectPassword("two")

	s.apply(s.read(state), s.spec("app", sealed("one")))
	s.expectPassword("one")
}

func TestAnImmutableObjectIsReplacedAfterTheLossOfTheInventoryOnlyIfItChanges(t *testing.T) {
	s := newSite(t)
	state := s.apply(nil, s.spec("app", sealed("one")))
	for _, password := range []string{"one", "two"} {
		uid := s.uid("Secret", "sealed")
		lab.Delete(t, "v1", "Secret", s.namespace, "farrier-bundle-app")
		state = s.apply(s.read(state), s.spec("app", sealed(password)))
		s.expectPassword(password)
		if isSame := s.uid("Secret", "sealed") == uid; isSame != (password == "one") {
			t.Errorf("with the password %s it is the same object: %t", password, isSame)
		}
	}
}

func TestAPatchOverAWriteOnlyMemberKeepsWhatItDisplacesSecret(t *testing.T) {
	t.Run("it was write-only before the patch", func(t *testing.T) { patchAndUpgrade(t, "canary1") })
	t.Run("it becomes write-only beneath the patch", func(t *testing.T) { patchAndUpgrade(t, "public") })
}

func patchAndUpgrade(t *testing.T, first string) {
	s := newSite(t)
	holding := func(value string) Spec {
		spec := s.spec("app", configMap("a", value))
		spec.Hidden = value != "public"
		return spec
	}
	expect := func(value string) {
		t.Helper()
		live := s.get("ConfigMap", "a")
		if got := sandbox.Field(live, "data", "key"); got != value || strings.Contains(fmt.Sprint(live.GetAnnotations()), "canary") {
			t.Errorf("want the value %s and no secret in the annotations, and got %v and %v", value, got, live.GetAnnotations())
		}
	}
	state := s.apply(nil, holding(first))
	onTop, err := new(patch.Engine).Apply(t.Context(), s.newRun().client, patch.State{}, patch.Spec{
		Target: patch.Target{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.namespace, Name: "a"},
		Patch:  map[string]any{"data": map[string]any{"key": "patched"}},
	})
	s.must(err)
	expect("patched")

	state = s.apply(state, holding("canary2"))
	expect("patched")
	if seen := s.read(state); len(seen.Drift) > 0 || strings.Contains(fmt.Sprint(seen), "canary") {
		t.Errorf("the refresh gives %v", seen)
	}

	_, err = new(patch.Engine).Revert(t.Context(), s.newRun().client, onTop.State)
	s.must(err)
	expect("canary2")
}
