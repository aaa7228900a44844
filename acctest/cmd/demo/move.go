package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"k8s.io/client-go/tools/clientcmd"

	"terraform-provider-farrier/acctest/driver"
	"terraform-provider-farrier/acctest/leak"
)

// secretsInState searches the present state, without its backups, for every secret that Rancher or Harvester has issued.
func (s *stage) secretsInState() ([]leak.Finding, error) {
	content, err := os.ReadFile(filepath.Join(s.workspace.Dir, driver.StateFile))
	if err != nil {
		return nil, err
	}
	var evidence leak.Evidence
	err = evidence.AddFile(driver.StateFile, content)
	return evidence.Search(slices.Concat(s.tokens, s.rancher2Tokens, s.rancher.Secrets())...), err
}

func (s *stage) findRancher2sTokens(context.Context) (string, error) {
	state, err := s.workspace.State()
	if err != nil {
		return "", err
	}
	text, _ := state.Resources["rancher2_cluster_v2.prod"].Get("kube_config").(string)
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(text))
	if err != nil {
		return "", err
	}
	s.rancher2Tokens = []string{config.BearerToken, s.rancher.Cluster("prod").RegistrationToken}

	found, err := s.secretsInState()
	if err == nil && len(found) != len(s.rancher2Tokens) {
		err = fmt.Errorf("found %d secrets, and rancher2 stores two", len(found))
	}
	return "But rancher2_cluster_v2 has stored a kubeconfig with all of its user's rights, and the join token.", err
}

func (s *stage) move(ctx context.Context) (string, error) {
	cluster := s.rancher.Cluster("prod")
	// The nodes may still be restarting for the repaired token.
	if err := cluster.AwaitRollout(ctx); err != nil {
		return "", err
	}
	before := cluster.Activity()
	if err := s.workspace.CopyExample(movedExample); err != nil {
		return "", err
	}
	result, err := s.run(ctx, nil, "apply", "-auto-approve")
	if err == nil {
		err = cluster.AwaitRollout(ctx)
	}
	switch {
	case err != nil:
		return "", err
	case !result.Says("Old tokens are still valid"):
		return "", fmt.Errorf("the move does not name the old tokens:\n%s", result.Text())
	case s.rancher.Cluster("prod") != cluster, !reflect.DeepEqual(cluster.Activity(), before):
		return "", fmt.Errorf("the move has disturbed the cluster: %+v, and before it %+v", cluster.Activity(), before)
	}
	return "Another prefix and two moved blocks give Farrier the cluster. No node restarts, and no machine is replaced.", nil
}

func (s *stage) findNoSecret(context.Context) (string, error) {
	found, err := s.secretsInState()
	if len(found) > 0 {
		err = errors.Join(err, fmt.Errorf("a secret is left: %v", found))
	}
	return "It holds no secret at all. The move has named the old token, for you to delete.", err
}
