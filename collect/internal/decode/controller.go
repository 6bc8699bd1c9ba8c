package decode

import (
	"path"
	"slices"
	"strings"

	"github.com/fluxaudit/fluxaudit/collect/snapshot"
)

// MayBeController reports whether the object is a Deployment whose name or labels suggest one of Flux's appliers.
func MayBeController(object *snapshot.Object) bool {
	if object.GroupKind != Deployment {
		return false
	}
	return object.Labels.Get("app.kubernetes.io/part-of") == "flux" ||
		controllerNamedIn(object.Name+" "+object.Labels.Get("app.kubernetes.io/component")+" "+object.Labels.Get("app.kubernetes.io/name")) != ""
}

func controllerNamedIn(text string) string {
	for _, kind := range snapshot.ApplierKinds {
		if strings.Contains(text, kind.Manager) {
			return kind.Manager
		}
	}
	return ""
}

type container struct {
	Image   string   `json:"image"`
	Command []string `json:"command"`
	Args    []string `json:"args"`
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
	// A mirror may rename the image, and then the first container and the Deployment's name must do.
	main := containers[max(0, slices.IndexFunc(containers, func(c container) bool { return controllerNamedIn(path.Base(c.Image)) != "" }))]
	image, _, _ := strings.Cut(path.Base(main.Image), "@")
	controller := &snapshot.Controller{Name: controllerNamedIn(image), ScaledToZero: spec.Replicas != nil && *spec.Replicas == 0}
	if controller.Name == "" {
		controller.Name = controllerNamedIn(object.Name)
		if controller.Name == "" {
			return nil
		}
	}
	_, controller.Version, _ = strings.Cut(image, ":")
	readArguments(controller, slices.Concat(main.Command, main.Args))
	err = d.eachMemberOf("status", p.status, func(name []byte) error {
		if string(name) != "conditions" {
			return d.skip()
		}
		available, err := d.readCondition("Available")
		controller.Unavailable = available.status == "False"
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
		case "--watch-label-selector":
			controller.WatchSelector = value
		case "--watch-all-namespaces":
			controller.OwnNamespaceOnly = joined && strings.EqualFold(value, "false")
		}
	}
}
