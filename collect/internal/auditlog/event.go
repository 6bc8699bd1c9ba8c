package auditlog

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/collect/internal/timestamp"
	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// event is what is used of one audit event, whichever service exported it.
type event struct {
	id string
	// cluster is as the export names it, if it does.
	cluster     string
	began, done time.Time
	// action is set for a request to write that has been answered, and wrote if that succeeded and was no dry run.
	action      snapshot.Action
	wrote       bool
	target      target
	subresource string
	user        string
	client      string
	// manager is empty if the export does not show the request's parameters.
	manager string
}

type target struct{ group, resource, namespace, name string }

// nested reads a T that may have been written out as a JSON string, as Azure's tables do.
type nested[T any] struct{ value T }

func (n *nested[T]) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		var err error
		text, err = jsontext.AppendUnquote(nil, text)
		if err != nil || len(text) == 0 {
			return err
		}
	}
	return json.Unmarshal(text, &n.value, anyCase)
}

// moment is a time in any exporter's spelling.
type moment struct{ time time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	m.time, err = timestamp.Parse(text)
	return err
}

var anyCase = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// requestBody is read only for a deletion's options, which is where kubectl asks for a dry run of one.
type requestBody struct{ isDryRun bool }

func (b *requestBody) UnmarshalJSON(text []byte) error {
	const longestOptions = 1024
	var options nested[struct {
		DryRun []string `json:"dryRun"`
	}]
	b.isDryRun = len(text) < longestOptions && json.Unmarshal(text, &options) == nil && len(options.value.DryRun) > 0
	return nil
}

type userInfo struct {
	Username string         `json:"username"`
	Extra    jsontext.Value `json:"extra"`
}

// person returns the user's name. On EKS many people can share one, and then the end of the ARN tells them apart.
func (u userInfo) person() string {
	var extra struct {
		ARN []string `json:"arn"`
	}
	if json.Unmarshal(u.Extra, &extra, anyCase) != nil || len(extra.ARN) == 0 || strings.HasPrefix(u.Username, "system:") {
		return u.Username
	}
	name := path.Base(extra.ARN[0])
	if strings.Contains(u.Username, name) || strings.Contains(u.Username, strings.ReplaceAll(name, "@", "-")) {
		return u.Username
	}
	return actingAs(name, u.Username)
}

// kubernetesEvent is an audit.k8s.io Event. Azure's AKSAudit table has the same fields in another case, and two times renamed.
type kubernetesEvent struct {
	AuditID      string           `json:"auditID"`
	Stage        string           `json:"stage"`
	Verb         string           `json:"verb"`
	RequestURI   string           `json:"requestURI"`
	UserAgent    string           `json:"userAgent"`
	User         nested[userInfo] `json:"user"`
	Impersonated nested[userInfo] `json:"impersonatedUser"`
	ObjectRef    nested[struct {
		APIGroup    string `json:"apiGroup"`
		Resource    string `json:"resource"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
		Subresource string `json:"subresource"`
	}] `json:"objectRef"`
	ResponseStatus nested[struct {
		Code nested[float64] `json:"code"`
	}] `json:"responseStatus"`
	Request       requestBody `json:"requestObject"`
	Received      moment      `json:"requestReceivedTimestamp"`
	Staged        moment      `json:"stageTimestamp"`
	AzureReceived moment      `json:"requestReceivedTime"`
	AzureStaged   moment      `json:"stageReceivedTime"`
}

var actions = map[string]snapshot.Action{
	"create": snapshot.Created, "update": snapshot.Updated, "patch": snapshot.Updated, "delete": snapshot.Deleted,
	"deletecollection": snapshot.Deleted,
}

func (k *kubernetesEvent) event() event {
	ref, code := k.ObjectRef.value, k.ResponseStatus.value.Code.value
	e := event{
		id: k.AuditID, began: cmp.Or(k.Received, k.AzureReceived, k.Staged).time,
		done: cmp.Or(k.Staged, k.AzureStaged, k.Received, k.AzureReceived).time,
	}
	if actions[k.Verb] == "" || k.Stage != "" && k.Stage != "ResponseComplete" {
		return e
	}
	e.action = actions[k.Verb]
	if code == http.StatusCreated {
		e.action = snapshot.Created // A server-side apply creates with a patch.
	}
	_, query, _ := strings.Cut(k.RequestURI, "?")
	parameters, _ := url.ParseQuery(query) // The server went by the parameters that parse, too.
	e.wrote = code >= 200 && code <= 299 && !parameters.Has("dryRun") && !k.Request.isDryRun
	e.target = target{ref.APIGroup, ref.Resource, ref.Namespace, ref.Name}
	e.subresource = ref.Subresource
	e.user = actingAs(k.User.value.person(), k.Impersonated.value.Username)
	e.client = clientOf(k.UserAgent)
	e.manager = cmp.Or(parameters.Get("fieldManager"), e.client, "unknown")
	return e
}

func actingAs(user, impersonated string) string {
	if impersonated == "" {
		return user
	}
	return user + " (as " + impersonated + ")"
}

// clientOf derives a name from a User-Agent as the API server does.
func clientOf(userAgent string) string {
	const longest = 128
	name, _, _ := strings.Cut(userAgent, "/")
	name = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return -1
	}, name)
	return strings.ToValidUTF8(name[:min(len(name), longest)], "")
}

// googlePayload is the AuditLog of a Cloud Logging entry. It has no request URI, so no fieldManager.
type googlePayload struct {
	MethodName   string `json:"methodName"`
	ResourceName string `json:"resourceName"`
	Status       struct {
		Code int `json:"code"`
	} `json:"status"`
	Request        requestBody `json:"request"`
	Authentication struct {
		Email     string `json:"principalEmail"`
		Subject   string `json:"principalSubject"`
		Authority string `json:"authoritySelector"`
	} `json:"authenticationInfo"`
	RequestMetadata struct {
		UserAgent string `json:"callerSuppliedUserAgent"`
	} `json:"requestMetadata"`
}

func (g *googlePayload) event(id string, at time.Time) event {
	// The entry has one time, taken as the response went out, and the write was a moment earlier.
	e := event{id: id, began: at, done: at}
	// A resource's name reads GROUP/VERSION[/namespaces/NAMESPACE]/RESOURCE/NAME[/SUBRESOURCE].
	steps := strings.Split(g.ResourceName, "/")
	action := actions[g.MethodName[strings.LastIndexByte(g.MethodName, '.')+1:]]
	if action == "" || len(steps) < 3 {
		return e
	}
	e.target.group = steps[0]
	if steps[0] == "core" {
		e.target.group = ""
	}
	steps = steps[2:]
	// A request for a collection has no name, and so looks like one for a Namespace's subresource.
	if steps[0] == "namespaces" && len(steps) > 2 && steps[2] != "status" && steps[2] != "finalize" {
		e.target.namespace, steps = steps[1], steps[2:]
	}
	steps = append(steps, "")
	e.target.resource, e.target.name = steps[0], steps[1]
	if len(steps) > 2 {
		e.subresource = steps[2]
	}
	e.action, e.wrote, e.client = action, g.Status.Code == 0 && !g.Request.isDryRun, clientOf(g.RequestMetadata.UserAgent)
	e.user = actingAs(cmp.Or(g.Authentication.Email, g.Authentication.Subject), g.Authentication.Authority)
	return e
}
