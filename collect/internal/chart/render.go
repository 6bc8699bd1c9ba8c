package chart

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// Request is one release to render.
type Request struct {
	Release *helmv2.HelmRelease
	Values  Values
	Cluster Cluster
	// Revision is Helm's number for the release. From 2 on it is an upgrade.
	Revision int
	// Validate checks the chart's schema and its kubeVersion, which a release that is deployed has passed.
	Validate bool
	// SkipCRDs leaves the crds folder unread.
	SkipCRDs bool
	// Timeout is DefaultTimeout if it is zero.
	Timeout time.Duration
}

// Rendering is what a release declares.
type Rendering struct {
	// Name and Namespace are the release's. An object with no namespace of its own goes there, if its kind has one.
	Name, Namespace string
	// Objects are in the order of their files.
	Objects []Object
}

// Role is how Helm treats an object.
type Role int

// The roles.
const (
	Manifest Role = iota
	Hook
	// CRD is one from the crds folder.
	CRD
)

// Object is one rendered object, with the owner labels.
type Object struct {
	// Content has snapshot.UnknownValue in place of each value, list or map that depends on chance, the clock, lookup,
	// an API that may be served or a value that is not at hand.
	Content map[string]any
	// File is the template, within the chart.
	File string
	Role Role
	// Unsure is set if the object may not be rendered at all, or any of its fields may differ.
	Unsure bool
}

// Render returns what helm-controller would apply. Its error is a *Failure, unless the context has ended.
func (c *Chart) Render(ctx context.Context, request Request) (*Rendering, error) {
	return withinLimits(ctx, cmp.Or(request.Timeout, DefaultTimeout), func(ctx context.Context) (*Rendering, error) {
		objects, err := c.objects(ctx, request)
		if err != nil {
			return nil, err
		}
		return &Rendering{Name: ReleaseName(request.Release), Namespace: request.Release.GetReleaseNamespace(), Objects: objects}, nil
	})
}

// ReleaseName is the name that helm-controller gives Helm.
func ReleaseName(release *helmv2.HelmRelease) string {
	const longest, hashed = 53, 12
	name := release.GetReleaseName()
	if len(name) <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return name[:longest-hashed-1] + "-" + hex.EncodeToString(sum[:])[:hashed]
}

func (c *Chart) objects(ctx context.Context, request Request) ([]Object, error) {
	first := &pass{ctx: ctx}
	objects, err := c.run(first, request)
	if err != nil && !isLimit(err) && first.used(usesSecret) && request.Revision > 1 {
		// Many charts refuse an upgrade unless lookup finds the Secret that their install made.
		install := request
		install.Revision = 1
		if installed, installErr := c.run(&pass{ctx: ctx}, install); installErr == nil {
			first = &pass{ctx: ctx, secrets: secretsIn(installed)}
			objects, err = c.run(first, request)
		}
	}
	areKnown := request.Values.AreKnown()
	if failure, isOwn := errors.AsType[*Failure](err); isOwn {
		failure.Unsure = failure.Unsure || request.Values.Partial || first.used(usesSecret|usesObject) || !areKnown && failure.Cause != SchemaRefuses
	}
	areKnown = areKnown && (request.Cluster.isKnown() || !c.mentions("Capabilities"))
	if err != nil || len(first.uses) == 0 && areKnown {
		return objects, err
	}
	request.Validate, request.SkipCRDs = false, true
	second := &pass{ctx: ctx, isSecond: true, secrets: secretsIn(objects)}
	others, err := c.run(second, request)
	if isLimit(err) {
		return nil, err
	}
	if err == nil {
		objects = maskDifferences(objects, others)
	}
	markUnsure(objects, first.uses, err != nil, areKnown)
	return objects, nil
}

func (c *Chart) run(p *pass, request Request) ([]Object, error) {
	p.uses = map[string]use{}
	chart := clone(c.helm)
	top, err := topOf(chart, p, request)
	if err != nil {
		return nil, err
	}
	files, err := engine.Engine{CustomTemplateFuncs: p.functions(request.Values.Partial)}.RenderWithContext(p.ctx, chart, top)
	if p.written <= maxOutput {
		p.written = 0
		for _, text := range files {
			p.written += len(text)
		}
	}
	if err := p.spend(0); err != nil {
		return nil, err
	}
	if err != nil {
		return nil, c.templateFailure(err, func(name string) bool { return hasTemplate(chart, name) })
	}
	objects, err := objectsIn(files)
	if err == nil {
		objects, err = postRender(objects, request.Release)
	}
	if err != nil || request.SkipCRDs {
		return objects, err
	}
	crds, err := crdsOf(chart, request.Release)
	return append(objects, crds...), err
}

// topOf takes the subcharts that are turned off out of the chart, and returns what its templates are given.
func topOf(chart *helmchart.Chart, p *pass, request Request) (common.Values, error) {
	given, _ := mapStrings(request.Values.Map, func(text string) string {
		if p.isSecond {
			return strings.ReplaceAll(text, snapshot.UnknownValue, otherUnknown)
		}
		return text
	}).(map[string]any)
	isUpgrade := request.Revision > 1
	options := common.ReleaseOptions{
		Name: ReleaseName(request.Release), Namespace: request.Release.GetReleaseNamespace(),
		Revision: max(request.Revision, 1), IsUpgrade: isUpgrade, IsInstall: !isUpgrade,
	}
	err := chartutil.ProcessDependencies(chart, given)
	top, valuesErr := util.ToRenderValuesWithSchemaValidation(chart, given, options, nil, true)
	if err != nil || valuesErr != nil {
		return nil, &Failure{Cause: BadValues, Detail: "the values of a subchart are not a map"}
	}
	top["Capabilities"] = request.Cluster.capabilities(p.isSecond)
	if !request.Validate {
		return top, nil
	}
	wanted, cluster := chart.Metadata.KubeVersion, request.Cluster
	if wanted != "" && cluster.Version != "" && !chartutil.IsCompatibleRange(wanted, cluster.kubeVersion().String()) {
		return nil, &Failure{Cause: WrongKubeVersion, Detail: "it needs " + wanted}
	}
	if isUpgrade && request.Release.GetUpgrade().DisableSchemaValidation || !isUpgrade && request.Release.GetInstall().DisableSchemaValidation {
		return top, nil
	}
	merged, _ := top["Values"].(common.Values)
	if failure := checkSchemas(chart, merged, nil); failure != nil {
		return nil, failure
	}
	return top, nil
}

func hasTemplate(root *helmchart.Chart, name string) bool {
	for chart := range withSubcharts(root) {
		if slices.ContainsFunc(chart.Templates, func(file *common.File) bool { return path.Join(chart.ChartFullPath(), file.Name) == name }) {
			return true
		}
	}
	return false
}
