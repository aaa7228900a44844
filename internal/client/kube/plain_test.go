package kube

import "testing"

func TestAMessageQuotesOnlyWhatTheRequestSentAsOrdinary(t *testing.T) {
	request := Request{
		Body: []byte(`{"metadata": {"labels": {"app": "web shop", "bad key": "pin"}}, "spec": {"replicas": -1, "port": 70000, "memory": "2048Mi",
			"paused": true, "url": "db://u:hunter<2>@db", "selector": {"app": "web shop"}}}`),
		Sensitive: []string{"pin", "70000", "true", "hunter<2>"},
	}
	for message, want := range map[string]string{
		`Invalid value: "web shop": no`:                                     "",
		`Invalid value: "bad key": no`:                                      "",
		`Invalid value: -1: must be true`:                                   "",
		`Invalid value: "2Gi": too much`:                                    "",
		`Invalid value: "object": a rule`:                                   "",
		`Invalid value: {"matchLabels":{"app":"web shop"}}: no`:             "",
		`Invalid value: v1.Selector{L:map[string]string{"app":"web shop"}}`: "",
		`expected string, got &value.valueUnstructured{Value:-1}`:           "",
		`Invalid value: "pin": no`:                                          `Invalid value: (hidden): no`,
		`Invalid value: 70000: no`:                                          `Invalid value: (hidden): no`,
		`Invalid value: true: no`:                                           `Invalid value: (hidden): no`,
		`Invalid value: "db://u:hunter<2>@db": no`:                          `Invalid value: (hidden): no`,
		`Invalid value: "another writer's": no`:                             `Invalid value: (hidden): no`,
		`Invalid value: theirs: no`:                                         `Invalid value: (hidden): no`,
		`Invalid value: {"a":"web shop","b":"theirs"}: no`:                  `Invalid value: (hidden): no`,
		`Invalid value: []byte{0x70, 0x69, 0x6e}: no`:                       `Invalid value: (hidden): no`,
		`Invalid value: v1.Port{Name:"web shop", Port:70000}: no`:           `Invalid value: (hidden): no`,
		`expected boolean, got &{pin}`:                                      `expected boolean, got (hidden)`,
		`invalid character '0' after`:                                       `invalid character (hidden) after`,
		`no "pin", hunter\u003c2\u003e, hunter%3C2%3E or aHVudGVyPDI+`:      `no (hidden), (hidden), (hidden) or (hidden)`,
	} {
		if want == "" {
			want = message
		}
		if got := request.redaction().message(message); got != want {
			t.Errorf("%s became %s", message, got)
		}
	}
}
