package sandbox

import (
	"encoding/base64"
	"fmt"
	"testing"
)

// PublishClusterInfo does the part of "kubeadm init" that lets a machine find the cluster:
// it makes kube-public/cluster-info, which anyone may read. Controllers signs it for each token.
func (s *Sandbox) PublishClusterInfo(t testing.TB) {
	t.Helper()
	s.Apply(t, fmt.Sprintf(`
apiVersion: v1
kind: ConfigMap
metadata: {namespace: kube-public, name: cluster-info}
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    clusters:
    - name: ""
      cluster: {server: %q, certificate-authority-data: %q}
`, s.Host, base64.StdEncoding.EncodeToString([]byte(s.CA))))
	s.Grant(t, "system:anonymous", Rule{Namespace: "kube-public", Resources: []string{"configmaps"}, Verbs: []string{"get"}})
}
