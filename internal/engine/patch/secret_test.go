package patch_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/transport"
	"terraform-provider-farrier/internal/engine/patch"
)

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestWriteOnlyValuesAreWrittenExactlyWhenTheyShouldBe(t *testing.T) {
	g := newTarget(t, secret)
	spec, before := g.spec(`{metadata: {labels: {a: b}}}`), g.snapshot()
	var state patch.State
	step := func(value, version, want string, written bool) {
		t.Helper()
		spec.WriteOnly, spec.WriteOnlyVersion = parse(`{stringData: {shared: `+value+`}}`), version
		revision := state.Revision
		state = apply(t, state, spec)
		g.expect(encoded(want), "data", "shared")
		if changed := state.Revision != revision; changed != written {
			t.Errorf("revision changed = %v, want %v", changed, written)
		}
		expectDrift(t, state, spec)
	}
	step("one", "", "one", true)
	step("one", "", "one", false)
	step("two", "", "two", true)
	step("three", "1", "three", true)
	spec.Patch = parse(`{metadata: {labels: {a: c}}}`)
	step("four", "1", "three", false)
	g.edit(`{stringData: {shared: edited}}`)
	if report := expectDrift(t, state, spec, "data.shared"); report.Current != nil {
		t.Errorf("a Secret's value is shown: %v", report.Current)
	}
	step("five", "1", "five", true)
	step("six", "2", "six", true)

	if kept := fmt.Sprint(state, g.get().GetAnnotations()); strings.Contains(kept, encoded("old")) || strings.Contains(kept, encoded("six")) {
		t.Errorf("a Secret's value is outside Secrets: %s", kept)
	}
	spec.WriteOnly, spec.WriteOnlyVersion = nil, ""
	if !must(engine.Plan(t.Context(), connect(), state, spec, false)).Update {
		t.Error("taking out the write-only patch plans nothing")
	}
	state = apply(t, state, spec)
	g.expect(encoded("old"), "data", "shared")
	revert(t, state)
	g.expectAsBefore(before)
}

func TestAWriteOnlyEntryIsNeverNamedOrShown(t *testing.T) {
	g := newTarget(t, deployment)
	hidden := g.spec("")
	hidden.Type, hidden.WriteOnly = patch.JSON, parse(`[{op: add, path: /spec/template/spec/containers/0/args/-, value: --token=hunter2}]`)
	before, state := g.snapshot(), create(t, hidden)
	_, err := engine.Apply(t.Context(), connect(), patch.State{}, g.spec(inApp(`args: [other]`)))
	expectError(t, err, "containers[name=app].args[...]")
	if all := fmt.Sprint(err, state, g.get().GetAnnotations()); strings.Contains(all, "hunter2") {
		t.Errorf("the value is given away: %s", all)
	}
	revert(t, state)
	g.expectAsBefore(before)

	plain := g.spec(inApp(`args: [other]`))
	state, hidden.Force = create(t, plain), true
	create(t, hidden)
	if report := expectDrift(t, state, plain, "spec.template.spec.containers[name=app].args"); report.Current != nil {
		t.Errorf("another patch's write-only value is shown: %v", report.Current)
	}
}

func TestWriteOnlyPatchesOfDifferentRunsAreToldApart(t *testing.T) {
	g := newTarget(t, secret)
	run := func(content, version string) (patch.ApplyResult, error) {
		spec := g.spec("")
		spec.WriteOnly, spec.WriteOnlyVersion = parse(content), version
		return new(patch.Engine).Apply(t.Context(), connect(), patch.State{}, spec)
	}
	before := g.snapshot()
	first, second := must(run(`{stringData: {a: one}}`, "")), must(run(`{stringData: {b: two}}`, ""))
	for _, version := range []string{"", "1"} {
		_, err := run(`{stringData: {a: other}}`, version)
		expectError(t, err, "data.a", "force_conflicts")
	}
	revert(t, second.State)
	g.expect(encoded("one"), "data", "a")
	revert(t, first.State)
	g.expectAsBefore(before)
}

func TestALostCompanionPlansARewriteAndOnDestroyWarns(t *testing.T) {
	g := newTarget(t, secret)
	spec := g.spec("")
	spec.WriteOnly, spec.WriteOnlyVersion = parse(`{stringData: {ours: value}}`), "1"
	state := create(t, spec)
	cluster.Delete(t, "v1", "Secret", "default", g.companion().GetName())
	expectDrift(t, state, spec, "(record)")
	if warnings := must(engine.Revert(t.Context(), connect(), state)); len(warnings) != 1 {
		t.Errorf("warnings = %v", warnings)
	}
	g.expect(encoded("value"), "data", "ours")
}

func TestOnlyASecretPathNeedsRightsOnSecretsAndTheyAreCheckedFirst(t *testing.T) {
	namespace := cluster.Namespace(t)
	g := newTarget(t, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: `+namespace+`}, data: {mode: slow}}`)
	user := cluster.User(t, sandbox.Rule{Namespace: namespace, Resources: []string{"configmaps"}, Verbs: []string{"get", "patch"}})
	client, before, spec := must(kube.New("lab", cluster.ConfigFor(user.Token))), g.snapshot(), g.spec(`{data: {mode: fast}}`)
	state := must(engine.Apply(t.Context(), client, patch.State{}, spec)).State
	must(engine.Revert(t.Context(), client, state))
	g.expectAsBefore(before)

	spec.WriteOnly = parse(`{data: {password: hunter2}}`)
	result, err := engine.Apply(t.Context(), client, patch.State{}, spec)
	if expectError(t, err, "kind: Role", "- secrets"); len(result.State.Patched) > 0 {
		t.Errorf("a refused patch has members %v", result.State.Patched)
	}
	g.expectAsBefore(before)
}

func TestARefusalNamesTheFieldAndQuotesNoContent(t *testing.T) {
	g := newTarget(t, secret)
	for content, want := range map[string]string{
		`{stringData: {a: hunter2}, dota: {b: c}}`: "dota",
		`{data: {a: "hunter2!"}}`:                  "base64",
		`{metadata: {labels: {a: "hunter2!"}}}`:    "metadata.labels",
	} {
		spec := g.spec("")
		spec.WriteOnly = parse(content)
		_, err := engine.Apply(t.Context(), connect(), patch.State{}, spec)
		expectError(t, err, want)
		for _, secret := range []string{"hunter2", encoded("hunter2"), "dGhlaXJz"} {
			if strings.Contains(fmt.Sprint(err), secret) {
				t.Errorf("%v quotes %s", err, secret)
			}
		}
		if g.companion() != nil {
			t.Errorf("%s left a companion", content)
		}
	}
}

func TestARestoredCopyOfTheTargetGivesNoWriteOnlyValueAway(t *testing.T) {
	g := newTarget(t, configMap)
	spec := g.spec(`{data: {pin: placeholder}}`)
	spec.WriteOnly = parse(`{data: {pin: hidden}}`)
	state := create(t, spec)
	g.manifest["data"] = sandbox.Field(g.get(), "data")
	cluster.Delete(t, "v1", "ConfigMap", "default", g.ref.Name)
	if err := g.ownerApplies(); err != nil {
		t.Fatal(err)
	}
	if report := expectDrift(t, state, spec, "data.pin"); report.Current != nil {
		t.Errorf("the plan would show %v", report.Current)
	}
}

func TestAWaitQuotesNoWriteOnlyValueOfAnotherPatch(t *testing.T) {
	g := newTarget(t, configMap)
	secretive, waiting := g.spec(""), g.spec(`{data: {mode: fast}}`)
	secretive.WriteOnly, waiting.Wait.Fields = parse(`{data: {pin: canary}}`), map[string]string{"data.pin": "^other$"}
	create(t, secretive)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config := cluster.Config()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return transport.RoundTripper(func(request *http.Request) (*http.Response, error) {
			if request.URL.Query().Has("watch") {
				cancel()
			}
			return next.RoundTrip(request)
		})
	})
	_, err := engine.Apply(ctx, must(kube.New("lab", config)), patch.State{}, waiting)
	if expectError(t, err, "data.pin"); strings.Contains(fmt.Sprint(err), "canary") {
		t.Errorf("the value is quoted: %v", err)
	}
}
