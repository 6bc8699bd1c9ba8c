package decode

import (
	"fmt"
	"testing"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

func TestAFailureIsReducedToItsStepObjectAndField(t *testing.T) {
	const invalid = `Deployment/shop/web dry-run failed (Invalid): Deployment.apps "web" is invalid: `
	for message, want := range map[string]string{
		invalid + `spec.selector: Invalid value: "x": field is immutable`:  "dry-run [Deployment shop/web] spec.selector immutable",
		invalid + `spec.paused: Forbidden: may not be specified`:           "dry-run [Deployment shop/web] spec.paused Forbidden",
		invalid + `spec.containers[1].image: Required value`:               "dry-run [Deployment shop/web] spec.containers[].image Required value",
		`Secret/shop/db dry-run failed: data[hunter2]: Invalid value: "x"`: "dry-run [Secret shop/db] data[] Invalid value",
		`ClusterRole/a:b dry-run failed: x is forbidden: User "hunter2"`:   "dry-run [ClusterRole a:b]  access denied",
		`timeout waiting for: [Deployment/shop/web status: 'InProgress']`:  "after-apply [Deployment shop/web]  ",
		`template: a/templates/b.yaml:1: execution error: hunter2`:         "before-apply []  ",
		`cannot patch "web" with kind Service: spec.a[0]: Invalid value`:   "write [Service web] spec.a[] Invalid value",
		"it broke\n\nLast Helm logs: Deployment/shop/web dry-run failed":   " []  ",
	} {
		var failure snapshot.Failure
		readFailure(&failure, message)
		if got := fmt.Sprintf("%s %v %s %s", failure.Step, failure.Objects, failure.Field, failure.Refusal); got != want {
			t.Errorf("%s\ngives %q", message, got)
		}
	}
}
