package standin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

const (
	registrationSecret = "crt-token-default-token"
	rotation           = 30 * 24 * time.Hour // from 2.15
)

// Joins lists the arguments with which each node has run the cluster's registration command.
func (c *Cluster) Joins() [][]string {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	return slices.Clone(c.joins)
}

// createRegistration stores the token as recent releases do: in a Secret, with a placeholder in the commands.
func (w *world) createRegistration(ctx context.Context, c *Cluster) error {
	if err := w.local.ensureNamespace(ctx, c.ID); err != nil {
		return err
	}
	_, err := w.local.ensure(ctx, secrets, "Secret", object{
		"metadata":   object{"namespace": c.ID, "name": registrationSecret},
		"stringData": object{"token": c.RegistrationToken},
	})
	if err != nil {
		return err
	}
	status := registrationCommands(w.serverURL, w.caCert, c.ID, "{token}")
	status["token"], status["tokenSecretName"], status["expiresAt"] = "", registrationSecret, timestamp(time.Now().Add(rotation))
	_, err = w.local.ensure(ctx, registrationTokens, "ClusterRegistrationToken", object{
		"metadata": object{"namespace": c.ID, "name": "default-token"},
		"spec":     object{"clusterName": c.ID},
		"status":   status,
	})
	return err
}

func registrationCommands(server, caCert, id, token string) object {
	manifest := fmt.Sprintf("%s/v3/import/%s_%s.yaml", server, token, id)
	checksum := sha256.Sum256([]byte(caCert))
	linux := fmt.Sprintf("-fL %s/system-agent-install.sh | sudo  sh -s - --server %[1]s --label 'cattle.io/os=linux' --token %s --ca-checksum %x",
		server, token, checksum)
	windows := fmt.Sprintf("-fL %s/wins-agent-install.ps1 -o install.ps1; Set-ExecutionPolicy Bypass -Scope Process -Force; "+
		"./install.ps1 -Server %[1]s -Label 'cattle.io/os=windows' -Token %s -Worker -CaChecksum %x", server, token, checksum)
	return object{
		"manifestUrl":                manifest,
		"command":                    "kubectl apply -f " + manifest,
		"insecureCommand":            "curl --insecure -sfL " + manifest + " | kubectl apply -f -",
		"nodeCommand":                " curl " + linux,
		"insecureNodeCommand":        " curl --insecure " + linux,
		"windowsNodeCommand":         " curl.exe " + windows,
		"insecureWindowsNodeCommand": " curl.exe --insecure " + windows,
	}
}

func (r *Rancher) getRegistration(w http.ResponseWriter, req *http.Request, caller Token) {
	id, name, _ := strings.Cut(req.PathValue("id"), ":")
	obj, err := r.world.local.as(caller.user).get(req.Context(), registrationTokens, id, name)
	if err != nil {
		r.relay(w, err)
		return
	}
	view := object{}
	if c := r.world.cluster(id); c != nil {
		if server := r.setting("server-url"); server != "" {
			view = registrationCommands(server, r.CACert, id, c.RegistrationToken)
		}
		view["token"] = c.RegistrationToken
	}
	view["name"], view["clusterId"], view["state"] = name, id, "active"
	if r.tokenInSecret() {
		view["tokenSecretName"] = registrationSecret
	}
	if r.since("2.15") {
		view["expiresAt"] = text(obj.Object, "status", "expiresAt")
	}
	r.replyNorman(w, http.StatusOK, r.normanView("clusterRegistrationToken", id+":"+name, obj.GetCreationTimestamp().Time, view))
}

func (r *Rancher) tokenInSecret() bool {
	return r.since("2.14.4") || r.since("2.13.8") && !r.since("2.14")
}

// installScript installs nothing. It reports its arguments, which is how the node joins.
func (r *Rancher) installScript(w http.ResponseWriter, _ *http.Request) {
	_, _ = fmt.Fprintf(w, "printf '%%s\\0' \"$@\" | curl --insecure -fsS --data-binary @- %s\n", shellescape.Quote(r.URL+"/v3/connect/agent"))
}

func (r *Rancher) join(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	args := strings.Split(strings.TrimSuffix(string(body), "\x00"), "\x00")
	c := r.world.find(func(c *Cluster) bool { return slices.Contains(args, c.RegistrationToken) })
	if err != nil || c == nil {
		mustAuthenticate(w)
		return
	}
	err = c.change(req.Context(), func() {
		c.joins = append(c.joins, args)
		if c.pending != nil {
			c.attach(c.pending)
		}
	})
	if err != nil {
		r.relay(w, err)
	}
}
