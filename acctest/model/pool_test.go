package model_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/internal/base/change"
	"terraform-provider-farrier/internal/base/failure"
	clusters "terraform-provider-farrier/internal/client/cluster"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/run"
	"terraform-provider-farrier/internal/run/scope"
	"terraform-provider-farrier/internal/task/cloudcredential"
	"terraform-provider-farrier/internal/task/machineconfig"
)

var poolsRancher = sync.OnceValues(func() (*standin.Rancher, error) { return standin.Start(context.Background(), cluster.Config()) })

// inRancher runs a step in a run of its own.
func (h *history) inRancher(r *standin.Rancher, step func(in *scope.Scope, client *kube.Client)) {
	current := run.New(clusters.Config{Rancher: &clusters.Rancher{Config: rancher.Config{APIURL: r.URL, CACerts: r.CACert, TokenKey: r.Admin.Token}}})
	in := &scope.Scope{Run: current, Next: &scope.Reference{Name: "local"}, Warn: func(summary, _ string) { h.Log("  warning: ", summary) }}
	step(in, h.client())
	h.must(current.Close(h.Context()))
}

func (h *history) newRancher() *standin.Rancher {
	root, err := poolsRancher()
	h.must(err)
	fork := root.Fork()
	h.Cleanup(fork.Close)
	return fork
}

func TestAMachineConfigChangesOnlyWithItsMeaningAndAsPlanned(t *testing.T) {
	play(t, func(h *history) model { return &poolConfig{history: h, rancher: h.newRancher()} })
}

// poolConfig is one machine config, whose user data is written in many ways.
type poolConfig struct {
	*history
	rancher *standin.Rancher
	state   *machineconfig.State
	// wanted and held are the package that the configuration and the object have in their user data.
	wanted, held string
}

func (p *poolConfig) actions() []func() {
	return []func(){p.apply, p.apply, p.apply, p.reconfigure, p.edit, p.restore}
}

func (p *poolConfig) get() *unstructured.Unstructured {
	ref := p.state.Object.Ref
	return cluster.Get(p.T, ref.APIVersion, ref.Kind, ref.Namespace, ref.Name)
}

func (p *poolConfig) spell(name string) string {
	text := fmt.Sprintf(pick(p.history, "packages: [%s]", "#cloud-config\npackages:\n- %s\n", `{"packages": ["%s"]}`), name)
	return pick(p.history, text, base64.StdEncoding.EncodeToString([]byte(text)))
}

func (p *poolConfig) reconfigure() { p.wanted = fmt.Sprint("p", p.IntN(3)) }

func (p *poolConfig) edit() {
	if p.state != nil {
		p.held = fmt.Sprint("p", p.IntN(3))
		p.Log("the dashboard sets ", p.held)
		ref := p.state.Object.Ref
		cluster.Patch(p.T, ref.APIVersion, ref.Kind, ref.Namespace, ref.Name, fmt.Sprintf(`{userData: %q}`, p.spell(p.held)))
	}
}

func (p *poolConfig) restore() {
	if p.state != nil {
		p.Log("restored from a backup")
		cluster.Restore(p.T, p.get())
	}
}

func (p *poolConfig) apply() {
	if p.wanted == "" {
		p.reconfigure()
	}
	spec := machineconfig.Spec{Kind: machineconfig.HarvesterKind, Namespace: p.namespace, GenerateName: "nodes", Fields: map[string]any{}, WriteOnly: map[string]any{}}
	isWriteOnly := p.oneIn(2)
	map[bool]map[string]any{false: spec.Fields, true: spec.WriteOnly}[isWriteOnly]["userData"] = p.spell(p.wanted)
	spec.WriteOnly["sshPassword"] = canary
	p.Logf("apply %s over %s, write-only: %t", p.wanted, p.held, isWriteOnly)

	var generation int64
	p.inRancher(p.rancher, func(in *scope.Scope, client *kube.Client) {
		if p.state != nil {
			generation = p.get().GetGeneration()
			_, effect, err := machineconfig.PlanUpdate(p.Context(), in, client, *p.state, spec)
			if err != nil || effect.IsCertain != (p.wanted != p.held) {
				p.Fatalf("the plan would replace machines for %v: %v", effect.Fields, err)
			}
			p.maybeKilled(func(ctx context.Context, client *kube.Client) {
				_, _ = machineconfig.Write(ctx, in, client, p.state, spec, nil)
			})
		}
		next, err := machineconfig.Write(p.Context(), in, p.client(), p.state, spec, nil)
		p.must(err)
		next.Object = next.Object.WithoutManifest()
		p.state = next
		if kind, _, err := machineconfig.PlanUpdate(p.Context(), in, p.client(), *p.state, spec); err != nil || kind != change.None {
			p.Fatalf("the next plan is not empty: %v", err)
		}
	})
	if generation != 0 && p.wanted != p.held {
		generation++
	}
	if got := p.get().GetGeneration(); generation != 0 && got != generation {
		p.Fatalf("the config is at generation %d, and should be at %d", got, generation)
	}
	p.held = p.wanted
}

func (p *poolConfig) check() {
	if p.state == nil {
		return
	}
	p.expectNoWrite(p.get, func() {
		p.inRancher(p.rancher, func(in *scope.Scope, client *kube.Client) {
			seen, err := machineconfig.Read(p.Context(), in, client, *p.state)
			p.must(err)
			p.state = &seen
		})
	})
	p.expectNoLeak(p.get(), string(p.state.Object.Encode()), p.state.Applied)
}

func (p *poolConfig) finish() {
	p.apply()
	p.inRancher(p.rancher, func(in *scope.Scope, client *kube.Client) {
		p.must(machineconfig.Delete(p.Context(), in, client, *p.state))
	})
	if p.get() != nil {
		p.Fatal("the config has outlived its resource")
	}
}

func TestAHarvesterCredentialHasExactlyOneTokenAfterEachApply(t *testing.T) {
	play(t, func(h *history) model {
		r := h.newRancher()
		r.SetVersion("v2.11.3") // This Rancher cleans up no token itself.
		harvester, err := r.AddCluster(h.Context(), standin.ClusterSpec{Name: sandbox.Name("harvester"), Server: cluster.Config(), Imported: true})
		h.must(err)
		return &poolCredential{history: h, rancher: r, spec: cloudcredential.Spec{Name: h.namespace, Driver: "harvester", Harvester: harvester.ID}}
	})
}

// poolCredential is one Harvester credential.
type poolCredential struct {
	*history
	rancher *standin.Rancher
	spec    cloudcredential.Spec
	state   *cloudcredential.State
}

func (p *poolCredential) actions() []func() {
	harm := func(what string, do func(ref kube.Ref)) func() {
		return func() {
			if p.state != nil && p.get() != nil {
				p.Log(what)
				do(p.state.Secret.Ref)
			}
		}
	}
	return []func(){
		p.apply, p.apply, p.apply, p.finish,
		harm("the token is deleted", func(kube.Ref) { p.rancher.RevokeToken(p.state.Token) }),
		harm("the token ages", func(kube.Ref) { p.rancher.Age(p.state.Token, 12*24*time.Hour) }),
		harm("the Secret is deleted", func(ref kube.Ref) { cluster.Delete(p.T, "v1", "Secret", ref.Namespace, ref.Name) }),
		harm("the Secret is restored", func(kube.Ref) { cluster.Restore(p.T, p.get()) }),
		harm("the kubeconfig is overwritten", func(ref kube.Ref) {
			cluster.Patch(p.T, "v1", "Secret", ref.Namespace, ref.Name, `{stringData: {harvestercredentialConfig-kubeconfigContent: garbage}}`)
		}),
	}
}

func (p *poolCredential) get() *unstructured.Unstructured {
	return cluster.Get(p.T, "v1", "Secret", p.state.Secret.Ref.Namespace, p.state.Secret.Ref.Name)
}

func (p *poolCredential) apply() {
	p.spec.Rotate = p.oneIn(3)
	p.Log("apply, rotating: ", p.spec.Rotate)
	p.inRancher(p.rancher, func(in *scope.Scope, client *kube.Client) {
		if p.state != nil {
			p.maybeKilled(func(ctx context.Context, client *kube.Client) {
				_, _ = cloudcredential.Write(ctx, in, client, p.state, p.spec)
			})
		}
	})
	p.check()
	p.inRancher(p.rancher, func(in *scope.Scope, client *kube.Client) {
		next, err := cloudcredential.Write(p.Context(), in, client, p.state, p.spec)
		p.must(err)
		p.state = next
	})
	p.check()
	tokens, content := p.rancher.KubeconfigTokens(), kube.SecretData(p.get())["harvestercredentialConfig-kubeconfigContent"]
	if len(tokens) != 1 || !strings.Contains(content, tokens[0].Name+":") || len(p.state.Drift) > 0 {
		p.Fatalf("there are %d tokens, and the drift %v", len(tokens), p.state.Drift)
	}
}

func (p *poolCredential) check() {
	if p.state == nil {
		return
	}
	p.inRancher(p.rancher, func(in *scope.Scope, client *kube.Client) {
		seen, err := cloudcredential.Read(p.Context(), in, client, *p.state)
		p.must(failure.Unless(err, failure.Gone))
		p.state = &seen
		if err != nil {
			p.state = nil
		}
	})
}

func (p *poolCredential) finish() {
	if p.state != nil {
		p.Log("destroy")
		p.inRancher(p.rancher, func(in *scope.Scope, client *kube.Client) {
			p.must(cloudcredential.Delete(p.Context(), in, client, *p.state))
		})
		p.state = nil
	}
	if tokens := p.rancher.KubeconfigTokens(); len(tokens) > 0 {
		p.Fatalf("the token %s has outlived the credential", tokens[0].Name)
	}
}
