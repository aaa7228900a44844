package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"

	"terraform-provider-farrier/acctest/process"
	"terraform-provider-farrier/acctest/tools"
)

// etcd listens on sockets in the sandbox's directory, so it needs no port and
// cannot be mistaken for another sandbox's. It insists on the form host:port.
const (
	etcdSocket = "etcd:0"
	etcdURL    = "unix://" + etcdSocket
	peerURL    = "unix://peer:0"
)

// housekeeping leaves out the controllers that would overwrite the status a test gives to nodes, pods and workloads.
var housekeeping = []string{
	"bootstrap-signer-controller",
	"clusterrole-aggregation-controller",
	"disruption-controller",
	"garbage-collector-controller",
	"namespace-controller",
	"persistentvolume-protection-controller",
	"persistentvolumeclaim-protection-controller",
	"resourcequota-controller",
	"root-ca-certificate-publisher-controller",
	"serviceaccount-controller",
	"serviceaccount-token-controller",
	"token-cleaner-controller",
}

func (s *Sandbox) start(ctx context.Context, options Options) error {
	controllerToken := newToken()
	if err := s.writeFiles(controllerToken); err != nil {
		return err
	}
	if err := s.startEtcd(ctx); err != nil {
		return err
	}
	if err := process.OnFreePort(func(port int) error { return s.startAPIServer(ctx, port, options) }); err != nil {
		return err
	}
	if err := s.write("kubeconfig", s.Kubeconfig(s.Token)); err != nil {
		return err
	}
	if !options.Controllers && len(options.ExtraControllers) == 0 {
		return nil
	}
	if err := s.write("controllers.kubeconfig", s.Kubeconfig(controllerToken)); err != nil {
		return err
	}
	return s.startControllers(ctx, options)
}

func (s *Sandbox) writeFiles(controllerToken string) (err error) {
	if s.authority, err = newAuthority(); err != nil {
		return err
	}
	s.CA = s.authority.pem
	serving, err := s.authority.servingPair()
	if err != nil {
		return err
	}
	accountKey, err := newSigningKey()
	if err != nil {
		return err
	}
	for name, content := range map[string]string{
		"ca.crt":      s.CA,
		"ca.key":      s.authority.keyPEM,
		"serving.crt": serving.Certificate,
		"serving.key": serving.Key,
		"account.key": accountKey,
		"audit.yaml":  auditPolicy,
		"tokens.csv": s.Token + ",admin,admin,system:masters\n" +
			controllerToken + ",system:kube-controller-manager,controllers,system:masters\n",
	} {
		if err := s.write(name, content); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) write(name, content string) error {
	return os.WriteFile(filepath.Join(s.Dir, name), []byte(content), 0o600)
}

func (s *Sandbox) startEtcd(ctx context.Context) error {
	listening := func(context.Context) error {
		_, err := os.Stat(filepath.Join(s.Dir, etcdSocket))
		return err
	}
	return s.serve(ctx, tools.Etcd, listening,
		"--data-dir=etcd-data",
		"--listen-client-urls="+etcdURL,
		"--advertise-client-urls="+etcdURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--enable-grpc-gateway=false",
		"--unsafe-no-fsync",
	)
}

func (s *Sandbox) startAPIServer(ctx context.Context, port int, options Options) (err error) {
	s.Host = "https://" + net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	config := s.Config()
	config.UserAgent = "sandbox"
	if s.client, err = rest.HTTPClientFor(config); err != nil {
		return err
	}
	flags := []string{
		"--etcd-servers=" + etcdURL,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port=" + strconv.Itoa(port),
		"--endpoint-reconciler-type=none", // it refuses a loopback address
		"--tls-cert-file=serving.crt",
		"--tls-private-key-file=serving.key",
		"--client-ca-file=ca.crt",
		"--token-auth-file=tokens.csv",
		"--enable-bootstrap-token-auth",
		"--authorization-mode=Node,RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=account.key",
		"--service-account-signing-key-file=account.key",
		"--service-cluster-ip-range=10.96.0.0/16",
		"--allow-privileged",
		"--enable-priority-and-fairness=false",
		"--profiling=false",
		"--audit-policy-file=audit.yaml",
		"--audit-log-path=" + auditFile,
		"--audit-log-mode=blocking",
		"--audit-log-maxsize=100000", // megabytes: a Mark is an offset, so the log must not rotate
	}
	if options.MutatingPolicies {
		flags = append(flags, "--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true")
	}
	ready := s.answers("/readyz", "/api/v1/namespaces/default", "/api/v1/namespaces/kube-system", "/api/v1/namespaces/kube-public")
	return s.serve(ctx, cmp.Or(options.APIServer, tools.APIServer), ready, append(flags, options.APIServerFlags...)...)
}

func (s *Sandbox) startControllers(ctx context.Context, options Options) error {
	ready := s.answers("/api/v1/namespaces/default/serviceaccounts/default", "/api/v1/namespaces/default/configmaps/kube-root-ca.crt")
	return s.serve(ctx, tools.ControllerManager, ready,
		"--kubeconfig=controllers.kubeconfig",
		"--controllers="+strings.Join(slices.Concat(housekeeping, options.ExtraControllers), ","),
		"--service-account-private-key-file=account.key",
		"--root-ca-file=ca.crt",
		"--cluster-signing-cert-file=ca.crt",
		"--cluster-signing-key-file=ca.key",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=1000",
		"--kube-api-burst=1000",
	)
}

func (s *Sandbox) answers(paths ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, path := range paths {
			if _, err := s.Do(ctx, http.MethodGet, path, nil); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		return nil
	}
}

func (s *Sandbox) serve(ctx context.Context, tool tools.Tool, ready func(context.Context) error, flags ...string) error {
	path, err := tool.Path()
	if err != nil {
		return err
	}
	cmd := exec.Command(path, flags...)
	cmd.Dir = s.Dir
	// Memory is cheaper than the collector's share of two cores. etcd 3.4 wants to be told of an Arm machine.
	cmd.Env = []string{"HOME=" + s.Dir, "GOGC=300", "ETCD_UNSUPPORTED_ARCH=arm64"}

	ctx, cancel := context.WithTimeout(ctx, 2*Patience)
	defer cancel()
	server, err := process.Serve(ctx, cmd, filepath.Join(s.Dir, string(tool)+".log"), ready)
	if err != nil {
		return err
	}
	s.servers = append(s.servers, server)
	return nil
}
