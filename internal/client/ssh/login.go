package ssh

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// authMethods gives the ways to log in to a hop. The agent's keys work until ctx ends.
func (c Config) authMethods(ctx context.Context, h hop) ([]ssh.AuthMethod, error) {
	var signers []ssh.Signer
	if h.PrivateKey != "" || h.PrivateKeyPath != "" {
		signer, err := h.signer()
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	if c.Agent {
		held, err := agentSigners(ctx)
		if err != nil {
			return nil, fmt.Errorf("agent = true, but %w", err)
		}
		signers = append(signers, held...)
	}

	// The library tries each kind of method once, so all the keys have to be in one.
	methods := []ssh.AuthMethod{ssh.PublicKeys(signers...)}
	if h.Password != "" {
		methods = append(methods, ssh.Password(h.Password), ssh.KeyboardInteractive(h.answer))
	}
	return methods, nil
}

// answer serves hosts that ask for the password through PAM.
func (h hop) answer(_, _ string, questions []string, echoed []bool) ([]string, error) {
	answers := make([]string, len(questions))
	for i := range questions {
		if !echoed[i] {
			answers[i] = h.Password
		}
	}
	return answers, nil
}

func (h hop) signer() (ssh.Signer, error) {
	argument, text := h.keyPrefix+"private_key", h.PrivateKey
	if h.PrivateKeyPath != "" {
		argument += "_path"
		var err error
		text, err = readFile(h.PrivateKeyPath)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", argument, err)
		}
	}
	key := []byte(strings.Join(lines(text), "\n"))
	signer, err := ssh.ParsePrivateKey(key)
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted {
		if h.Passphrase == "" {
			return nil, fmt.Errorf("%s is encrypted; set %sprivate_key_passphrase", argument, h.keyPrefix)
		}
		signer, err = ssh.ParsePrivateKeyWithPassphrase(key, []byte(h.Passphrase))
	}
	switch {
	case errors.Is(err, x509.IncorrectPasswordError):
		return nil, fmt.Errorf("%sprivate_key_passphrase does not decrypt %s", h.keyPrefix, argument)
	case err != nil:
		// The parser's message may quote the key.
		return nil, fmt.Errorf("%s is not a whole private key in OpenSSH's or PEM format; a .pub or .ppk file will not do", argument)
	}
	return signer, nil
}

func agentSigners(ctx context.Context) ([]ssh.Signer, error) {
	socket := os.Getenv("SSH_AUTH_SOCK")
	if socket == "" {
		return nil, errors.New("SSH_AUTH_SOCK is not set; start ssh-agent")
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("the agent does not answer: %w", err)
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	signers, err := agent.NewClient(conn).Signers()
	if err != nil {
		return nil, fmt.Errorf("the agent does not list its keys: %w", err)
	}
	return signers, nil
}
