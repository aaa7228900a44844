package ssh

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// hostKeyPolicy is how one host's key is verified.
type hostKeyPolicy struct {
	verify ssh.HostKeyCallback
	// known are the types of key to ask for first. A host has several keys, and the user seldom knows them all.
	known []string
}

func (c Config) hostKeyPolicy(h hop) (hostKeyPolicy, error) {
	switch {
	case h.HostKey != "":
		return h.pinnedPolicy()
	case c.KnownHostsPath != "":
		return h.knownHostsPolicy(c.KnownHostsPath)
	}
	return hostKeyPolicy{verify: ssh.InsecureIgnoreHostKey()}, nil // Validate has seen insecure_ignore_host_key
}

// algorithms lists the known types first. The others follow, so that a mismatch still has a fingerprint to show.
func (t hostKeyPolicy) algorithms() []string {
	var first, others []string
	for _, algorithm := range ssh.SupportedAlgorithms().HostKeys {
		keyType := algorithm
		switch {
		case strings.Contains(algorithm, "-cert-"):
			keyType = certificates
		case algorithm == ssh.KeyAlgoRSASHA256, algorithm == ssh.KeyAlgoRSASHA512:
			keyType = ssh.KeyAlgoRSA
		}
		if slices.Contains(t.known, keyType) {
			first = append(first, algorithm)
		} else if keyType != certificates {
			others = append(others, algorithm)
		}
	}
	return append(first, others...)
}

// certificates is the marker of an authority in known_hosts, and stands for all the types that one may sign.
const certificates = "@cert-authority"

// pinnedKeys reads host_key: lines of a .pub file, of known_hosts or of ssh-keyscan's output.
func (h hop) pinnedKeys() ([]ssh.PublicKey, error) {
	var keys []ssh.PublicKey
	for i, line := range lines(h.HostKey) {
		if line == "" || line[0] == '#' {
			continue
		}
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		if err != nil || line[0] == '@' {
			return nil, fmt.Errorf(`line %d of %shost_key is not a public host key such as "ssh-ed25519 AAAA..."; for a file, use known_hosts_path`, i+1, h.prefix)
		}
		keys = append(keys, key)
	}
	if len(keys) == 0 {
		return nil, fmt.Errorf("%shost_key holds no host key", h.prefix)
	}
	return keys, nil
}

func (h hop) pinnedPolicy() (hostKeyPolicy, error) {
	keys, err := h.pinnedKeys()
	t := hostKeyPolicy{verify: func(_ string, _ net.Addr, offered ssh.PublicKey) error {
		if slices.ContainsFunc(keys, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), offered.Marshal()) }) {
			return nil
		}
		return h.mismatch(offered, h.prefix+"host_key")
	}}
	for _, key := range keys {
		t.known = append(t.known, key.Type())
	}
	return t, err
}

func (h hop) knownHostsPolicy(path string) (hostKeyPolicy, error) {
	text, err := readFile(path)
	if err != nil {
		return hostKeyPolicy{}, fmt.Errorf("known_hosts_path: %w", err)
	}
	entries := lines(text)
	check, err := parseKnownHosts(entries)
	if err != nil {
		return hostKeyPolicy{}, fmt.Errorf("known_hosts_path %s: %w", path, err)
	}

	t := hostKeyPolicy{verify: func(address string, remote net.Addr, offered ssh.PublicKey) error {
		err := check(address, remote, offered)
		unknown, isKeyError := errors.AsType[*knownhosts.KeyError](err)
		switch {
		case err == nil:
			return nil
		case !isKeyError:
			return fmt.Errorf("%s refuses the host key of %s (%s): %w", path, h, describe(offered), err)
		case len(unknown.Want) > 0:
			return h.mismatch(offered, fmt.Sprintf("line %d of %s", unknown.Want[0].Line, path))
		}
		return fmt.Errorf("%s has no host key for %s, which offers %s; if that is right, add it there or set %shost_key",
			path, knownhosts.Normalize(address), describe(offered), h.prefix)
	}}

	// The library lists the keys that it knows for a host only when it refuses another, so offer it a dummy.
	dummyKey, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize)) // Only a wrong size fails.
	if refusal, ok := errors.AsType[*knownhosts.KeyError](check(h.address(), &net.TCPAddr{}, dummyKey)); ok {
		for _, known := range refusal.Want {
			if strings.HasPrefix(entries[known.Line-1], certificates) {
				t.known = append(t.known, certificates)
			} else {
				t.known = append(t.known, known.Key.Type())
			}
		}
	}
	return t, nil
}

// parseKnownHosts goes through a file, because the library reads nothing else. Host keys are not secret.
func parseKnownHosts(entries []string) (ssh.HostKeyCallback, error) {
	file, err := os.CreateTemp("", "known_hosts")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(strings.Join(entries, "\n"))
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	check, err := knownhosts.New(file.Name())
	if err != nil {
		// The library's message names the copy, and may quote a private key that was given by mistake.
		return nil, errors.New("it is not a known_hosts file")
	}
	return check, nil
}

func (h hop) mismatch(offered ssh.PublicKey, source string) error {
	return fmt.Errorf("the host key of %s is %s, which does not match %s. If the machine was rebuilt, update that; if not, something else answers at its address",
		h, describe(offered), source)
}

func describe(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }
