package harvester

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"terraform-provider-farrier/internal/client/kube"
)

// errRefused is the cluster's own answer that a token is dead. Any other failure to verify one means "could not tell".
var errRefused = errors.New("the cluster refuses the token")

// errUndecided is a review that failed for a reason of the cluster's own, such as etcd or a webhook being away.
var errUndecided = errors.New("its API server could not decide")

// refusalMessage matches what Kubernetes says of a service account's token that it refuses. A TokenReview has no other
// way of telling that from a failure to check it: both are "authenticated: false" with an error.
var refusalMessage = regexp.MustCompile(`^(invalid bearer token)?$|go-jose|no keys found|claim is|does not match|has been (invalidated|deleted|marked invalid)|serviceaccounts? "[^"]*" not found`)

// verify tries a token by the route that the provider was given. The server in its kubeconfig is not asked: that is
// the VIP, or the user's stand-in for it, which only guests need to reach.
func (c Cluster) verify(ctx context.Context, token string) error {
	if c.ViaRancher {
		return c.review(ctx, token)
	}
	asAccount, err := c.WithToken(token)
	if err != nil {
		return err
	}
	_, err = asAccount.Do(ctx, kube.Request{Method: http.MethodGet, Path: "/api", Sensitive: []string{token}})
	if err == nil {
		return nil
	}
	// A gateway that takes only its own tokens, as behind a kubeconfig from Harvester's UI, refuses a live one too.
	reviewed := c.review(ctx, token)
	if reviewed == nil || errors.Is(reviewed, errRefused) || errors.Is(reviewed, errUndecided) {
		return reviewed
	}
	// Without a review, a 401 counts only if it is the API server's own. A URL with a path is a gateway's.
	server, _ := url.Parse(c.Server())
	isDirect := server != nil && server.Path == ""
	if isDirect && apierrors.IsUnauthorized(err) {
		return errRefused
	}
	return reviewed
}

func (c Cluster) review(ctx context.Context, token string) error {
	body := toJSON(map[string]any{"spec": map[string]string{"token": token}})
	reply, err := c.Do(ctx, kube.Request{Method: http.MethodPost, Path: "/apis/authentication.k8s.io/v1/tokenreviews", Body: body, Sensitive: []string{token}})
	if err != nil {
		return err
	}
	var review struct {
		Kind   string
		Status struct {
			Authenticated bool
			Error         string
		}
	}
	switch {
	case json.Unmarshal(reply, &review) != nil, review.Kind != "TokenReview":
		return fmt.Errorf("cluster %q: the reply is not a TokenReview", c.Name())
	case review.Status.Authenticated:
		return nil
	case refusalMessage.MatchString(review.Status.Error):
		return errRefused
	}
	return fmt.Errorf("cluster %q: %w: %s", c.Name(), errUndecided, strings.ReplaceAll(review.Status.Error, token, "(hidden)"))
}

func describeUntried(err error) string { return "the token could not be tried: " + err.Error() }

// WarnOfUnchecked says what could not be checked of a kubeconfig, such as that of `guest cluster "prod"`.
func WarnOfUnchecked(warn func(summary, detail string), whose string, unchecked []string) {
	if len(unchecked) > 0 {
		warn("Could not tell whether the kubeconfig works", "The kubeconfig of "+whose+" was not fully checked:\n\n  "+strings.Join(unchecked, "\n  "))
	}
}
