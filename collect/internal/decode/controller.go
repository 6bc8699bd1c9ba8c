package decode

import (
	"path"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// MayBeController reports whether the object is a Deployment whose name or labels suggest one of Flux's controllers.
func MayBeController(object *snapshot.Object) bool {
	if object.GroupKind != Deployment {
		return false
	}
	return object.Labels.Get("app.kubernetes.io/part-of") == "flux" ||
		controllerNamedIn(object.Name+" "+object.Labels.Get("app.kubernetes.io/component")+" "+object.Labels.Get("app.kubernetes.io/name")) != ""
}

var controllerNames = []string{
	snapshot.Kustomization.Manager, snapshot.HelmRelease.Manager, snapshot.ResourceSet.Manager, snapshot.SourceController, snapshot.SourceWatcher,
}

func controllerNamedIn(text string) string {
	for _, name := range controllerNames {
		if strings.Contains(text, name) {
			return name
		}
	}
	return ""
}

type container struct {
	Image   string   `json:"image"`
	Command []string `json:"command"`
	Args    []string `json:"args"`
	Env     []struct {
		Name  string `json:"name"`
		Value string `json:"value"`
	} `json:"env"`
}

func (d *Decoder) readController(object *snapshot.Object, p *parts) error {
	spec, err := unmarshal[struct {
		Replicas *int `json:"replicas"`
		Template struct {
			Spec struct {
				Containers []container `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	}](p.spec)
	containers := spec.Template.Spec.Containers
	if err != nil || len(containers) == 0 {
		return err
	}
	main := containers[max(0, slices.IndexFunc(containers, func(c container) bool { return controllerOfImage(c.Image) != "" }))]
	args := slices.Concat(main.Command, main.Args)
	controller := &snapshot.Controller{Name: controllerOfImage(main.Image), ScaledToZero: spec.Replicas != nil && *spec.Replicas == 0}
	// A mirror may rename the image, and then Flux's own label and the Deployment's name must do.
	if named := controllerNamedIn(object.Name); controller.Name == "" && object.Labels.Get("app.kubernetes.io/part-of") == "flux" &&
		(object.Name == named || strings.Contains(strings.Join(args, " "), "--watch-label-selector")) {
		controller.Name = named
	}
	if controller.Name == "" || slices.Contains(args, "--web-server-only") || slices.Contains(args, "--web-server-only=true") {
		return nil
	}
	image, _, _ := strings.Cut(path.Base(main.Image), "@")
	_, controller.Version, _ = strings.Cut(image, ":")
	readArguments(controller, args)
	for _, variable := range main.Env {
		if variable.Name == "OVERRIDE_MANAGERS" && controller.Name == snapshot.ResourceSet.Manager {
			controller.OverrideManagers = append(controller.OverrideManagers, commaSeparated(variable.Value)...)
		}
	}
	err = d.eachMemberOf("status", p.status, func(name []byte) error {
		if string(name) != "conditions" {
			return d.skip()
		}
		all, err := d.readConditions()
		if all.available.is("False") {
			controller.Unavailable = true
			controller.UnavailableSince, _ = parseTime(all.available.since) // Without it, the outage is not known to be old.
		}
		return err
	})
	detailOf(object).Controller = controller
	return err
}

// readArguments keeps only the arguments that verdicts need, since others can hold credentials.
func readArguments(controller *snapshot.Controller, args []string) {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch flag {
		case "--override-manager":
			controller.OverrideManagers = append(controller.OverrideManagers, value)
		case "--feature-gates":
			for _, gate := range commaSeparated(value) {
				if name, on, _ := strings.Cut(gate, "="); strings.EqualFold(on, "true") {
					controller.FeatureGates = append(controller.FeatureGates, name)
				} else {
					controller.DisabledGates = append(controller.DisabledGates, name)
				}
			}
		case "--custom-apply-stage-kinds":
			for _, kind := range commaSeparated(value) {
				controller.EarlyKinds = append(controller.EarlyKinds, path.Base(kind))
			}
		case "--watch-label-selector":
			controller.WatchSelector = value
		case "--watch-all-namespaces":
			controller.OwnNamespaceOnly = joined && strings.EqualFold(value, "false")
		}
	}
}

func commaSeparated(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// controllerOfImage goes by the image's whole name: flux-operator-mcp is no controller, and Rancher's helm-controller is not Flux's.
func controllerOfImage(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(path.Base(image), ":")
	for _, controller := range controllerNames {
		// Some vendors put Flux's name in front.
		if slices.Contains([]string{controller, "flux-" + controller, "fluxcd-" + controller}, name) && path.Base(path.Dir(image)) != "rancher" {
			return controller
		}
	}
	return ""
}
