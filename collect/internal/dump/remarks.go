package dump

import (
	"bytes"
	"errors"
	"regexp"
	"strings"

	"github.com/fluxaudit/fluxaudit/internal/redact"
)

var (
	// chatter is what kubectl, klog, shells and people put around the output.
	chatter = regexp.MustCompile(`^(?i:warning|w\d{4} |i\d{4} |e\d{4} |no resources found|kubectl(\.exe)? ?: |\$ |PS .*> |//|` + "```)")
	// complaint is kubectl saying that part of what was asked for is missing.
	complaint   = regexp.MustCompile(`^(?i:error( from server[^:]*)?|unable to connect to the server): `)
	tableHeader = regexp.MustCompile(`^(NAMESPACE|NAME|KIND)(\s+[A-Z][A-Z ()/_.-]*)?$`)
)

// remark deals with a line that is no part of any object, and reports whether it was one.
func (r *reader) remark(text []byte, line int) (bool, error) {
	if text[0] == ' ' || text[0] == '-' {
		return false, nil
	}
	text = bytes.TrimSpace(text)
	switch {
	case tableHeader.Match(text):
		return true, errors.New("this is a kubectl table, which holds no managedFields; " + howToDump)
	case complaint.Match(text):
		r.reject(piece{line: line, mayHideObjects: !isBesideThePoint(text)}, nil, errors.New("kubectl reported: "+complaintWords(text)))
		return true, nil
	}
	return chatter.Match(text), nil
}

// isBesideThePoint reports whether a complaint is about a kind that the cluster lacks, or a denied one that is not Flux's.
func isBesideThePoint(complaint []byte) bool {
	return bytes.Contains(complaint, []byte("doesn't have a resource type")) ||
		bytes.Contains(complaint, []byte("cannot list resource")) && !bytes.Contains(complaint, []byte("fluxcd"))
}

// aboutAKind matches the parts of a complaint that name a kind. The rest may quote a kubeconfig.
var aboutAKind = regexp.MustCompile(`cannot (list|get) resource "[a-z0-9./-]+" in API group "[a-z0-9.-]*"|` +
	`the server doesn't have a resource type "[\w.-]+"`)

func complaintWords(complaint []byte) string {
	kind, cause := string(aboutAKind.Find(complaint)), redact.Message(string(complaint))
	if kind == "" {
		return cause
	}
	return strings.TrimPrefix(cause+": "+kind, redact.Unrecognised+": ")
}
