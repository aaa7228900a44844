package cloudcredential

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"terraform-provider-farrier/internal/base/failure"
	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/rancher"
	"terraform-provider-farrier/internal/run/scope"
)

const (
	kubeconfigField  = "kubeconfigContent"
	clusterIDField   = "clusterId"
	clusterTypeField = "clusterType"
	importedCluster  = "imported"

	// tokensAnnotation lists the tokens that Farrier has made for this credential and not yet revoked. It is written in
	// one request with the kubeconfig, so that no crash loses track of one.
	tokensAnnotation = "farrier.io/tokens"
	// checksumAnnotation has the digest of the kubeconfig whose token Rancher has adopted.
	checksumAnnotation = "management.cattle.io/harvester-token-checksum"
	// expiryAnnotation is what the dashboard shows before Rancher 2.12, in milliseconds since the epoch.
	expiryAnnotation = "rancher.io/expiration-timestamp"

	// adoptionWait is how long Rancher gets to adopt a token. It never does if its Harvester feature is off.
	adoptionWait = 10 * time.Second
)

// What State.Drift lists beside the Secret's paths.
const (
	driftSecret        = "secret"
	driftToken         = "token"
	driftExpiry        = "expires_at"
	driftPreviousToken = "previous_token"
)

// kubeconfigIn gives the kubeconfig of a Secret, which may be nil.
func kubeconfigIn(secret *unstructured.Unstructured) rancher.Kubeconfig {
	return rancher.ParseKubeconfig(kube.SecretData(secret)[HarvesterDriver+keyInfix+kubeconfigField])
}

// tokensWith names the tokens that Farrier has made and may not have revoked, the newest last. The Secret may be nil.
// Someone may have edited or deleted it, and a run may have died before it saved the state, so both are asked.
func (s State) tokensWith(secret *unstructured.Unstructured) (tokens []string) {
	if secret != nil {
		tokens = strings.Fields(secret.GetAnnotations()[tokensAnnotation])
	}
	if s.Token != "" && !slices.Contains(tokens, s.Token) {
		tokens = slices.Insert(tokens, 0, s.Token)
	}
	return tokens
}

// withKubeconfig gives the spec of a Harvester credential with its fields filled in.
func (s Spec) withKubeconfig(clusterID string, kubeconfig rancher.Kubeconfig) Spec {
	s.Config = map[string]string{clusterIDField: clusterID, clusterTypeField: importedCluster}
	s.WriteOnly = map[string]string{kubeconfigField: kubeconfig.Content}
	return s
}

// checkKubeconfig gives the drift for which a kubeconfig must be renewed, or "", and when it expires. One that does not go
// through Rancher cannot be judged.
func checkKubeconfig(ctx context.Context, in *scope.Scope, kubeconfig rancher.Kubeconfig) (drift string, expiresAt time.Time, err error) {
	if kubeconfig.Content == "" {
		return driftToken, time.Time{}, nil
	}
	if kubeconfig.TokenName == "" {
		return "", time.Time{}, nil
	}
	api, err := in.Run.Clusters.Rancher(ctx)
	if err != nil {
		return "", time.Time{}, err
	}
	validity, err := api.CheckKubeconfig(ctx, kubeconfig)
	switch {
	case err != nil:
		return "", time.Time{}, fmt.Errorf("checking the token %s: %w", kubeconfig.TokenName, err)
	case !validity.Works:
		drift = driftToken
	case validity.TTL > 0 && time.Until(validity.ExpiresAt) < validity.TTL/3:
		drift = driftExpiry
	}
	return drift, validity.ExpiresAt, nil
}

// awaitAdoption waits for Rancher to lift the expiry of the kubeconfig's token. If it does not, the token expires, which
// is drift in good time.
func awaitAdoption(ctx context.Context, client *kube.Client, ref kube.Ref, kubeconfig rancher.Kubeconfig) {
	ctx, cancel := context.WithTimeout(ctx, adoptionWait)
	defer cancel()
	checksum := sha256.Sum256([]byte(kubeconfig.Content))
	_, _ = client.Await(ctx, ref, func(live *unstructured.Unstructured) (bool, error) {
		return live == nil || live.GetAnnotations()[checksumAnnotation] == hex.EncodeToString(checksum[:]), nil
	})
}

// holds reports whether the Secret has the token at this moment.
func holds(ctx context.Context, client *kube.Client, ref kube.Ref, token string) (bool, error) {
	live, err := client.Get(ctx, ref)
	return kubeconfigIn(live).TokenName == token, failure.Unless(err, failure.Gone)
}

// retire ends what a Secret held before it got another kubeconfig, or was deleted. It revokes only the tokens that Farrier
// has made, since another may be in a second credential too.
func retire(ctx context.Context, in *scope.Scope, id string, former rancher.Kubeconfig, tokens []string) error {
	for _, name := range tokens {
		kubeconfig := rancher.Kubeconfig{TokenName: name}
		if name == former.TokenName {
			kubeconfig = former
		}
		api, err := in.Run.Clusters.Rancher(ctx)
		if err == nil {
			err = api.RevokeKubeconfig(ctx, kubeconfig)
		}
		if err != nil {
			return fmt.Errorf("the token %s of the cloud credential %s is still valid, so try again: %w", name, id, err)
		}
	}
	if former.TokenName == "" || slices.Contains(tokens, former.TokenName) {
		return nil
	}
	drift, _, err := checkKubeconfig(ctx, in, former)
	if err == nil && drift != driftToken {
		in.Warn("A token is still valid", fmt.Sprintf("The cloud credential %s held the token %s, which Farrier did not make and so did not revoke. "+
			"Unless something else uses it, delete it in Rancher, under Account & API Keys.", id, former.TokenName))
	}
	return nil
}
