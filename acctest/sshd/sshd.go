// Package sshd runs a real OpenSSH server on loopback.
//
// The test holds the port and hands each connection to "sshd -i", so it can
// count connections, drop them, and play a host that is still booting.
package sshd

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"

	"terraform-provider-farrier/acctest/process"
	"terraform-provider-farrier/acctest/tools"
)

// Host is the address of every server.
const Host = "127.0.0.1"

// A Server accepts one user with one key.
type Server struct {
	Port int
	User string
	Key  Key    // the user's
	Dir  string // where commands run; programs in it come first in their PATH

	// HostKey is Ed25519. The server also has an ECDSA key, which a Go client would choose unless told otherwise.
	HostKey Key

	t       testing.TB
	command []string

	mu       sync.Mutex
	down     bool
	refused  int
	accepted int
	open     []func()
}

// A Key is an SSH key pair.
type Key struct {
	Private string // in OpenSSH's format
	Public  string // as a line of authorized_keys
	Raw     any
	Signer  ssh.Signer
}

// NewKey makes an Ed25519 key.
func NewKey(t testing.TB) Key {
	t.Helper()
	_, raw, err := ed25519.GenerateKey(rand.Reader)
	check(t, err)
	return encode(t, raw)
}

func encode(t testing.TB, raw any) Key {
	t.Helper()
	block, err := ssh.MarshalPrivateKey(raw, "")
	check(t, err)
	signer, err := ssh.NewSignerFromKey(raw)
	check(t, err)
	public := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
	return Key{Private: string(pem.EncodeToMemory(block)), Public: public, Raw: raw, Signer: signer}
}

// Start starts a server that lasts as long as the test. settings are lines of sshd_config, and win over the defaults.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{Key: NewKey(t), HostKey: NewKey(t), t: t}
	var err error
	s.Dir, err = os.MkdirTemp("", "farrier-sshd-") //nolint:usetesting // t.TempDir has the test's name in it, which sshd_config would need quoted
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(s.Dir)) })

	program := tools.SSHD.Require(t)
	other, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(t, err)
	config := s.WriteFile("sshd_config", strings.Join(append(settings,
		"HostKey "+s.WriteFile("host_ecdsa", encode(t, other).Private),
		"HostKey "+s.WriteFile("host_ed25519", s.HostKey.Private),
		"AuthorizedKeysFile "+s.WriteFile("authorized_keys", s.Key.Public),
		fmt.Sprintf(`SetEnv "PATH=%s:/usr/bin:/bin:%s"`, s.Dir, filepath.Dir(program)), // scp is beside sshd
		"ForceCommand cd "+s.Dir+` && exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"`,
		"PermitOpen "+Host+":*",
		"AuthenticationMethods publickey",
		"PermitUserRC no",
		"StrictModes no",
		"LogLevel VERBOSE",
	), "\n")+"\n")
	s.command = []string{program, "-i", "-f", config, "-E", s.WriteFile("log", "")}
	s.chooseUser()

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(Host)})
	check(t, err)
	s.Port = listener.Addr().(*net.TCPAddr).Port
	var serving sync.WaitGroup
	serving.Go(func() { s.serve(listener) })
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
		s.Drop()
		if t.Failed() {
			log, _ := os.ReadFile(filepath.Join(s.Dir, "log"))
			t.Logf("sshd on port %d:\n%s", s.Port, log)
		}
	})
	return s
}

// chooseUser lets in whoever runs the test. Run by root, sshd wants a system account and a directory in /var.
// So root gets a private namespace in which it is an ordinary user, and the machine is left as it was.
func (s *Server) chooseUser() {
	if os.Geteuid() != 0 {
		current, err := user.Current()
		check(s.t, err)
		s.User = current.Username
		return
	}
	s.User = "farrier"
	// Every group from outside shows as 65534. With that as the user's, and no group "tty", sshd need not chown a terminal.
	s.WriteFile("passwd", fmt.Sprintf("%s:x:1000:65534::%s:/bin/sh\n", s.User, s.Dir))
	s.WriteFile("group", s.User+":x:65534:\n")
	enter := []string{
		"unshare", "--map-user=1000", "--map-group=65534", "--mount", "--keep-caps",
		"sh", "-c", `mount -n --bind "$0/passwd" /etc/passwd && mount -n --bind "$0/group" /etc/group && exec "$@"`, s.Dir,
	}
	if output, err := exec.Command(enter[0], append(enter[1:], "true")...).CombinedOutput(); err != nil {
		s.t.Fatalf("as root, the SSH tests need user namespaces; or run them as an ordinary user: %v: %s", err, output)
	}
	s.command = append(enter, s.command...)
}

func (s *Server) serve(listener *net.TCPListener) {
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		if err := s.handOver(conn); err != nil {
			s.t.Errorf("starting sshd: %v", err)
		}
	}
}

func (s *Server) handOver(conn *net.TCPConn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		s.refused++
		return conn.Close()
	}
	socket, err := conn.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Stdin, cmd.Stdout = socket, socket
	sshd, err := process.Start(cmd)
	if err != nil {
		return err
	}
	// sshd's children share the socket, so only a shutdown is sure to end the connection.
	hangUp := func() {
		_ = conn.CloseWrite() // fails only if it is closed already
		_ = conn.Close()
	}
	go func() {
		<-sshd.Done()
		hangUp()
	}()
	s.accepted++
	s.open = append(s.open, func() { hangUp(); sshd.Kill() })
	return nil
}

// WriteFile writes a file in Dir, which only the user may read and run, and returns its path.
func (s *Server) WriteFile(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Dir, name)
	check(s.t, os.WriteFile(path+".new", []byte(content), 0o700))
	check(s.t, os.Rename(path+".new", path))
	return path
}

// KnownHosts returns the server's line for a known_hosts file.
func (s *Server) KnownHosts() string {
	return fmt.Sprintf("[%s]:%d %s", Host, s.Port, s.HostKey.Public)
}

// Drop cuts every open connection.
func (s *Server) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cut := range s.open {
		cut()
	}
	s.open = nil
}

// SetDown makes the server hang up on new connections, or stop doing so.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Accepted returns how many connections have reached sshd.
func (s *Server) Accepted() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.accepted
}

// Refused returns how many connections came while the server was down.
func (s *Server) Refused() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refused
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
