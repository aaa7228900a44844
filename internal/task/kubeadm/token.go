// Package kubeadm makes the bootstrap tokens with which machines join a kubeadm cluster,
// and finds the address and the CA hash that go with them.
//
// A Token is only text. Issuing it creates its Secret in kube-system, which makes it valid, and revoking it deletes that.
package kubeadm

import (
	"crypto/rand"
	"errors"
	"regexp"
	"strings"
)

// Token is a bootstrap token. Its ID is public: the cluster shows it to anyone, in cluster-info.
type Token struct {
	ID     string
	Secret string
}

var tokenPattern = regexp.MustCompile(`^([a-z0-9]{6})\.([a-z0-9]{16})$`)

// ParseToken reads a token, without the white space or byte order mark that a file may put around it.
func ParseToken(text string) (Token, error) {
	parts := tokenPattern.FindStringSubmatch(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")))
	if parts == nil {
		return Token{}, errors.New(`a bootstrap token is 6 lower-case letters or digits, a dot, and 16 more; "kubeadm token generate" makes one`)
	}
	return Token{ID: parts[1], Secret: parts[2]}, nil
}

// NewToken makes a random token, whose secret has 80 bits.
func NewToken() Token {
	random := strings.ToLower(rand.Text())
	return Token{ID: random[:6], Secret: random[6:22]}
}

// Text gives the token as kubeadm takes it.
func (t Token) Text() string { return t.ID + "." + t.Secret }
