package failure_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"terraform-provider-farrier/internal/base/failure"
)

func TestWhatAReplyMeansDependsOnWhoSentIt(t *testing.T) {
	for _, reply := range []struct {
		code            int
		authoritative   bool
		kind            failure.Kind
		transient, dead bool
	}{
		{401, true, failure.Forbidden, false, false},
		{403, false, failure.Forbidden, false, false},
		{404, true, failure.Gone, false, false},
		{404, false, failure.Unreachable, true, true},
		{409, true, failure.Refused, false, false},
		{429, true, failure.Unreachable, true, false},
		{429, false, failure.Unreachable, true, false},
		{500, true, failure.Refused, true, false},
		{500, false, failure.Unreachable, true, true},
		{503, true, failure.Unreachable, true, false},
		{503, false, failure.Unreachable, true, true},
	} {
		err := fmt.Errorf("wrapped: %w", failure.FromReply(&http.Response{StatusCode: reply.code}, reply.authoritative, errors.New("no")))
		if !failure.Is(err, reply.kind) || failure.Of(err).Transient != reply.transient || failure.Dead(err) != reply.dead {
			t.Errorf("%+v is %+v", reply, failure.Of(err))
		}
	}
}

func TestAnExpiredCredentialIsNotTakenForALackOfRights(t *testing.T) {
	for code, want := range map[int]bool{401: false, 403: true, 404: false} {
		err := fmt.Errorf("wrapped: %w", failure.FromReply(&http.Response{StatusCode: code}, false, errors.New("no")))
		if failure.IsDenied(err) != want || (failure.UnlessDenied(err) == nil) != want {
			t.Errorf("%d: IsDenied is %t, and UnlessDenied gives %v", code, failure.IsDenied(err), failure.UnlessDenied(err))
		}
	}
}
