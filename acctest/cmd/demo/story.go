package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/base/retry"
	"terraform-provider-farrier/internal/client/kube"
)

const (
	cloudProvider = "farrier_harvester_cloud_provider.prod"
	patch         = "farrier_patch.eviction"
	planFile      = "repair.tfplan"
)

// A scene does something, checks the outcome, and only then says what happened.
type scene struct {
	title string
	play  func(*stage, context.Context) (string, error)
}

var story = []scene{
	{"apply", (*stage).apply},
	{"nodes", (*stage).tryKubeconfig},
	{"state", (*stage).searchForTokens},
	{"plan", (*stage).settle},
	{"mishap", (*stage).breakThings},
	{"plan", (*stage).showDrift},
	{"apply", (*stage).repair},
	{"enforce", (*stage).enforce},
	{"scale", (*stage).addMachine},
	{"plan", (*stage).settle},
	{"state", (*stage).searchForTokens},
	{"state", (*stage).findRancher2sTokens},
	{"move", (*stage).move},
	{"state", (*stage).findNoSecret},
	{"plan", (*stage).settle},
	{"destroy", (*stage).destroy},
}

func (s *stage) apply(ctx context.Context) (string, error) {
	if _, err := s.run(ctx, nil, "apply", "-auto-approve"); err != nil {
		return "", err
	}
	return `Cluster "prod" is up, with a Harvester account for its cloud provider and a patch on its VM.`, s.expect(ctx, "LiveMigrate", true)
}

// tryKubeconfig uses what Rancher would put on the nodes. The sandbox has no VIP, so only the address is replaced.
func (s *stage) tryKubeconfig(ctx context.Context) (string, error) {
	plan, err := s.rancher.NodePlan(ctx, "prod")
	if err != nil {
		return "", err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(plan.CloudProviderConfig))
	if err != nil {
		return "", err
	}
	config.Host, s.tokens = s.cluster.Host, append(s.tokens, config.BearerToken)
	guest, err := kube.New("harvester", config)
	if err != nil {
		return "", err
	}

	// The API server takes a moment to honour a new binding.
	patient, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var refusal error
	err = retry.Until(patient, func() (bool, error) {
		_, refusal = guest.Do(ctx, kube.Request{Method: http.MethodGet, Path: machinePath})
		return refusal == nil, failure.Unless(refusal, failure.Forbidden)
	})
	if err != nil {
		return "", errors.Join(err, refusal)
	}
	if _, err := guest.Do(ctx, kube.Request{Method: http.MethodGet, Path: secretPath}); !failure.Is(err, failure.Forbidden) {
		return "", errors.Join(errors.New("the token was not refused Rancher's Secret"), err)
	}
	return "The kubeconfig that Rancher gives the nodes works: it reads their VM, and is refused a Secret.", nil
}

func (s *stage) searchForTokens(context.Context) (string, error) {
	states, _ := filepath.Glob(filepath.Join(s.workspace.Dir, driver.StateFile+"*")) // The pattern is well formed.
	plans, _ := filepath.Glob(filepath.Join(s.workspace.Dir, planFile))
	if len(states) == 0 {
		return "", errors.New("there is no state to search")
	}
	for _, file := range slices.Concat(states, plans) {
		content, err := os.ReadFile(file)
		if err == nil {
			err = s.evidence.AddFile(filepath.Base(file), content)
		}
		if err != nil {
			return "", err
		}
	}
	if found := s.evidence.Search(s.tokens...); len(found) > 0 {
		return "", fmt.Errorf("a token leaked: %v", found)
	}
	if len(plans) > 0 {
		return "Neither token is in the state, the saved plan or the output.", nil
	}
	state, err := s.workspace.State()
	return fmt.Sprintf("Its token is not in the state, which has only %v", state.Resources[cloudProvider].Get("cloud_provider_config")), err
}

func (s *stage) settle(ctx context.Context) (string, error) {
	_, err := s.run(ctx, nil, "plan", "-detailed-exitcode")
	return "No changes.", err
}

func (s *stage) breakThings(ctx context.Context) (string, error) {
	if _, err := s.cluster.Do(ctx, http.MethodDelete, accountPath, nil); err != nil {
		return "", err
	}
	return "Someone deletes the Harvester account, and sets the VM's evictionStrategy to None.", s.setNone(ctx)
}

func (s *stage) setNone(ctx context.Context) error {
	none := map[string]any{"spec": map[string]any{"template": map[string]any{"spec": map[string]any{"evictionStrategy": "None"}}}}
	_, err := s.cluster.Do(ctx, http.MethodPatch, machinePath, none)
	return err
}

func (s *stage) showDrift(ctx context.Context) (string, error) {
	plan, err := s.run(ctx, map[string]driver.Action{cloudProvider: driver.Update, patch: driver.Update}, "plan", "-out="+planFile)
	if err != nil {
		return "", err
	}
	for _, phrase := range []string{`- "service_account"`, "evictionStrategy", "nodes will restart"} {
		if !plan.Says(phrase) {
			return "", fmt.Errorf("the plan does not say %s:\n%s", phrase, plan.Text())
		}
	}
	return "Drift in service_account and in evictionStrategy, and a warning that a new token restarts the nodes.", nil
}

func (s *stage) repair(ctx context.Context) (string, error) {
	if _, err := s.run(ctx, nil, "apply", planFile); err != nil {
		return "", err
	}
	if _, err := s.tryKubeconfig(ctx); err != nil {
		return "", err
	}
	if s.tokens[0] == s.tokens[1] {
		return "", errors.New("the nodes still get the deleted account's token")
	}
	return "Both are repaired: the nodes get a new token that works, and the VM says LiveMigrate again.", s.expect(ctx, "LiveMigrate", true)
}

func (s *stage) enforce(ctx context.Context) (string, error) {
	if err := s.workspace.SetVar("enforce", true); err != nil {
		return "", err
	}
	if _, err := s.run(ctx, map[string]driver.Action{patch: driver.Update}, "apply", "-auto-approve"); err != nil {
		return "", err
	}
	if err := s.setNone(ctx); err != nil {
		return "", err
	}
	return "With enforce = true, someone sets None again, and the VM goes on saying LiveMigrate.", s.expect(ctx, "LiveMigrate", true)
}

func (s *stage) addMachine(ctx context.Context) (string, error) {
	if _, err := s.cluster.ApplyYAML(ctx, strings.ReplaceAll(scenery, "prod-all-1", "prod-all-2")); err != nil {
		return "", err
	}
	return "A new VM asks for the driver's LiveMigrateIfPossible. With no apply, it is born with LiveMigrate.", s.expectStrategy(ctx, newcomerPath, "LiveMigrate")
}

func (s *stage) destroy(ctx context.Context) (string, error) {
	if _, err := s.run(ctx, nil, "destroy", "-auto-approve"); err != nil {
		return "", err
	}
	if s.rancher.Cluster("prod") != nil {
		return "", errors.New("the cluster is still there")
	}
	if err := s.expectStrategy(ctx, newcomerPath, "LiveMigrateIfPossible"); err != nil {
		return "", err
	}
	return "The cluster, the account, its binding and the Secret are gone, and both VMs have their own values back.", s.expect(ctx, "LiveMigrateIfPossible", false)
}
