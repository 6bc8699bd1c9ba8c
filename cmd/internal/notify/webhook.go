package notify

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fluxaudit/fluxaudit/report"
)

// Format is the form of a webhook's body.
type Format string

// The formats.
const (
	// JSON has a text that many chats accept, and more for programs.
	JSON       Format = "json"
	Slack      Format = "slack"
	Teams      Format = "teams"
	GoogleChat Format = "google-chat"
	Discord    Format = "discord"
)

// Formats lists the formats.
func Formats() []Format { return []Format{JSON, Slack, Teams, GoogleChat, Discord} }

// addresses tell a chat by host and path. A path is enough where no other receiver has it, since hosts differ by region and proxy.
var addresses = []struct {
	pattern *regexp.Regexp
	Format
}{
	{regexp.MustCompile(`/api/(v\d+/)?webhooks/\d+/[^/]+(/slack)?$`), Discord},
	{regexp.MustCompile(`/v1/spaces/[^/]+/messages$`), GoogleChat},
	{regexp.MustCompile(`/workflows/[^/]+/triggers/manual/paths/invoke$|/webhookb2/`), Teams},
	{regexp.MustCompile(`^hooks\.slack(-gov)?\.com/services/`), Slack},
}

// FormatOf returns the format that the receiver at an address takes.
func FormatOf(address *url.URL) Format {
	for _, known := range addresses {
		if known.pattern.MatchString(strings.ToLower(address.Hostname()) + strings.TrimSuffix(address.Path, "/")) {
			return known.Format
		}
	}
	return JSON
}

// The longest texts, in UTF-16 units. That of Teams keeps a card under 28 KB.
const longestInDiscord, longestInChat, longestInTeams = 2000, 4000, 6000

// webhookBodies is one message.
func (n Notifier) webhookBodies(all *news) []jsontext.Value {
	type text struct {
		Text string `json:"text"`
	}
	switch n.Format {
	case Slack:
		return bodyOf(text{textWithin(longestInChat, all, escapeSlack)})
	case GoogleChat:
		return bodyOf(text{textWithin(longestInChat, all, quietMarkup.Replace)})
	case Discord:
		if strings.HasSuffix(strings.TrimSuffix(n.Webhook.Path, "/"), "/slack") {
			return bodyOf(text{textWithin(longestInDiscord, all, quietMarkup.Replace)})
		}
		return bodyOf(discordMessage{Content: textWithin(longestInDiscord, all, escapeDiscord.Replace)})
	case Teams:
		return bodyOf(teamsMessageOf(textWithin(longestInTeams, all, strings.Clone)))
	default:
		return bodyOf(messageForPrograms{
			escapeSlack(textOf(all.lines(mostListed))), all.ID, all.count, briefly(all.findings), all.gaps[:min(len(all.gaps), mostListed)],
		})
	}
}

func bodyOf[T any](message T) []jsontext.Value {
	body, _ := json.Marshal(message, jsontext.AllowInvalidUTF8(true)) // Its types all encode.
	return []jsontext.Value{body}
}

// textWithin lists as much as fits. The last line counts the rest.
func textWithin(longest int, all *news, escape func(string) string) (text string) {
	for listed := mostListed; listed >= 0; listed-- {
		text = escape(textOf(all.lines(listed)))
		if len(utf16.Encode([]rune(text))) <= longest {
			break
		}
	}
	return text
}

func escapeSlack(text string) string { return strings.ReplaceAll(text, "&", "&amp;") }

var (
	escapeDiscord = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "|", `\|`)
	// quietMarkup is for a chat with no way to escape.
	quietMarkup = strings.NewReplacer("*", "∗", "~", "∼")
)

type discordMessage struct {
	Content string `json:"content"`
	// An empty list lets the message mention no one.
	AllowedMentions struct {
		Parse []string `json:"parse"`
	} `json:"allowed_mentions"`
}

type teamsMessage struct {
	Type        string            `json:"type"`
	Attachments []teamsAttachment `json:"attachments"`
}

type teamsAttachment struct {
	ContentType string      `json:"contentType"`
	Content     cardElement `json:"content"`
}

// cardElement is an Adaptive Card, or a part of one.
type cardElement struct {
	Type    string        `json:"type"`
	Version string        `json:"version,omitempty"`
	Body    []cardElement `json:"body,omitempty"`
	Inlines []cardElement `json:"inlines,omitempty"`
	Text    string        `json:"text,omitempty"`
}

// teamsMessageOf gives each line a TextRun, which Teams does not read as Markdown.
func teamsMessageOf(text string) teamsMessage {
	card := cardElement{Type: "AdaptiveCard", Version: "1.4"}
	for line := range strings.SplitSeq(text, "\n") {
		card.Body = append(card.Body, cardElement{Type: "RichTextBlock", Inlines: []cardElement{{Type: "TextRun", Text: line}}})
	}
	return teamsMessage{"message", []teamsAttachment{{"application/vnd.microsoft.card.adaptive", card}}}
}

type messageForPrograms struct {
	Text     string           `json:"text"`
	Run      string           `json:"run"`
	New      int              `json:"new"`
	Findings []report.Finding `json:"findings"`
	Gaps     []string         `json:"gaps"`
}

// briefly cuts the lists that can be as long as an object is large.
func briefly(findings []report.Finding) []report.Finding {
	findings = slices.Clone(findings)
	for i, f := range findings {
		findings[i].Fields, findings[i].Values = f.Fields[:min(len(f.Fields), mostListed)], f.Values[:min(len(f.Values), mostListed)]
	}
	return findings
}
