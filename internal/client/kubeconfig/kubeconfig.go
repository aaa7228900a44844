// Package kubeconfig reads and writes kubeconfigs, and keeps their credentials out of errors.
package kubeconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"terraform-provider-farrier/internal/base/document"
)

func Parse(text string) (*api.Config, error) {
	if err := document.CheckLimits(text); err != nil {
		return nil, fmt.Errorf("not a valid kubeconfig: %w", err)
	}
	config, err := clientcmd.Load([]byte(text))
	if err != nil {
		return nil, explain(text)
	}
	return config, nil
}

// Load reads and merges kubeconfig files as kubectl does, but each must exist. A leading ~ is the home folder.
func Load(paths []string) (*api.Config, error) {
	rules := clientcmd.ClientConfigLoadingRules{}
	for _, path := range paths {
		path, err := ExpandHome(path)
		if err != nil {
			return nil, err
		}
		if err := checkFile(path); err != nil {
			if strings.Contains(path, "\n") {
				return nil, fmt.Errorf("this is text and not a path; give a kubeconfig's text as kubeconfig")
			}
			return nil, err
		}
		rules.Precedence = append(rules.Precedence, path)
	}
	config, err := rules.Load()
	if err != nil {
		// Each file has parsed, and client-go's error could quote the credentials of a pipe.
		return nil, fmt.Errorf("%s: not a valid kubeconfig: check it with kubectl config view", strings.Join(paths, ", "))
	}
	return config, nil
}

// checkFile checks that a file parses. It skips a pipe, which can be read only once.
func checkFile(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if _, err := Parse(string(text)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// ExpandHome replaces the leading ~ of a path, which Terraform leaves as it is.
func ExpandHome(path string) (string, error) {
	rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/")
	if !ok {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}

// Access is a bearer token with the address and TLS settings of its server.
type Access struct {
	// Name is that of the cluster, the user and the context.
	Name, Namespace string
	Server, CA      string
	ServerName      string
	Insecure        bool
	Token           string
}

// Text writes the kubeconfig. The same access always gives the same bytes.
func (a Access) Text() (string, error) {
	text, err := clientcmd.Write(api.Config{
		Clusters:       map[string]*api.Cluster{a.Name: {Server: a.Server, TLSServerName: a.ServerName, CertificateAuthorityData: []byte(a.CA), InsecureSkipTLSVerify: a.Insecure}},
		AuthInfos:      map[string]*api.AuthInfo{a.Name: {Token: a.Token}},
		Contexts:       map[string]*api.Context{a.Name: {Cluster: a.Name, AuthInfo: a.Name, Namespace: a.Namespace}},
		CurrentContext: a.Name,
	})
	return string(text), err
}
