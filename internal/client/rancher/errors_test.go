package rancher

import (
	"net/http"
	"strings"
	"testing"

	"terraform-provider-farrier/internal/base/failure"
)

func FuzzOnlyNotFoundInRanchersOwnShapeIsGone(f *testing.F) {
	for _, seed := range []string{
		`{"type": "error", "status": "401", "message": "must authenticate"}`, `{"type": "error", "status": 404, "fieldName": "id"}`,
		`{"kind": "Status", "details": {"name": "a"}}`, `{"kind": "Status"}`, `{"Code": {"Code": "NotFound"}, "Message": "a"}`, "404 page not found", "",
	} {
		f.Add(uint8(http.StatusNotFound-http.StatusMultipleChoices), seed)
	}
	f.Fuzz(func(t *testing.T, offset uint8, body string) {
		status := http.StatusMultipleChoices + int(offset)
		err := classify(&http.Response{StatusCode: status, Header: http.Header{}}, []byte(body))
		if StatusCode(err) != status {
			t.Errorf("%d became %d", status, StatusCode(err))
		}
		own := strings.Contains(body, `"error"`) || strings.Contains(body, `"Status"`) || strings.Contains(body, `\u`)
		if failure.Is(err, failure.Gone) && (status != http.StatusNotFound || !own) {
			t.Errorf("%d with %q is gone", status, body)
		}
	})
}

func TestAnErrorQuotesOnlyTheMessageAndTheFieldOfRanchersReply(t *testing.T) {
	reply := &http.Response{StatusCode: http.StatusUnprocessableEntity, Status: "422 Unprocessable Entity", Header: http.Header{}}
	err := classify(reply, []byte(`{"type": "error", "message": "too short", "fieldName": "password", "password": "hunter2"}`))
	if want := "422 Unprocessable Entity: too short (password)"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}
