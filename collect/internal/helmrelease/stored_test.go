package helmrelease

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func stored(version int, data []byte) *Stored {
	secret := &snapshot.Object{Namespace: "shop", Name: fmt.Sprint("sh.helm.release.v1.app.v2.v", version)}
	return NewStored(secret, base64.StdEncoding.AppendEncode(nil, base64.StdEncoding.AppendEncode(nil, data)))
}

func packed(t *testing.T, text string) []byte {
	var buffer bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	if _, err := writer.Write([]byte(text)); errors.Join(err, writer.Close()) != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func TestAReleaseOpensOrSaysWhyNot(t *testing.T) {
	const release = `{"namespace":"shop","config":{"password":"x"},"manifest":"kind: A"}`
	whole := packed(t, release)
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"packed": {whole, nil}, "plain": {[]byte(release), nil}, "empty": {nil, errDamaged}, "cut": {whole[:len(whole)-5], errDamaged},
		"something else": {packed(t, "{}"), errDamaged}, "too large": {packed(t, strings.Repeat(" ", MaxSize+1)), errTooLarge},
	} {
		if got, err := new(Reader).Open(stored(1, c.data)); !errors.Is(err, c.want) || err == nil && got.Manifest != "kind: A" {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestOnlyTheNewestVersionsOfAHistoryAreKept(t *testing.T) {
	var store Store
	for _, version := range []int{9, 10, 2, 11, 10, 1, 8, 3} {
		store.Add(stored(version, nil))
	}
	var kept []int
	for _, release := range store[ID{"shop", "app.v2"}] {
		kept = append(kept, release.Version)
	}
	if fmt.Sprint(kept) != "[11 10 9 8]" {
		t.Error(kept)
	}
}
