package redact

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"
)

func TestAnAddressLosesWhatMayBeSecret(t *testing.T) {
	for address, want := range map[string]string{
		"https://user:ZQ@host:6443/k8s/c-1?token=ZQ#ZQ": "https://host:6443/k8s/c-1",
		"user:ZQ@host":           "host",
		"s3://key:Z/Q@ZQ@bucket": "s3://bucket",
		"http://user:Z?Q@host":   "http://...",
		"http://host/?t=ZQ@ZQ":   "http://...",
		"host:9091":              "host:9091",
	} {
		if got := URL(address); got != want {
			t.Errorf("%s gave %s, want %s", address, got, want)
		}
	}
	if got := URLs(`open gs:/k:ZQ@b/x and "http://h?ZQ" for a@example.com`); got != `open gs://b/x and "http://h" for a@example.com` {
		t.Error(got)
	}
}

func TestACauseIsNamedInOurOwnWords(t *testing.T) {
	_, missing := os.Open("ZQ")
	for err, want := range map[error]string{
		missing:          "no such file or directory",
		errors.New("ZQ"): Unrecognised,
		fmt.Errorf("invalid 'proxy-url' %q", "ZQ"):                "its proxy-url is not an http, https or socks5 URL",
		&url.Error{URL: "ZQ", Err: Safe(errors.New("our words"))}: "our words",
	} {
		if got := Error(err); got != want {
			t.Errorf("%v gave %q, want %q", err, got, want)
		}
	}
}

func TestAYAMLFaultHasItsLineInTheFileAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\n---\nb: *ZQ\n":      "line 3: a value starts with *",
		"a: 1\n---\nb: {{ZQ}}\n":   "line 3: a map or a list stands",
		"ZQ: 1\nb: 2\nZQ: 3\n":     "line 3: a key is given twice",
		"a: 1\n---\nb: ZQ: ZQ\n":   "line 3: a colon",
		"a: 1\nb: 2\nc: \"ZQ\\q\"": "line 3: a backslash",
	} {
		if err := YAMLFault([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "ZQ") {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
	if err := YAMLFault([]byte("a: &x {b: 1}\n---\nc: [1, 1]\n")); err != nil {
		t.Error(err)
	}
}
