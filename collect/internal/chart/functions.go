package chart

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// pass is one run of the engine. What is not known gets one stand-in in the first pass and another in the second,
// so the fields in which the two differ are those that depend on it.
type pass struct {
	ctx      context.Context
	isSecond bool
	// secrets are the data that lookup finds, by the Secret's name.
	secrets map[string]map[string]any

	// file is the template that the engine is at, and depth counts the files that it has included.
	file  string
	depth int
	// uses tells what each template has asked for that is not known.
	uses    map[string]use
	written int
}

// use is a set of what templates can ask for.
type use uint8

const (
	usesChance use = 1 << iota
	usesSecret
	usesObject
)

func (p *pass) used(what use) bool {
	for _, uses := range p.uses {
		if uses&what != 0 {
			return true
		}
	}
	return false
}

// either returns this pass's stand-in for something that chance or the clock decides.
func either[T any](p *pass, first, second T) T {
	p.uses[p.file] |= usesChance
	if p.isSecond {
		return second
	}
	return first
}

// otherUnknown stands in the second pass where snapshot.UnknownValue stands in the first.
const otherUnknown = "other-stand-in"

func (p *pass) unknown() string { return either(p, snapshot.UnknownValue, otherUnknown) }

// spend counts output against the limit, and is where a template is stopped.
func (p *pass) spend(size int) error {
	p.written += min(max(size, 0), maxOutput+1)
	if p.written > maxOutput {
		return tooMuchOutput()
	}
	return p.ctx.Err()
}

// certificate has the fields of sprig's.
type certificate struct{ Cert, Key string }

// functions replace those of Helm's that use chance, the clock or the cluster, or that can fill the memory in one call.
func (p *pass) functions(lacksValues bool) template.FuncMap {
	all := template.FuncMap{
		"fluxauditCheck": func(size int) (string, error) { return "", p.spend(size) },
		"fluxauditEnter": p.enter,
		"fluxauditLeave": func() string { p.depth--; return "" },
		"lookup":         p.lookUp,
		"now": func() time.Time {
			return either(p, time.Date(2031, 1, 1, 1, 1, 1, 1, time.UTC), time.Date(2042, 12, 22, 22, 22, 22, 222222222, time.UTC))
		},
		"randInt": func(least, bound int) int { return either(p, least, bound-1) },
		"uuidv4": func() string {
			return either(p, "00000000-0000-4000-8000-000000000000", "11111111-1111-4111-9111-111111111111")
		},
		"keys":   p.keys,
		"values": p.values,
		"randBytes": func(count int) (string, error) {
			text, err := p.repeat(count, either(p, "x", "z"))
			return base64.StdEncoding.EncodeToString([]byte(text)), err
		},
		"randNumeric":     func(count int) (string, error) { return p.repeat(count, either(p, "1", "8")) },
		"buildCustomCert": func(cert, key string) certificate { return certificate{decoded(cert), decoded(key)} },
		"repeat":          p.repeat,
		"until":           func(count int) ([]int, error) { return p.untilStep(0, count, cmp.Or(cmp.Compare(count, 0), 1)) },
		"untilStep":       p.untilStep,
		"seq":             p.seq,
	}
	for _, name := range []string{"randAlphaNum", "randAlpha", "randAscii"} {
		all[name] = func(count int) (string, error) { return p.repeat(count, either(p, "x", "z")) }
	}
	for _, name := range []string{"ago", "shuffle", "bcrypt", "htpasswd", "encryptAES", "genPrivateKey"} {
		all[name] = func(...any) string { return p.unknown() }
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		all[name] = func(...any) certificate { return certificate{p.unknown(), p.unknown()} }
		all[name+"WithKey"] = all[name]
	}
	if lacksValues {
		all["required"] = p.required
	}
	return all
}

func decoded(text string) string {
	plain, _ := base64.StdEncoding.DecodeString(text) // What is not base64 is a stand-in.
	return cmp.Or(string(plain), text)
}

func (p *pass) enter(top any) (string, error) {
	p.depth++
	if p.depth == 1 {
		values, _ := top.(common.Values)
		about, _ := values["Template"].(common.Values)
		name, _ := about["Name"].(string)
		p.file = withoutChartName(name)
	}
	return "", p.spend(0)
}

// required takes it that the values which are not at hand hold the one that is asked for.
func (p *pass) required(_ string, value any) any {
	if value == nil || value == "" {
		return p.unknown()
	}
	return value
}

// lookUp finds nothing, but for a Secret of the chart's own, and in the second pass any other Secret too.
func (p *pass) lookUp(_, kind, namespace, name string) map[string]any {
	if kind != "Secret" || name == "" {
		p.uses[p.file] |= usesObject
		return map[string]any{}
	}
	p.uses[p.file] |= usesSecret
	keys, isOwn := p.secrets[name]
	if !isOwn && !p.isSecond {
		return map[string]any{}
	}
	data := map[string]any{}
	for key := range keys {
		data[key] = base64.StdEncoding.EncodeToString([]byte(p.unknown()))
	}
	metadata := map[string]any{"name": name, "namespace": namespace, "labels": map[string]any{}, "annotations": map[string]any{}}
	return map[string]any{"apiVersion": "v1", "kind": kind, "metadata": metadata, "data": data}
}

// keys come in no fixed order from Helm.
func (p *pass) keys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		own := slices.Sorted(maps.Keys(dict))
		if len(own) > 1 && either(p, false, true) {
			slices.Reverse(own)
		}
		keys = append(keys, own...)
	}
	return keys
}

func (p *pass) values(dict map[string]any) []any {
	values := []any{}
	for _, key := range p.keys(dict) {
		values = append(values, dict[key])
	}
	return values
}

func (p *pass) repeat(count int, text string) (string, error) {
	if err := p.spend(min(count, maxOutput+1) * len(text)); err != nil {
		return "", err
	}
	return strings.Repeat(text, max(count, 0)), nil
}

var (
	sprigUntilStep = sprig.GenericFuncMap()["untilStep"].(func(int, int, int) []int)
	sprigSeq       = sprig.GenericFuncMap()["seq"].(func(...int) string)
)

// spendOnNumbers counts a list of numbers as the memory that it takes.
func (p *pass) spendOnNumbers(start, stop, step int) error {
	const bytesEach = 8
	count := (float64(stop) - float64(start)) / float64(cmp.Or(step, 1))
	return p.spend(int(min(max(count, -count)*bytesEach, maxOutput+1)))
}

func (p *pass) untilStep(start, stop, step int) ([]int, error) {
	if err := p.spendOnNumbers(start, stop, step); err != nil {
		return nil, err
	}
	return sprigUntilStep(start, stop, step), nil
}

func (p *pass) seq(bounds ...int) (string, error) {
	if err := p.spendOnNumbers(slices.Min(append(bounds, 0)), slices.Max(append(bounds, 0)), 1); err != nil {
		return "", err
	}
	return sprigSeq(bounds...), nil
}
