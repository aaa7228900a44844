package bundle

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"sync"
	"testing"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/engine/apply"
)

// noiseIn gives members that take up so many parts.
func noiseIn(parts int, seed byte) map[string]*member {
	noise := make([]byte, (parts-1)*partSize+1000)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(noise)
	applied := map[string]any{"data": base64.StdEncoding.EncodeToString(noise), "beyond a float": int64(1<<53 + 1)}
	return map[string]*member{"noise": {Key: "noise", State: apply.State{Applied: applied}}}
}

func (s site) load() *inventory {
	s.Helper()
	inv, err := load(s.Context(), s.newRun().client, Name{s.namespace, "app"})
	s.must(err)
	inv.Owner = "owner"
	return inv
}

func (s site) save(inv *inventory, members map[string]*member, through cliRun) error {
	inv.Members = members
	return inv.save(s.Context(), through.client)
}

func TestAnInventoryIsTheLastOrTheNextWhereverItsSaveIsCutShort(t *testing.T) {
	s := newSite(t)
	random, last := rand.New(rand.NewPCG(1, 0)), map[string]*member{}
	for round := range byte(8) {
		parts, writesLeft := 1+random.IntN(3), random.IntN(6)
		t.Logf("%d parts, and at most %d writes", parts, writesLeft)
		next, isHeadWritten := noiseIn(parts, round), false
		err := s.save(s.load(), next, s.newRunWith(func(request *http.Request) error {
			if request.Method == http.MethodGet {
				return nil
			}
			if writesLeft--; writesLeft < 0 {
				return errRefused
			}
			isHeadWritten = isHeadWritten || request.Method == http.MethodPost || request.Method == http.MethodPut
			return nil
		}))
		if err == nil || isHeadWritten {
			last = next
		}
		loaded := s.load()
		if !reflect.DeepEqual(loaded.Members, last) {
			t.Fatalf("the save gave %v, and the inventory is not the one that was last saved", err)
		}
		if _, count := loaded.stored.parts(); err == nil && count != parts-1 {
			t.Fatalf("it has %d further parts", count)
		}
	}
	s.must(s.load().delete(t.Context(), s.newRun().client))
	if left := lab.List(t, "v1", "Secret", s.namespace); len(left) > 0 {
		t.Errorf("%d Secrets are left, such as %s", len(left), left[0].GetName())
	}
}

func TestOfTwoRunsThatHaveReadAnInventoryOnlyTheFirstMayChangeIt(t *testing.T) {
	for parts := 1; parts <= 2; parts++ {
		t.Run(fmt.Sprint(parts, " parts"), func(t *testing.T) {
			s := newSite(t)
			s.must(s.save(s.load(), noiseIn(parts, 0), s.newRun()))
			first, second := s.load(), s.load()
			s.must(s.save(first, noiseIn(parts, 1), s.newRun()))

			s.expectError(s.save(second, noiseIn(parts, 2), s.newRun()), "as by another apply")
			s.expectError(second.delete(t.Context(), s.newRun().client), "as by another apply")
			if !reflect.DeepEqual(s.load().Members, first.Members) {
				t.Error("the first run's inventory is lost")
			}
		})
	}
}

func TestALabelOnTheInventoryDoesNotStopItsSave(t *testing.T) {
	s := newSite(t)
	inv := s.load()
	s.must(s.save(inv, noiseIn(1, 0), s.newRun()))
	lab.Patch(t, "v1", "Secret", s.namespace, "farrier-bundle-app", `{metadata: {labels: {backup: daily}}}`)
	s.must(s.save(inv, noiseIn(1, 1), s.newRun()))
}

func TestAnApplyPrunesNothingOnceAnotherHasHadTheInventory(t *testing.T) {
	s := newSite(t)
	both := s.spec("app", configMap("a", "1"), configMap("b", "1"))
	state := s.apply(nil, both)

	var once sync.Once
	_, err := s.newRunWith(func(request *http.Request) error {
		if isWriteOf(request, "a") {
			once.Do(func() {
				_, err := s.newRun().apply(t.Context(), state, both)
				if err != nil {
					t.Error(err)
				}
			})
		}
		return nil
	}).apply(t.Context(), state, s.spec("app", configMap("a", "2")))
	s.expectError(err, "as by another apply")
	s.uid("ConfigMap", "b")
}

func (s site) damageInventory() {
	lab.Patch(s.T, "v1", "Secret", s.namespace, "farrier-bundle-app", `{stringData: {`+partKey+`: noise}}`)
}

func TestADamagedInventoryIsMadeAnewFromTheStateAndTheMarks(t *testing.T) {
	s := newSite(t)
	state := s.apply(nil, s.spec("app", configMap("stays", "1"), configMap("leaves", "1"), configMap("theirs", "1")))
	uid := s.uid("ConfigMap", "stays")
	s.damageInventory()
	lab.Delete(t, "v1", "ConfigMap", s.namespace, "theirs")
	lab.Apply(t, s.fill(`{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: SPACE}}`))

	if state = s.read(state); len(state.Drift) == 0 {
		t.Error("the refresh shows no drift")
	}
	state = s.apply(state, s.spec("app", configMap("stays", "1")))
	s.expectGone("ConfigMap", "leaves")
	s.uid("ConfigMap", "theirs")
	if drift := s.read(state).Drift; s.uid("ConfigMap", "stays") != uid || len(drift) > 0 {
		t.Errorf("the object was made anew, or there is the drift %q", drift)
	}
}

func TestADamagedInventoryIsStillItsOwners(t *testing.T) {
	s := newSite(t)
	state := s.apply(nil, s.spec("app", configMap("a", "1")))
	s.damageInventory()

	another := *state
	another.Owner = "another"
	if err := s.newRun().destroy(t.Context(), &another, DeleteOptions{}); !failure.Is(err, failure.Gone) {
		t.Errorf("another state's destroy gives %v", err)
	}
	if kube.SecretData(s.get("Secret", "farrier-bundle-app"))[partKey] != "noise" {
		t.Error("another state has touched the inventory")
	}

	s.destroy(state, DeleteOptions{})
	s.expectGone("ConfigMap", "a")
	s.expectGone("Secret", "farrier-bundle-app")
}
