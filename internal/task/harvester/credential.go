package harvester

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"terraform-provider-farrier/internal/client/kube"
	"terraform-provider-farrier/internal/client/kubeconfig"
)

// Credential is all that a cloud provider's kubeconfig says.
type Credential struct{ Server, CA, Token, Namespace string }

// Kubeconfig writes the credential as Harvester does. The bytes depend on nothing else, so neither the route nor
// Harvester's version can restart a guest's nodes.
func (c Credential) Kubeconfig() (string, error) {
	return kubeconfig.Access{Name: "default", Namespace: c.Namespace, Server: c.Server, CA: c.CA, Token: c.Token}.Text()
}

// ParseCredential reads the current context of a kubeconfig.
func ParseCredential(text string) (Credential, error) {
	config, err := kubeconfig.Parse(text)
	if err != nil {
		return Credential{}, err
	}
	context := config.Contexts[config.CurrentContext]
	if context == nil {
		return Credential{}, errors.New("the kubeconfig has no current context")
	}
	cluster, user := config.Clusters[context.Cluster], config.AuthInfos[context.AuthInfo]
	hasServer := cluster != nil && cluster.Server != ""
	hasToken := user != nil && user.Token != ""
	if !hasServer || !hasToken {
		return Credential{}, errors.New("the kubeconfig has no server or no token")
	}
	return Credential{Server: cluster.Server, CA: string(cluster.CertificateAuthorityData), Token: user.Token, Namespace: context.Namespace}, nil
}

// credentialIn reads a token Secret. The token is empty until Kubernetes has filled it in.
func credentialIn(secret *unstructured.Unstructured, server string) Credential {
	data := kube.SecretData(secret)
	return Credential{Server: server, CA: data["ca.crt"], Token: data["token"], Namespace: stringAt(secret, "metadata", "namespace")}
}

// tokenClaims is the payload of a token: names of objects, none of which helps to guess its signature.
type tokenClaims struct {
	Namespace string    `json:"kubernetes.io/serviceaccount/namespace"`
	Account   string    `json:"kubernetes.io/serviceaccount/service-account.name"`
	UID       types.UID `json:"kubernetes.io/serviceaccount/service-account.uid"`
	Secret    string    `json:"kubernetes.io/serviceaccount/secret.name"`
}

// claimsOf verifies nothing. It gives the zero value for any other kind of token than a token Secret's.
func claimsOf(token string) tokenClaims {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	var claims tokenClaims
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return tokenClaims{}
	}
	standard := Account{Name: claims.Account}.standardToken()
	if claims.Secret == shortened(standard) {
		claims.Secret = standard
	}
	return claims
}

// Account names the account that the token is for. It is the zero value if the token does not say.
func (c Credential) Account() Account {
	claims := claimsOf(c.Token)
	return Account{Namespace: claims.Namespace, Name: claims.Account}
}
