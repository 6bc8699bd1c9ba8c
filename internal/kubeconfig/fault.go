package kubeconfig

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

// loadFault says which of the files did not load, and why. client-go's own errors print the credentials in them.
func loadFault(rules *clientcmd.ClientConfigLoadingRules) error {
	for _, path := range rules.GetLoadingPrecedence() {
		text, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && rules.ExplicitPath == "":
		case err != nil && (strings.Contains(path, "\n") || len(path) > longestPath):
			return errors.New("the kubeconfig must be given as the path of a file, not as its content")
		case err != nil:
			return fmt.Errorf("kubeconfig %s: %s", path, redact.Error(err))
		default:
			if _, err := clientcmd.Load(text); err != nil {
				return fmt.Errorf("kubeconfig %s: %w", path, faultIn(text, err))
			}
		}
	}
	return errors.New("the kubeconfig files cannot be merged")
}

// longestPath is longer than any path that people use, and shorter than a kubeconfig in base64.
const longestPath = 255

func faultIn(text []byte, refusal error) error {
	var root yaml.Node
	if yaml.Unmarshal(text, &root) == nil {
		if err := firstFault(&root, ""); err != nil {
			return err
		}
	}
	return cmp.Or(redact.YAMLFault(text), errors.New(redact.Error(refusal)))
}

// textKeys are the keys whose values must be strings, and that people paste into.
var textKeys = []string{"token", "tokenFile", "password", "username", "server", "proxy-url", "client-key", "client-certificate"}

// firstFault looks for the mistakes that client-go reports with no line.
func firstFault(node *yaml.Node, key string) error {
	switch {
	case node.Kind == yaml.SequenceNode && slices.Contains([]string{"users", "clusters", "contexts"}, key):
		lines := map[string]int{}
		for _, item := range node.Content {
			name := member(item, "name")
			if first, seen := lines[name.Value]; seen {
				return fmt.Errorf("line %d: a name is given twice in %s, here and on line %d", max(name.Line, item.Line), key, first)
			}
			lines[name.Value] = max(name.Line, item.Line)
		}
	case slices.Contains(textKeys, key) && node.ShortTag() != "!!str" && node.ShortTag() != "!!null":
		return fmt.Errorf("line %d: %s must be text; put its value in quotes", node.Line, key)
	case slices.Contains([]string{"client-key-data", "client-certificate-data", "certificate-authority-data"}, key):
		if _, err := base64.StdEncoding.DecodeString(node.Value); err != nil {
			return fmt.Errorf("line %d: %s is not base64", node.Line, key)
		}
	}
	for i, child := range node.Content {
		childKey := ""
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			childKey = node.Content[i-1].Value
		}
		if err := firstFault(child, childKey); err != nil {
			return err
		}
	}
	return nil
}

func member(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return &yaml.Node{}
}

// contextFault says why client-go refused a context, and where the cluster or user at fault is defined.
func contextFault(config *clientcmdapi.Config, context *clientcmdapi.Context, refusal error) error {
	cause := redact.Message(refusal.Error())
	path, list, name := config.Clusters[context.Cluster].LocationOfOrigin, "clusters", context.Cluster
	ofCluster := strings.Contains(cause, "proxy-url") || strings.Contains(cause, "certificate-authority") || strings.Contains(cause, "no server")
	if user := config.AuthInfos[context.AuthInfo]; user != nil && !ofCluster {
		path, list, name = user.LocationOfOrigin, "users", context.AuthInfo
	}
	if _, isFile := errors.AsType[*fs.PathError](refusal); isFile && cause == redact.Unrecognised {
		cause = "its tokenFile cannot be read: " + redact.Error(refusal)
	}
	return fmt.Errorf("kubeconfig %s: %s%s %q: %s", path, lineOf(path, list, name), strings.TrimSuffix(list, "s"), name, cause)
}

// lineOf reads "line 7: ", or is empty if the item cannot be found again.
func lineOf(path, list, name string) string {
	var root yaml.Node
	if text, err := os.ReadFile(path); err != nil || yaml.Unmarshal(text, &root) != nil || len(root.Content) == 0 {
		return ""
	}
	for _, item := range member(root.Content[0], list).Content {
		if member(item, "name").Value == name {
			return fmt.Sprintf("line %d: ", item.Line)
		}
	}
	return ""
}
