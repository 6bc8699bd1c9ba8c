package config

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const sample = "testdata/v1.yaml"

func parse(text []byte) (Policy, error) {
	return Read(bytes.NewReader(text), []string{"suspended", "out-of-band-change"})
}

func TestVersion1OpensWholeHoweverItWasSaved(t *testing.T) {
	text, _ := os.ReadFile(sample)
	want, err := parse(text)
	if err != nil || len(want.Waivers) != 2 || want.Waivers[0].Ticket != "0042" || want.Waivers[1].Approver != "platform" ||
		len(want.Managers) != 1 || len(want.Severities) != 1 || want.Aliases["arn:aws:eks:eu-west-1:111122223333:cluster/prod"] != "prod" ||
		want.TeamLabel != "example.com/team" {
		t.Fatalf("%+v, %v", want, err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(string(text))
	for _, saved := range []string{"\ufeff" + string(text), strings.ReplaceAll(string(text), "\n", "\r\n"), wide, "---\n" + string(text) + "---\n"} {
		if got, err := parse([]byte(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%.20q gave %+v, %v", saved, got, err)
		}
	}
}

func TestMistakesAreRefusedWithTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"aliases: {}\nexceptions: []":                          `line 2: unknown key "exceptions"`,
		"waivers:\n- name: a\n  reason: b\n  expiry: 1":        `line 4: unknown key "expiry"`,
		"waivers:\n- name: a":                                  "line 2: a waiver needs a reason",
		"waivers:\n- name: a\n  namespace:\n  reason: b":       "line 3: this key has no value",
		"waivers:\n- reason: a":                                "line 2: a waiver needs an id",
		"waivers:\n- {rule: suspend, reason: a}":               "line 2: no rule is called",
		"waivers:\n- {name: a, reason: b, expires: 1/2/2027}":  "could be 2027-02-01 or 2027-01-02",
		"waivers:\n- {name: a, reason: b, expires: 2027-2-30}": "is not a date",
		"waivers:\n  name: a":                                  "line 2: expected a list",
		"managers:\n- {name: a, class: robot}":                 "line 2: class",
		"managers:\n- {name: '(', class: ui, match: regex}":    "line 2: its name is not a valid regular",
		"severities:\n- {rule: suspended, severity: fatal}":    "line 2:",
		"aliases: {a: x, b: x}":                                "alias of its own",
		"teamLabel: a\nteamLabel: b":                           "line 2: a key is given twice",
		"teamLabel: a\n---\nteamLabel: b":                      "second YAML document",
		"waivers:\n\t- a":                                      "line 2",
	} {
		if _, err := parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestDatesAsPeopleTypeThem(t *testing.T) {
	want := time.Date(2027, 3, 31, 23, 59, 59, 0, time.UTC)
	for _, typed := range []string{
		"2027-03-31", "2027-3-31", "2027/03/31", "20270331", "31.03.2027", "31/03/2027", "3/31/2027", "31 Mar 2027", "31st march 2027",
		"March 31, 2027",
		"2027-03-31T23:59:59Z", "2027-03-31 23:59:59 UTC", "2027-04-01T01:59:59+02:00",
	} {
		if got, err := parseExpiry(typed); err != nil || !got.Equal(want) {
			t.Errorf("%q gave %v, %v", typed, got, err)
		}
	}
}

func FuzzConfig(f *testing.F) {
	text, _ := os.ReadFile(sample)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		policy, err := parse(text)
		for _, waiver := range policy.Waivers {
			if err == nil && (waiver.Reason == "" || waiver.String() == "") {
				t.Fatalf("it took the waiver %+v", waiver)
			}
		}
	})
}
