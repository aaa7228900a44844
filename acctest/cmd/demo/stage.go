package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/leak"
	"terraform-provider-farrier/acctest/sandbox"
	"terraform-provider-farrier/acctest/standin"
	"terraform-provider-farrier/acctest/tools"
)

// The second example is the first after the move, and is copied over it.
const (
	example      = "harvester"
	movedExample = "harvester-moved"
)

// What the example names, and what it is to make.
const (
	accountPath = "/api/v1/namespaces/vms/serviceaccounts/prod"
	bindingPath = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/vms-prod"
	secretPath  = "/api/v1/namespaces/fleet-default/secrets/prod-harvester-cloud-provider"
	machinePath = "/apis/kubevirt.io/v1/namespaces/vms/virtualmachines/prod-all-1"
	// newcomerPath is the machine that is created between two applies.
	newcomerPath = "/apis/kubevirt.io/v1/namespaces/vms/virtualmachines/prod-all-2"
)

// The stand-in has no node driver, so the virtual machine that it would create is there from the start.
const scenery = `
{apiVersion: v1, kind: Namespace, metadata: {name: vms}}
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: prod-all-1, namespace: vms, labels: {guestcluster.harvesterhci.io/name: prod}}
spec: {template: {spec: {evictionStrategy: LiveMigrateIfPossible}}}
`

// stage is one API server that plays Rancher's own cluster, Harvester and the guest.
type stage struct {
	cluster   *sandbox.Sandbox
	rancher   *standin.Rancher
	workspace *driver.Workspace

	// evidence is all that the CLI has printed or stored, and tokens are those that nodes were given, oldest first.
	evidence leak.Evidence
	tokens   []string
	// rancher2Tokens are the two that rancher2_cluster_v2 stores.
	rancher2Tokens []string
}

func (s *stage) set(ctx context.Context, cli tools.Tool) (err error) {
	if s.workspace, err = driver.New(cli, tools.Rancher2Provider); err != nil {
		return err
	}
	if s.cluster, err = sandbox.Start(ctx, sandbox.Options{Controllers: true, MutatingPolicies: true}); err != nil {
		return err
	}
	if s.rancher, err = standin.Start(ctx, s.cluster.Config()); err != nil {
		return err
	}
	harvester, err := s.rancher.AddHarvester(ctx, "harvester", s.cluster.Config(), "v1.7.0")
	if err != nil {
		return err
	}
	if _, err := s.rancher.AddCloudCredential(ctx, "harvester", harvester); err != nil {
		return err
	}
	if _, err := s.cluster.ApplyYAML(ctx, scenery); err != nil {
		return err
	}
	s.rancher.PlayRollouts(100 * time.Millisecond)
	s.rancher.Prepare("prod", s.cluster.Config())
	environment := s.workspace.Env
	environment["RANCHER_URL"], environment["RANCHER_TOKEN_KEY"], environment["RANCHER_CA_CERTS"] = s.rancher.URL, s.rancher.Admin.Token, s.rancher.CACert
	return s.workspace.CopyExample(example)
}

// strike removes whatever set got as far as making.
func (s *stage) strike() {
	if s.rancher != nil {
		s.rancher.Close()
	}
	if s.cluster != nil {
		s.cluster.Stop()
	}
	if s.workspace != nil {
		_ = s.workspace.Close() // It is below the system's temporary folder, should this fail.
	}
}

// run runs the CLI, and requires that it plans these changes and no others.
func (s *stage) run(ctx context.Context, want map[string]driver.Action, args ...string) (driver.Result, error) {
	result, err := s.workspace.Run(ctx, args...)
	s.evidence.Add("the output of "+args[0], []byte(result.Text()))
	if got := result.Changes(); err == nil && want != nil && !maps.Equal(got, want) {
		err = fmt.Errorf("planned %v, and not %v:\n%s", got, want, result.Text())
	}
	return result, err
}

func (s *stage) expectStrategy(ctx context.Context, path, want string) error {
	body, err := s.cluster.Do(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	var machine map[string]any
	if err := json.Unmarshal(body, &machine); err != nil {
		return err
	}
	got, _, err := unstructured.NestedString(machine, "spec", "template", "spec", "evictionStrategy")
	if err == nil && got != want {
		err = fmt.Errorf("the evictionStrategy of %s is %q, and not %q", path, got, want)
	}
	return err
}

// expect checks the machine's eviction strategy, and whether the account, its binding and the Secret exist.
func (s *stage) expect(ctx context.Context, strategy string, exist bool) error {
	if err := s.expectStrategy(ctx, machinePath, strategy); err != nil {
		return err
	}
	for _, path := range []string{accountPath, bindingPath, secretPath} {
		_, err := s.cluster.Do(ctx, http.MethodGet, path, nil)
		if err != nil && (exist || !apierrors.IsNotFound(err)) {
			return err
		} else if err == nil && !exist {
			return fmt.Errorf("%s is still there", path)
		}
	}
	return nil
}
